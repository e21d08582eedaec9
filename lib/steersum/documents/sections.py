"""Segmentation of a patent or paper into sections, each with a kind."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from steersum.documents.document import Document
from steersum.documents.headings import Heading, find_headings

PATENT_KINDS = (
    *("field", "background", "drawings", "embodiments", "references"),
    *("related art", "objective", "description", "summary"),
)
PAPER_KINDS = ("abstract", "introduction", "methods", "results", "discussion", "conclusion")
NON_PROSE_KINDS = ("references", "notice", "back matter")
_DESCRIPTION_KINDS = ("description", "embodiments")
_SUMMARY_SUBHEADING_PATTERN = re.compile(
    r"problem|solution|solv|means|effect|object|advantage|aspect|summary", re.IGNORECASE
)
_EXAMPLE_HEADING_PATTERN = re.compile(r"example|embodiment|implement", re.IGNORECASE)
_BIBLIOGRAPHY_HEADING_PATTERN = re.compile(
    r"(?<!cross.)references?\b(?! to)|bibliogr|cit(?:ed|ation)", re.IGNORECASE
)
# Words of a statement on funding, thanks, interests, availability, rights or related applications.
_STATEMENT_PATTERN = re.compile(
    r"\b(?:fund(?:ed|ers?|ing)|grants?|supported (?:in part )?by"
    r"|thanks?|grateful|acknowledg\w+|authors?|manuscript"
    r"|declares?|interests?|upon request|deposited|copyright"
    r"|government|filed|priority|incorporated|listing)\b",
    re.IGNORECASE,
)
_PARAGRAPH_END_PATTERN = re.compile(r"[.!?][)\"”]?[ \t\r]*+\n")
_EMPTY_HEADING = Heading("", "other", 0, 0)


class Section(NamedTuple):
    """`text[start:end]` is the section with its heading, and `text[body:end]` without.

    A subsection is a Section too, of its parent's kind. Text without a heading has the heading "".
    """

    heading: str
    kind: str
    start: int
    end: int
    body: int


def sections(text: str) -> list[Section]:
    """Return the sections of `text` in order. Together they cover it."""
    headings = find_headings(text)
    if not headings or text[: headings[0].start].strip():
        headings.insert(0, _EMPTY_HEADING)
    kinds = _resolve_section_kinds(headings, text)
    boundaries = [0, *(heading.start for heading in headings[1:]), len(text)]
    result = []
    follows_results = False
    for index, heading in enumerate(headings):
        section = Section(heading.text, kinds[index], boundaries[index], boundaries[index + 1], heading.end)
        follows_results |= section.kind in ("results", "discussion", "conclusion")
        if section.kind in NON_PROSE_KINDS and not follows_results:
            result += _split_after_statement(section, text)
        else:
            result.append(section)
    return result


def without_summary(doc: Document) -> Document:
    """Return `doc` without its Summary of the Invention and that section's subsections. For evaluation."""
    kept_sections = [section for section in sections(doc.text) if section.kind != "summary"]
    return replace(doc, text="".join(doc.text[section.start : section.end] for section in kept_sections))


def remove_front_matter(doc: Document) -> Document:
    """Return `doc` from its Introduction on, or unchanged if it has no such heading."""
    start = next((section.start for section in sections(doc.text) if section.kind == "introduction"), 0)
    return replace(doc, text=doc.text[start:])


def _split_after_statement(section: Section, text: str) -> list[Section]:
    """Split a statement, such as Funding, from the body text that continues after it without a heading."""
    if _BIBLIOGRAPHY_HEADING_PATTERN.search(section.heading):
        return [section]
    paragraph_ends = [
        match.end() for match in _PARAGRAPH_END_PATTERN.finditer(text, section.body, section.end)
    ]
    for start, end in pairwise([*paragraph_ends, section.end]):
        opening = text[start : min(end, start + 300)]
        if opening.strip() and not _STATEMENT_PATTERN.search(opening):
            return [section._replace(end=start), Section("", "other", start, section.end, start)]
    return [section]


def _resolve_section_kinds(headings: list[Heading], text: str) -> list[str]:
    """Return the kind of each heading's section: its own, or its parent's if it is a subheading."""
    description_kinds = (*_DESCRIPTION_KINDS, "drawings")
    last_description_start = max(
        (heading.start for heading in headings if heading.kind in description_kinds), default=-1
    )
    kinds: list[str] = []
    seen_kinds: set[str] = set()
    parent = _EMPTY_HEADING
    for heading in headings:
        description_follows = heading.start < last_description_start
        if heading.kind == "summary" and parent.kind != "summary":
            heading = heading._replace(kind=_classify_summary(heading, text, seen_kinds, description_follows))
        if (
            parent.kind == "summary"
            and not description_follows
            and _EXAMPLE_HEADING_PATTERN.search(heading.text)
        ):
            parent = heading._replace(kind="embodiments") if heading.kind == "other" else heading
        elif not _is_subheading(heading, parent, description_follows):
            parent = heading
        kinds.append(parent.kind)
        seen_kinds.add(parent.kind)
    return kinds


def _classify_summary(heading: Heading, text: str, seen_kinds: set[str], description_follows: bool) -> str:
    """Return the kind of a "Summary", "Disclosure" or "Brief Description" heading from its context."""
    if "summary" not in heading.text.lower():
        if text[heading.end : heading.end + 9].lstrip().upper().startswith("FIG"):
            return "drawings"
        if not description_follows or "summary" in seen_kinds:
            return "description"
    follows_paper_body = not seen_kinds.isdisjoint(("methods", "results", "discussion"))
    return "conclusion" if follows_paper_body and seen_kinds.isdisjoint(_DESCRIPTION_KINDS) else "summary"


def _is_subheading(heading: Heading, parent: Heading, description_follows: bool) -> bool:
    """Infer the level of `heading`: upper case outranks other styles, and some names are always top-level."""
    name = heading.text.lower()
    is_uppercase = heading.text.isupper()
    is_sibling = is_uppercase and parent.text.isupper()
    is_top_level = is_uppercase or any(word in name for word in ("description", "invention", "mode"))
    if parent.kind in (*NON_PROSE_KINDS, "drawings", "abstract"):
        return False
    if parent.kind == "summary":
        if heading.kind in ("other", "objective", "summary"):
            return not is_sibling or bool(_SUMMARY_SUBHEADING_PATTERN.search(name))
        return description_follows and not (
            is_top_level or heading.kind in ("drawings", "background", "field")
        )
    ends_description = heading.kind in ("claims", "back matter", "notice", *_DESCRIPTION_KINDS)
    if parent.kind in _DESCRIPTION_KINDS and not ends_description:
        return heading.kind in ("other", "objective", *PAPER_KINDS) or not is_top_level
    return heading.kind == "other" and not is_sibling
