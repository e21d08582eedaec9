"""Validated, immutable option classes, with short error messages that name the invalid field."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails


def format_unknown_name_error(kind: str, name: object, valid_names: Iterable[str]) -> str:
    """Return the error message for a `name` that is not in `valid_names`, with the closest match."""
    valid_names = list(valid_names)
    close_matches = get_close_matches(str(name).lower(), valid_names, n=1, cutoff=0.7)
    hint = (
        f"Did you mean {close_matches[0]!r}?" if close_matches else f"Choose from: {', '.join(valid_names)}."
    )
    return f"Unknown {kind} {name!r}. {hint}"


class FrozenModel(BaseModel):
    """An immutable pydantic model. An unknown field or an invalid value raises a one-line ValueError."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise ValueError(" ".join(map(self._format_error, error.errors()))) from None

    @classmethod
    def _format_error(cls, details: ErrorDetails) -> str:
        message = details["msg"].removeprefix("Value error, ")
        if not details["loc"]:
            return message
        field_name = details["loc"][0]
        if details["type"] == "extra_forbidden":
            return format_unknown_name_error("name", field_name, cls.model_fields)
        if details["type"] == "missing":
            return f"{field_name} is required."
        return f"{field_name}={details['input']!r}: {message.rstrip('.')}."
