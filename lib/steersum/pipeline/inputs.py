"""The documents of a `summarize` call, and the part of each that a method receives."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import starmap

from steersum.documents.document import Document
from steersum.documents.language import is_english
from steersum.methods import Summary

type Documents = str | Document | Iterable[Document]

_SPAN_COLUMNS = ("spans", "passages")  # lists of [start, end] offsets in the text
_SURROGATE_PATTERN = re.compile(r"[\ud800-\udfff]")


def list_documents(docs: Documents) -> list[Document]:
    if isinstance(docs, str):
        return [Document("text", docs)]
    docs = [docs] if isinstance(docs, Document) else list(docs)
    if not all(isinstance(doc, Document) for doc in docs):
        raise ValueError("`docs` must be a string, a Document or a list of them. Read files with `load`.")
    for doc_id, count in Counter(doc.id for doc in docs).items():
        if count > 1:
            raise ValueError(f"{count} documents have the id {doc_id!r}. Ids must be unique.")
    return docs


def prepare_document(doc: Document, keep_references: bool) -> Document:
    """Return `doc` without its metadata and references, both of which can hold the expected summary."""
    references = tuple(map(replace_surrogates, doc.references)) if keep_references else ()
    return Document(doc.id, replace_surrogates(doc.text), replace_surrogates(doc.title or ""), references)


def restore_spans(summary: Summary, method_text: str, original_text: str) -> Summary:
    """Convert the offsets in `_SPAN_COLUMNS` to `original_text`, if a reference was removed from it."""
    removed_count = len(original_text) - len(method_text)
    if not removed_count:
        return summary
    original_text = replace_surrogates(original_text)

    def locate_span(start: int, end: int) -> list[int]:
        index = original_text.rfind(method_text[start:end], start, end + removed_count)
        # A span that is not found has the removed text inside it.
        return [index, index + end - start] if index >= 0 else [start, end + removed_count]

    columns = {
        name: list(starmap(locate_span, summary.extra[name]))
        for name in _SPAN_COLUMNS
        if name in summary.extra
    }
    return replace(summary, extra=summary.extra | columns)


def find_language_error(doc: Document) -> str | None:
    """Return why no method can summarise `doc`, or None."""
    if doc.text.strip() and not is_english(doc.text):
        return "The text is not English, the only language that steersum summarises."
    return None


def replace_surrogates(text: str) -> str:
    """Replace each lone surrogate, which UTF-8 cannot encode, with U+FFFD. Offsets are unchanged."""
    try:
        text.encode()  # many times faster than the pattern
    except UnicodeEncodeError:
        return _SURROGATE_PATTERN.sub("\ufffd", text)
    return text
