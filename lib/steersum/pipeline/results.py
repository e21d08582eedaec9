"""Validation of what a method yields, so that a malformed result fails only its own row."""

import json
from dataclasses import replace
from numbers import Real
from typing import Any

from steersum.methods import Summary

ENDED_VALUES = ("complete", "cut", "short source", "failed")
_LIST_COLUMNS = ("warnings", "unmet_constraints")  # keys of `extra` that extend the row's own lists


def normalize_result(result: object) -> Summary:
    """Return `result` as the store would return it, or a failed Summary that names the invalid field."""
    if not isinstance(result, Summary):
        return Summary.from_error(f"The method yielded {type(result).__name__}; expected Summary.")
    try:
        _validate_fields(result)
        extra = json.loads(json.dumps(result.extra, default=_convert_array))
    except (TypeError, ValueError) as error:
        return Summary.from_error(f"The method returned an invalid Summary: {error}.")
    return replace(result, read=float(result.read), extra=extra)


def _validate_fields(summary: Summary) -> None:
    for name, expected_type in (("text", str), ("read", Real), ("extra", dict)):
        value = getattr(summary, name)
        if not isinstance(value, expected_type):
            raise TypeError(f"`{name}` is {type(value).__name__}; expected {expected_type.__name__}")
    if summary.ended not in ENDED_VALUES:
        raise ValueError(f"ended={summary.ended!r}; expected one of {ENDED_VALUES}")
    if summary.ended == "failed" and "error" not in summary.extra:
        raise ValueError("ended='failed' requires extra['error']")
    for name in _LIST_COLUMNS:
        entries = summary.extra.get(name, ())
        if not isinstance(entries, list | tuple) or not all(isinstance(entry, str) for entry in entries):
            raise TypeError(f"extra[{name!r}] must be a list of strings")


def _convert_array(value: Any) -> Any:
    """Convert a NumPy or torch scalar or array to Python values."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"`extra` contains a {type(value).__name__}, which is not JSON serializable")
    return value.tolist()
