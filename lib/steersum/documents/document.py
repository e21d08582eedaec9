"""`Document`, the type that every reader returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Document:
    """A paper or patent.

    `text` is the body, with headings on their own lines. `references` are human-written summaries.
    `meta` holds the other fields of the source, such as a patent's date or first claim.
    """

    id: str
    text: str = field(repr=False)
    title: str = ""
    references: Sequence[str] = field(default=(), repr=False)
    meta: Mapping[str, Any] = field(default_factory=dict, repr=False, hash=False)

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise ValueError(f"The text of document {self.id!r} is {type(self.text).__name__}, not a string.")
        references = (self.references,) if isinstance(self.references, str) else tuple(self.references)
        object.__setattr__(self, "references", references)
        object.__setattr__(self, "id", str(self.id))
