"""Keyword lists: extracted from a summary (Fonseca and Cohen, appendix B), parsed, or matched to a text."""

import ast
import csv
import math
import os
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from statistics import fmean
from typing import Any

lazy from textblob.en import tag

from steersum.documents.document import Document
from steersum.documents.words import STOP_WORDS, tokenize_stems
lazy from steersum.documents.files import normalize_characters, open_as_text
lazy from steersum.documents.ids import DocumentIndex
lazy from steersum.documents.readers.header import HEADER_SEARCH_ROWS
lazy from steersum.documents.readers.tables import read_table

_CONTENT_TAGS = ("NN", "VB", "JJ", "FW", "SYM")  # nouns, verbs, adjectives, foreign words, symbols
_WORD_PATTERN = re.compile(r"[^\W_]{3,}")
_NEGATION_PATTERN = re.compile(r"\b\w+n['’]t\b", re.IGNORECASE)  # The tagger splits "doesn" off "doesn't".
_COLUMN_SEPARATOR_PATTERN = re.compile(r"[\s\"]*[,;\t|][\s\"]*")
_REQUIRED_COLUMNS = {"id", "keywords"}
_ALIGNMENT_SAMPLE_SIZE = 50  # documents
_MIN_ALIGNMENT_KEYWORDS = 100

# One keyword of a list. A comma or semicolon ends it, except in the first three alternatives.
_KEYWORD_PATTERN = re.compile(
    r"""(?:
        \([^()]{1,100}\)                                                       # poly(D,L-lactide)
      | (?<![^\W_])(?:\d{1,2}|[A-Zα-ω])['′]*(?:,(?:\d{1,2}|[A-Zα-ω])['′]*){1,20}-  # 1,3-butadiene
      | (?<![^\W_])\d{1,3}(?:,\d{3}){1,5}(?!\d)                                # 10,000 steps
      | [^,;，；、\n]
    )+""",
    re.VERBOSE,
)

