"""Normalising a summary that another system wrote with sentence markers or as a list of sentences."""

import ast
import html
import re
from contextlib import suppress
from typing import Any

import pandas as pd

from steersum.documents.files import normalize_characters
from steersum.documents.markup import HTML_TAG_PATTERN

_MARKER_PATTERN = re.compile(
    r"""
        </?(?:n|q|s|S|t|pad|bos|eos)>                       # Pegasus, BertSum, BART, T5 and others
      | </?(?:p|br|li|div)\ ?/?>
      | <\|(?:endoftext|im_end|eot_id)\|>
      | \[(?:SEP|X_SEP|CLS|PAD|unused\d)\]
      | \\n(?:(?<=[.!?]\\n)|(?<=[.!?]\ \\n))(?:\\n)*        # an escaped line break after a sentence
    """,
    re.VERBOSE,
)
_CHARACTER_REFERENCE_PATTERN = re.compile(r"&#?\w{1,10};")
_STRING_LIST_PATTERN = re.compile(r"\[\s*['\"].*['\"]\s*\]", re.DOTALL)


def split_segments(summary: Any, source_text: str) -> list[str]:
    """Return the parts of `summary` between sentence markers, or its items if it is a list.

    A marker that also occurs in `source_text` is notation, such as the mean <n>, and is kept.
    A missing value has no segments. HTML, control characters and lone surrogates are removed.
    """
    if isinstance(summary, str) and _STRING_LIST_PATTERN.fullmatch(summary):  # a list that was saved as CSV
        with suppress(ValueError, SyntaxError):
            summary = ast.literal_eval(summary)
    if pd.api.types.is_list_like(summary):
        return [*split_segments(item, source_text) for item in summary]
    if pd.isna(summary):
        return []
    text = normalize_characters(str(summary))
    matches = list(_MARKER_PATTERN.finditer(text))
    notation = {marker for marker in {match[0] for match in matches} if marker in source_text}
    segments, start = [], 0
    for match in matches:
        if match[0] not in notation:
            segments.append(text[start : match.start()])
            start = match.end()
    segments.append(text[start:])
    return list(filter(None, (_remove_html(segment, source_text).strip() for segment in segments)))


def _remove_html(text: str, source_text: str) -> str:
    """Remove the formatting tags of `text` and decode its character references."""
    notation = {tag for tag in set(HTML_TAG_PATTERN.findall(text)) if tag in source_text}
    text = HTML_TAG_PATTERN.sub(lambda match: match[0] if match[0] in notation else "", text)
    return _CHARACTER_REFERENCE_PATTERN.sub(lambda match: html.unescape(match[0]), text)
