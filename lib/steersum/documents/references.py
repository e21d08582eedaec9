"""Remove copies of a document's reference summaries from its text, so that no method receives them."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from steersum.documents.document import Document

WORD_PATTERN = re.compile(r"[^\W_]+")
NON_ALPHANUMERIC_BYTES = bytes(code for code in range(128) if not chr(code).isalnum())
MAX_LABEL_CHARACTERS = 30  # between two sentences of a copy, such as "Materials and methods:"
MIN_EMBEDDED_WORDS = 6  # a shorter reference is a copy only where it forms whole sentences
MAX_LEAD_IN_CHARACTERS = 60  # of the words before a copy in its sentence, such as "In one aspect,"
SENTENCE_START_PATTERN = re.compile(r"(?:\A|[.!?][\"”’)]?\s|\n)(?=(?:[^.!?\n]|[.!?](?!\s))*\Z)")
HEADING_PATTERN = re.compile(r"(?im)(?:^|(?<=[.!?] ))[^\w\n]*(?:abstract|summary)\W*\Z")
TRAILING_PUNCTUATION_PATTERN = re.compile(r"(?: ?[.!?,;:%)\]”’])*")
IDENTICAL_TEXT_WARNING = "The text is the same as its reference, so overlap scores are meaningless."


def remove_references(doc: Document) -> Document:
    """Return `doc` without any copy of one of its `references` in its `text`.

    A copy may differ in white space, letter case, accents and punctuation, and may have a label before each
    sentence. If the text is nothing but a copy, it is kept, and `meta["warnings"]` says so.
    """
    if not doc.references:
        return doc
    text, ascii_key = doc.text, _make_ascii_key(doc.text)
    for reference in doc.references:
        sentences = re.split(r"(?<=[.!?])\s+", reference)
        # This test is necessary for a copy, and much faster than locating one.
        if all(_make_ascii_key(sentence) in ascii_key for sentence in sentences):
            text = _remove_copies(text, sentences)
    if text == doc.text:
        return doc
    if WORD_PATTERN.search(text):
        return replace(doc, text=text)
    warnings = list(dict.fromkeys([*doc.meta.get("warnings", ()), IDENTICAL_TEXT_WARNING]))
    return replace(doc, meta={**doc.meta, "warnings": warnings})


def _make_ascii_key(text: str) -> bytes:
    ascii_text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore")
    return ascii_text.translate(None, NON_ALPHANUMERIC_BYTES).lower()


def _make_key(text: str) -> str:
    """Return the letters and digits of `text`, in lower case and without accents."""
    if text.isascii() and text.isalnum():
        return text.lower()
    return "".join(WORD_PATTERN.findall(unicodedata.normalize("NFKD", text).casefold()))


def _remove_copies(text: str, sentences: list[str]) -> str:
    is_short = len(WORD_PATTERN.findall(" ".join(sentences))) < MIN_EMBEDDED_WORDS
    pieces, position = [], 0
    for start, end in _find_copies(text, sentences):
        sentence_start = _find_sentence_start(text, start)
        punctuation = TRAILING_PUNCTUATION_PATTERN.match(text, end)
        sentence_end = punctuation.end() if punctuation else end
        if is_short:
            lead_in = "lead-in" if sentence_start is None else _make_key(text[sentence_start:start])
            ends_sentence = re.match(r"\s?[.!?]|\s?$|\n", text[end : end + 2])
            if lead_in not in ("", "abstract", "summary") or not ends_sentence:
                continue
        kept_text = text[position : start if sentence_start is None else sentence_start]
        heading = HEADING_PATTERN.search(kept_text, max(0, len(kept_text) - MAX_LEAD_IN_CHARACTERS))
        pieces.append(kept_text[: heading.start()] if heading else kept_text)
        position = sentence_end
    if not pieces:
        return text
    pieces.append(text[position:])
    return "\n".join(filter(None, map(str.strip, pieces)))


def _find_sentence_start(text: str, index: int) -> int | None:
    """Return the start of the sentence around `index`, if it is within `MAX_LEAD_IN_CHARACTERS`."""
    boundary = SENTENCE_START_PATTERN.search(text, max(0, index - MAX_LEAD_IN_CHARACTERS), index)
    return boundary.end() if boundary else None


def _find_copies(text: str, sentences: list[str]) -> Iterator[tuple[int, int]]:
    """Yield the span in `text` of each run of whole words that spells `sentences` in order."""
    sentence_keys = list(filter(None, map(_make_key, sentences)))
    if not sentence_keys:
        return
    spans = [word.span() for word in WORD_PATTERN.finditer(text)]
    word_keys = [_make_key(text[start:end]) for start, end in spans]
    text_key, word_offsets = "".join(word_keys), [0, *accumulate(map(len, word_keys))]

    search_start = 0
    while (start := text_key.find(sentence_keys[0], search_start)) >= 0:
        end = start + len(sentence_keys[0])
        for key in sentence_keys[1:]:
            key_start = text_key.find(key, end, end + MAX_LABEL_CHARACTERS + len(key))
            if key_start < 0:
                break
            end = key_start + len(key)
        else:
            first_index, end_index = bisect_left(word_offsets, start), bisect_left(word_offsets, end)
            if (word_offsets[first_index], word_offsets[end_index]) == (start, end):
                yield spans[first_index][0], spans[end_index - 1][1]
        search_start = end
