"""The disjoint training, validation and test documents of trained systems."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import cycle, islice
from typing import Any

from steersum.documents.document import Document
from steersum.documents.loading import OnError, stream
from steersum.documents.sections import without_summary
from steersum.documents.sources import has_splits, is_hub_source
from steersum.documents.splits import normalize_split_name
from steersum.utils.hashing import compute_hash

_SPLIT_CYCLE = ["train", "validation", "test"] + ["train"] * 7

log = logging.getLogger(__name__)


def load_training_documents(
    source: str, split: str, limit: int | None = None, on_error: OnError | None = None, **columns: Any
) -> Iterator[Document]:
    """Yield the documents of `split` that have a reference, without a patent's Summary, which restates it.

    Of a source without splits, the second of every ten documents is for validation and the third for test.
    A copy of a test document is in no other split. A bad file is passed to `on_error`, or else logged.
    """
    on_error = on_error or _log_error
    is_test = normalize_split_name(split) == "test"
    if not has_splits(source):
        docs = _split_by_position(stream(source, None, on_error, **columns), split)
    elif is_test or is_hub_source(str(source)):
        docs = stream(source, split, on_error, **columns)
    else:
        docs = _drop_test_documents(stream(source, split, on_error, **columns), source, columns)
    docs = (without_summary(doc) for doc in docs if doc.references)
    docs = islice((doc for doc in docs if doc.text.strip()), limit)
    first_doc = next(docs, None)
    if first_doc is None:
        condition = "" if is_test else ", other than copies of test documents"
        raise ValueError(f"{source} has no document with a reference for the {split} split{condition}.")
    yield first_doc
    yield from docs


def _split_by_position(docs: Iterable[Document], split: str) -> Iterator[Document]:
    """A repeated text belongs to the split of its first occurrence."""
    split_cycle = cycle(_SPLIT_CYCLE)
    splits_by_hash: dict[str, str] = {}
    for doc in docs:
        text_hash = _hash_text(doc)
        if text_hash not in splits_by_hash:
            splits_by_hash[text_hash] = next(split_cycle)
        if splits_by_hash[text_hash] == normalize_split_name(split):
            yield doc


def _drop_test_documents(
    docs: Iterable[Document], source: str, columns: dict[str, Any]
) -> Iterator[Document]:
    test_hashes = set()
    with suppress(ValueError):  # The source has no test split.
        test_hashes = {_hash_text(doc) for doc in stream(source, "test", lambda *_: None, **columns)}
    for doc in docs:
        if _hash_text(doc) in test_hashes:
            log.warning("%s: %r is skipped, because the test split has the same text.", source, doc.id)
        else:
            yield doc


def _hash_text(doc: Document) -> str:
    return compute_hash("".join(doc.text.casefold().split()))


def _log_error(name: str, error: Exception) -> None:
    log.warning("%s is skipped: %s", name, error)
