"""Extraction of the sentences of a text that are eligible for a summary."""

import re
from typing import NamedTuple

from steersum.documents.patents import is_patent
from steersum.documents.sections import NON_PROSE_KINDS, sections
from steersum.documents.sentences import find_sentence_spans, normalize_sentence

_LEADING_MARKER_PATTERN = re.compile(
    r"(?:(?:\\?\[\d{4,5}\\?\]|[-•*+‣▪](?=\s)|\d{1,3}[.)](?=\s)|\((?:\d\d?|[ivx]{1,4}|[a-z])\)(?= [A-Z]))\s*)+"
)
_TERMINATORS = tuple(".?!…。！？।")
_MAX_FRAGMENT_LENGTH = 80  # A longer text without a terminator is prose, a shorter one a label.
_MIN_TERMINATED_FRACTION = 0.2  # Below it, the text is written without full stops.


def _parse_phrases(phrases: str) -> list[str]:
    return re.split(r"\||\n +", phrases)


# Copyright notices, and the figure and table markup of the arXiv corpus.
_NOTICE_PHRASES = _parse_phrases(
    """all rights reserved|copyright owner|creative commons attribution|under a creative commons
    terms of the creative commons|,width=|[ cols="""
)
_PATENT_PHRASES = _parse_phrases(
    """by reference in|incorporated by reference|herein by reference|application claims
    application is a continu|claims priority|claims the benefit|claims benefit|with government support
    government support under|government has certain|government may have|spirit and scope|scope and spirit
    spirit or scope|without departing from|not departing from|appended claims|following claims
    intended to limit|intended to be limiting|construed as limiting|limit the scope|limiting the scope
    intended to identify key|summary is provided to|singular forms|apparent from the following
    necessarily to scale|drawn to scale|like reference num|same meaning as commonly
    following detailed description|reference is now made|computer readable medium may be"""
)


class Sentence(NamedTuple):
    """`text` is the source's `text[start:end]` with normalised whitespace; `kind` is its section's kind."""

    text: str
    start: int
    end: int
    kind: str


def extract_prose_sentences(text: str) -> list[Sentence]:
    """Return the sentences of `text` without headings, paragraph numbers, formulas, fragments or boilerplate.

    If no sentence is eligible, return all of them.
    """
    sentences = []
    list_item_starts = set()
    for section in sections(text):
        for relative_start, relative_end in find_sentence_spans(text[section.body : section.end]):
            start, end = section.body + relative_start, section.body + relative_end
            if marker := _LEADING_MARKER_PATTERN.match(text, start, end):
                start = marker.end()
                if "[" not in marker[0]:
                    list_item_starts.add(start)
            if start < end:
                sentences.append(Sentence(normalize_sentence(text[start:end]), start, end, section.kind))
    lowercase_text = "\n".join(sentence.text for sentence in sentences).lower()
    phrases = _NOTICE_PHRASES + _PATENT_PHRASES if is_patent(text) else _NOTICE_PHRASES
    phrases = [phrase for phrase in phrases if phrase in lowercase_text]
    prose = [sentence for sentence in sentences if _is_prose(sentence.text, phrases)]
    if sum(_has_terminator(sentence.text) for sentence in prose) >= _MIN_TERMINATED_FRACTION * len(prose):
        prose = [sentence for sentence in prose if _is_complete(sentence, list_item_starts)]
    return [sentence for sentence in prose if sentence.kind not in NON_PROSE_KINDS] or prose or sentences


def _is_prose(text: str, boilerplate_phrases: list[str]) -> bool:
    is_latex = text.count("\\") > 3
    is_bold_label = text.startswith("**") and text.endswith("**")
    is_tokenized_heading = text.isupper() and text.endswith(" .")
    is_list_fragment = text.endswith((":", ";", ",", "; and", "; or"))
    if is_latex or is_bold_label or is_tokenized_heading or is_list_fragment:
        return False
    return not (boilerplate_phrases and any(map(text.lower().__contains__, boilerplate_phrases)))


def _has_terminator(text: str) -> bool:
    return text.rstrip("\"'”’)]*0123456789[,").endswith(_TERMINATORS)


def _is_complete(sentence: Sentence, list_item_starts: set[int]) -> bool:
    """Return whether `sentence` is terminated, too long for a label, or a list item of several words."""
    is_list_item = sentence.start in list_item_starts and " " in sentence.text
    return len(sentence.text) > _MAX_FRAGMENT_LENGTH or is_list_item or _has_terminator(sentence.text)
