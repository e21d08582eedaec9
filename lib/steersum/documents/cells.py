"""Convert the values of a table to plain text, without the markup and notices that databases add."""

import html
import re
from html.entities import html5
from typing import Any

from steersum.documents.files import normalize_characters
from steersum.documents.markup import (
    HTML_RULES,
    HTML_TAG_PATTERN,
    TextExtractor,
    escape_unknown_tags,
    parse_html,
)
from steersum.documents.notation import mark_subscript, mark_superscript, resolve_marks

ENTITY_PATTERN = re.compile(r"&(#\d{1,7}|#[xX][\da-fA-F]{1,6}|\w{2,30});")
STYLE_TAG_PATTERN = re.compile(r"(?i)<(i|b|u|em|strong|italic|bold)>((?:[^<\n]|<(?!/?\1>)){0,300})</\1>")
SCRIPT_TAG_PATTERN = re.compile(r"(?i)<(sup|sub|inf)>([^<\n]{0,100})</\1>")
PLACEHOLDER_PATTERN = re.compile(
    r"(?i)\W*(?:no abstract(?: is)?(?: available| provided)?|abstract(?: is)? (?:not |un)available"
    r"|(?:not |un)available|n[/.]?a|nan|null|none)\W*"
)
NOTICE_START = (
    r"(?:(?:Crown )?Copyright:? *(?:©|\([Cc]\)|(?=\d{4}))|©|\([Cc]\) *(?=(?:19|20)\d\d)|All rights reserved"
    r"|Published by (?=[A-Z])|This article is protected by copyright|\(Psyc(?:INFO|Info) Database Record)"
)
MAX_NOTICE_CHARACTERS = 600
TRAILING_NOTICE_PATTERN = re.compile(rf"(?:(?<=[.!?\])\n])\s*{NOTICE_START}|\s©\s*\d{{4}}).*", re.DOTALL)
# The owner's name runs from the sign to the last full stop or company suffix before the first prose word.
LEADING_NOTICE_PATTERN = re.compile(
    rf"{NOTICE_START}(?:[^\w]|\d|[A-Z]\w*+|\b(?:of|and|by|for|the|on|to|s|part|behalf|under|exclusive"
    r"|licen[cs]ee?|rights|reserved|authors?|et al)\b)*"
)


def convert_to_text(value: Any) -> str:
    """Return a cell as a string. A list is joined with spaces, and a missing value is ""."""
    if isinstance(value, list):
        return " ".join(filter(None, map(convert_to_text, value)))
    if isinstance(value, dict):  # a paragraph of S2ORC or CORD-19
        return convert_to_text(value.get("text"))
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return normalize_characters(str(value)).strip()


def remove_markup(text: str) -> str:
    """Return `text` without HTML or JATS tags and character references.

    Only a text that starts and ends with a tag, or has JATS tags, is parsed. In any other, such as a patent
    that discusses HTML, only pairs of inline tags are converted.
    """
    if "</" in text:
        if "</jats:" in text or "</mml:" in text or (HTML_TAG_PATTERN.match(text) and text.endswith(">")):
            text = TextExtractor(HTML_RULES).extract_text([parse_html(escape_unknown_tags(text))])
            return re.sub(r"(?i)^abstract\W*\n", "", text)
        text = resolve_marks(SCRIPT_TAG_PATTERN.sub(_mark_script, STYLE_TAG_PATTERN.sub(r"\2", text)))
    return ENTITY_PATTERN.sub(_decode_entity, text)


def _mark_script(match: re.Match[str]) -> str:
    return mark_superscript(match[2]) if match[1].lower() == "sup" else mark_subscript(match[2])


def _decode_entity(match: re.Match[str]) -> str:
    # html.unescape alone would also decode the "&para" of "&parameter;".
    return html.unescape(match[0]) if match[1].startswith("#") else html5.get(f"{match[1]};", match[0])


def remove_notices(abstract: str) -> str:
    """Return `abstract` without a copyright notice at either end, or "" if it is only a placeholder."""
    leading_notice = LEADING_NOTICE_PATTERN.match(abstract, 0, MAX_NOTICE_CHARACTERS)
    if leading_notice and (owner := re.match(r".*(?:\.|(?:Ltd|Inc|GmbH|IEEE)\.?)", leading_notice[0])):
        abstract = abstract[owner.end() :].lstrip()
    search_start = max(0, len(abstract) - MAX_NOTICE_CHARACTERS)
    if trailing_notice := TRAILING_NOTICE_PATTERN.search(abstract, search_start):
        abstract = abstract[: trailing_notice.start()].rstrip()
    return "" if PLACEHOLDER_PATTERN.fullmatch(abstract) else abstract
