"""Matching the ids in a user's table to documents."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

from steersum.documents.document import Document

_MAX_LISTED_IDS = 5


class DocumentIndex:
    """Documents by id. An id with no exact match is compared as a number, so 7 and "7.0" match "007"."""

    def __init__(self, docs: Iterable[Document]) -> None:
        self._docs_by_id: dict[str | Decimal | None, list[Document]] = defaultdict(list)
        for doc in docs:
            self._docs_by_id[doc.id].append(doc)
            if (number := parse_decimal(doc.id)) is not None:
                self._docs_by_id[number].append(doc)

    def find_document(self, row_id: Any) -> Document | None:
        """Return the document of `row_id`, or None. An id that matches several raises a ValueError."""
        # The number 7 may have been "007" before it was parsed, so it is not an exact match for "7".
        candidates = self._docs_by_id.get(row_id) if isinstance(row_id, str) else None
        candidates = candidates or self._docs_by_id.get(parse_decimal(row_id))
        candidates = candidates or self._docs_by_id.get(str(row_id).strip())
        if not candidates:
            return None
        if any(doc != candidates[0] for doc in candidates[1:]):
            candidate_ids = format_ids(doc.id for doc in candidates)
            raise ValueError(f"The id {row_id!r} matches several documents: {candidate_ids}.")
        return candidates[0]


def match_ids(ids: Sequence[Any], docs: str | Document | Iterable[Document]) -> list[Document]:
    """Return the document of each id. An id without a document raises a ValueError."""
    if isinstance(docs, str):
        docs = Document("text", docs)
    index = DocumentIndex([docs] if isinstance(docs, Document) else docs)
    matches = [index.find_document(row_id) for row_id in ids]
    if unknown_ids := [row_id for row_id, doc in zip(ids, matches, strict=True) if doc is None]:
        raise ValueError(f"No document has the id {format_ids(unknown_ids)}. Check the data and split.")
    return list(filter(None, matches))


def format_ids(ids: Iterable[Any]) -> str:
    """Return the first distinct `ids` and the count of the others, for a message."""
    distinct_ids = list(dict.fromkeys(ids))
    listed_ids = ", ".join(map(repr, distinct_ids[:_MAX_LISTED_IDS]))
    omitted_count = len(distinct_ids) - _MAX_LISTED_IDS
    return f"{listed_ids} and {omitted_count:,} more" if omitted_count > 0 else listed_ids


def parse_decimal(value: object) -> Decimal | None:
    """Return `value` as a finite number, or None if it is not one."""
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None