_GREEK_LETTERS = "αβγδεζηθικλμνξοπρστυφχψω"
_GREEK_NAMES = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho
    sigma tau upsilon phi chi psi omega""".split()  # noqa: SIM905
_GREEK_NAMES_BY_LETTER = dict(zip(_GREEK_LETTERS, _GREEK_NAMES, strict=True))
_ATTACHED_GREEK_NAME_PATTERN = re.compile(r"(?<=[A-Z])(?:alpha|beta|gamma)\b|kappa(?=B)")  # TNFalpha, IkappaB
_IGNORED_PATTERN = re.compile(r"[\u0300-\u036f\u00ad]|['’]s\b")  # accents, soft hyphens and possessives
_INNER_HYPHEN_PATTERN = re.compile(r"(?<=[^\W\d_])[-‐](?=[^\W\d_])")
_TOKEN_PATTERN = re.compile(
    r"""
      [a-z]+(?:\+\+|\#)?            # a word, C++ or C#
    | \d+(?:\.\d+)?
    | [\u3040-\u9fff]               # Chinese and Japanese have no spaces between words.
    | [^\W\d_a-z\u3040-\u9fff]+
    | (?<=\w)\+                     # CD4+
    | (?<!\S)\.(?=[a-z])            # .NET
    | (?<=\w\w)[.,;:!?](?=\s)       # A phrase does not span clauses.
    """,
    re.VERBOSE,
)
_PLAIN_KEYWORD_PATTERN = re.compile(r"[A-Za-z]{2,}(?:[ -][A-Za-z]{2,})*")


def from_text(text: str | None) -> list[str]:
    """Return the distinct lower-case content words of `text`, in order. A failed row's summary has none."""
    if not isinstance(text, str):
        return []
    tagged_words = tag(_NEGATION_PATTERN.sub("", text))
    content_text = " ".join(word for word, pos_tag in tagged_words if pos_tag.startswith(_CONTENT_TAGS))
    words = dict.fromkeys(_WORD_PATTERN.findall(content_text.lower()))
    return [word for word in words if word not in STOP_WORDS and not word.isdigit()]


def from_file(path: str | os.PathLike[str], docs: Iterable[Document]) -> dict[str, list[str]]:
    """Return each document's keywords, from a table with the columns id and keywords.

    A CSV or text file without ids has one list per line, in the order of the documents or their sample.
    """
    docs = list(docs)
    doc_ids = [doc.id for doc in docs]
    keyword_lists = _read_aligned_lists(Path(path))
    if keyword_lists is not None:
        aligned_lists = _align_lists(keyword_lists, docs)
        if aligned_lists is None or _is_misaligned(aligned_lists, docs):
            raise ValueError(
                f"{path} has {len(keyword_lists)} keyword lists and no ids, and they do not match these"
                f" {len(docs)} documents in order. Check the data, split and seed, or give the file the"
                " columns id and keywords."
            )
        return dict(zip(doc_ids, aligned_lists, strict=True))

    table = read_table(path)
    if not _REQUIRED_COLUMNS.issubset(table.columns):
        raise ValueError(f"{path} needs the columns id and keywords, but has: {', '.join(map(str, table))}.")
    keywords_by_id: dict[str, list[str]] = {}
    index = DocumentIndex(docs)
    for row_id, cell in zip(table["id"], table["keywords"], strict=True):
        if doc := index.find_document(row_id):
            keywords_by_id.setdefault(doc.id, []).extend(parse_keywords(cell))
    if missing_ids := [doc_id for doc_id in doc_ids if doc_id not in keywords_by_id]:
        raise ValueError(
            f"{path} has no keywords for {len(missing_ids)} of the documents, such as {missing_ids[0]!r}."
        )
    return {doc_id: list(dict.fromkeys(keywords_by_id[doc_id])) for doc_id in doc_ids}


def _align_lists(keyword_lists: list[list[str]], docs: list[Document]) -> list[list[str]] | None:
    """Return each document's list, if there is one per document or `docs` are part of a seeded sample."""
    if len(keyword_lists) == len(docs):
        return keyword_lists
    indices = [doc.meta.get("sample_index") for doc in docs]
    if all(index is not None and index < len(keyword_lists) for index in indices):
        return [keyword_lists[doc.meta["sample_index"]] for doc in docs]
    return None


def _is_misaligned(keyword_lists: list[list[str]], docs: list[Document]) -> bool:
    """Return whether the first lists occur in their documents hardly more than in the adjacent ones."""
    texts = [doc.text.lower() for doc in docs[:_ALIGNMENT_SAMPLE_SIZE]]
    entries = [
        *((index, keyword.lower()) for keyword in keywords)
        for index, keywords in enumerate(keyword_lists[: len(texts)])
    ]
    if len(entries) < _MIN_ALIGNMENT_KEYWORDS or len(texts) < 2:
        return False
    own_recall = fmean(keyword in texts[index] for index, keyword in entries)
    adjacent_recall = fmean(keyword in texts[index - 1] for index, keyword in entries)
    # Near 0 or 1, the recall is uninformative.
    return 0.1 < adjacent_recall < 0.8 and own_recall < adjacent_recall + 0.15


def _read_aligned_lists(path: Path) -> list[list[str]] | None:
    """Return the lists of a file with one list per line, or None for a table with a multi-column header."""
    if path.suffix.lower() not in (".csv", ".txt"):
        return None
    try:
        with path.expanduser().open("rb") as file, open_as_text(file) as text:
            lines = [",".join(fields) for fields in csv.reader(filter(str.strip, text))]
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None
    rows = [_COLUMN_SEPARATOR_PATTERN.split(line.strip().lower()) for line in lines[:HEADER_SEARCH_ROWS]]
    first_row = rows[0] if rows else []
    header = next((row for row in rows if _REQUIRED_COLUMNS.issubset(row)), first_row)
    if len(header) > 1 and _REQUIRED_COLUMNS.intersection(header):
        return None
    if ["keywords"] in rows:  # A title may precede the header.
        lines = lines[rows.index(["keywords"]) + 1 :]
    return [parse_keywords(normalize_characters(line)) for line in lines]


def parse_keywords(value: Any) -> list[str]:
    """Return the distinct keywords of a list, its Python repr, or a string with commas or semicolons."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return []
    if isinstance(value, str) and re.fullmatch(r"[\[(](['\"].*['\"],?)?[\])]", value.strip()):
        with suppress(ValueError, SyntaxError):
            value = ast.literal_eval(value.strip())
    terms = _KEYWORD_PATTERN.findall(str(value)) if isinstance(value, str | int | float) else value
    normalized_terms = (" ".join(str(term).split()) for term in terms)
    return list(dict.fromkeys(filter(None, normalized_terms)))


def find_missing_keywords(text: str, keywords: Iterable[str]) -> list[str]:
    """Return the `keywords` that do not occur in `text` as a phrase.

    Case, inflection, accents and hyphens are ignored. Digits, Greek letters, "+" and "#" are significant,
    and a Greek letter equals its name: "TNF-α" matches "TNFα" and "TNF-alpha", but not "TNF-γ".
    """
    keywords = list(keywords)
    normalized_text = "\n".join(_normalize_phrase(text)) if keywords else ""
    missing_keywords = []
    for keyword in keywords:
        phrases = _normalize_keyword(keyword)
        is_found = any(phrase in normalized_text for phrase in phrases) if phrases else keyword in text
        if not is_found:
            missing_keywords.append(keyword)
    return missing_keywords


@lru_cache(maxsize=1 << 14)
def is_plain_keyword(keyword: str) -> bool:
    """Return whether `keyword` has only ordinary words: no digit, symbol, single letter or Greek letter."""
    if not _PLAIN_KEYWORD_PATTERN.fullmatch(keyword) or _ATTACHED_GREEK_NAME_PATTERN.search(keyword):
        return False
    return not any(word in _GREEK_NAMES for word in re.split("[ -]", keyword.lower()))


@lru_cache(maxsize=1 << 14)
def _normalize_keyword(keyword: str) -> list[str]:
    return _normalize_phrase(keyword)


def _normalize_phrase(text: str) -> list[str]:
    """Return the tokens of `text` between spaces: once with hyphenated words split, and once joined."""
    text = _ATTACHED_GREEK_NAME_PATTERN.sub(r" \g<0> ", text)
    text = _IGNORED_PATTERN.sub("", unicodedata.normalize("NFKD", text).casefold())
    variants = dict.fromkeys([text, _INNER_HYPHEN_PATTERN.sub("", text)])
    token_lists = (_TOKEN_PATTERN.findall(variant) for variant in variants)
    return [f" {' '.join(map(_normalize_token, tokens))} " for tokens in token_lists if tokens]


@lru_cache(maxsize=1 << 16)
def _normalize_token(token: str) -> str:
    word = _GREEK_NAMES_BY_LETTER.get(token, token)
    return tokenize_stems(word)[0] if word.isascii() and word.isalpha() else word
