"""Convert the pages of a patent publication to a `Document`.

Patent offices label the fields of the front page with the INID codes of WIPO Standard ST.9, such as (54)
for the title and (57) for the abstract.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import dropwhile, pairwise, takewhile

from steersum.documents.document import Document
from steersum.documents.files import remove_empty_values
from steersum.documents.readers.pdf.layout import Line, Page, has_terminal_punctuation, keep_letters
from steersum.documents.readers.pdf.text import TextFormatter

INID_PATTERN = re.compile(r"[(\[] ?(\d ?\d|\*) ?[)\]] ?")
FIELD_START_PATTERN = re.compile(rf"{INID_PATTERN.pattern}(?! ?[a-z,.;])")
PUBLICATION_NUMBER_PATTERN = re.compile(r"\b([A-Z]{2}) ?((?:RE ?)?\d[\d,/ ]{4,14}\d) ?([ABCEU]\d?)\b")
UNPREFIXED_NUMBER_PATTERN = re.compile(r"\b\d{1,2}, ?\d{3}, ?\d{3}\b")  # US grants before 2001
DATE_PATTERN = re.compile(r"([A-Z][a-z]{2})[a-z]*\.? ?(\d{1,2}), ?(\d{4})|(\d\d)\.(\d\d)\.(\d{4})")
ABSTRACT_END_PATTERN = re.compile(r"\d+ Claims?,|\(Continued\)")
NON_DESCRIPTION_PATTERN = re.compile(r"(?i)\bSheet \d+ of \d+|^Page \d+$|^\(56\)|SEARCH REPORT$")
PARAGRAPH_NUMBER_PATTERN = re.compile(r"[\[(] ?\d{4,5} ?[\])] ?")
CLAIMS_HEADING_PATTERN = re.compile(
    r"(?i)(?:(?:what is|the invention(?: is)?) claimed(?: is| as new.*)?|(?:we|i|what (?:we|i)) claim(?: is)?"
    r"|claims)[:.]?$"
)
CLAIM_NUMBER_PATTERN = re.compile(r"\d{1,3} ?\. ?[A-Z(]")
MIN_PROSE_LINES = 5  # on the first page of the description


def has_patent_front_page(pages: list[Page]) -> bool:
    codes = {match[1] for line in pages[0].lines if (match := FIELD_START_PATTERN.match(line.text))}
    text = " ".join(line.text for line in pages[0].lines)
    return "54" in codes and len(codes) >= 3 and bool(re.search(r"(?i)inventor|applicant", text))


def find_description_start(pages: list[Page]) -> int:
    """Return the index of the first page after the front pages and the drawing sheets.

    `pages` must still have their running headers, which identify those pages.
    """
    for index, page in enumerate(pages[1:], 1):
        prose_line_count = sum(len(re.findall(r"\b[a-z]{2,}\b", line.text)) >= 4 for line in page.lines)
        is_other_page = any(NON_DESCRIPTION_PATTERN.search(line.text) for line in page.lines)
        if prose_line_count >= MIN_PROSE_LINES and not is_other_page:
            return index
    return len(pages)


def parse_patent(pages: list[Page], description_start: int, front_page_text: str) -> Document:
    """Return the patent, with the same `id`, `references` and `meta` keys as from USPTO XML."""
    formatter = TextFormatter(pages)
    fields = _read_fields(pages[0].lines)
    title = formatter.format_paragraph(fields.get("54", [])).removeprefix("Title:").strip()
    abstract = _read_abstract(fields.get("57", []), pages[1:description_start], formatter)
    description_lines = [
        line
        for page in pages[description_start:]
        for line in page.lines
        if not PUBLICATION_NUMBER_PATTERN.fullmatch(line.text)
    ]
    paragraphs = [formatter.format_paragraph(lines) for lines in _group_paragraphs(description_lines)]
    paragraphs = [
        re.sub(f"^{PARAGRAPH_NUMBER_PATTERN.pattern}", "", text) for text in paragraphs if keep_letters(text)
    ]
    paragraphs = list(dropwhile(lambda text: keep_letters(text) in keep_letters(title), paragraphs))
    description, claims = _split_claims(paragraphs)

    field_texts = {code: formatter.format_paragraph(lines) for code, lines in fields.items()}
    assignee = re.match(r"[^:]*: ?([^,(]+(?:, (?:Inc|Ltd|LLC|L\.?P)\b\.?)?)", field_texts.get("73", ""))
    priority_dates = _parse_dates(" ".join(field_texts.get(code, "") for code in ("30", "32", "60")))
    meta = {
        "date": min(_parse_dates(field_texts.get("45") or field_texts.get("43", "")), default=""),
        "filing_date": min(_parse_dates(field_texts.get("22", "")), default=""),
        "priority_date": min(priority_dates, default=""),
        "assignee": assignee[1].strip() if assignee else "",
        "first_claim": next((claim for claim in claims if "cancel" not in claim[:30].lower()), ""),
        "claims": "\n".join(claims),
        "abstract": abstract,
    }
    number = _parse_number(f"{field_texts.get('10', '')} {field_texts.get('11', '')}", front_page_text)
    references = (abstract,) if abstract else ()
    return Document(number, "\n".join(description), title, references, remove_empty_values(meta))


def _read_fields(lines: list[Line]) -> dict[str, list[Line]]:
    """Return the lines that follow each INID code, down to the next code or the end of the column."""
    fields: dict[str, list[Line]] = {}
    field_lines: list[Line] = []
    for line in lines:
        is_in_abstract = field_lines is fields.get("57")
        text, *codes_and_texts = FIELD_START_PATTERN.split(line.text)
        if is_in_abstract and (text or not has_terminal_punctuation(field_lines[-1].text)):
            text, codes_and_texts = line.text, []  # An abstract can have reference numerals, such as (10).
        if text and field_lines and 0 < line.baseline - field_lines[-1].baseline < 3.5 * line.size:
            field_lines.append(line)
        for code, field_text in zip(codes_and_texts[::2], codes_and_texts[1::2], strict=True):
            field_lines = [replace(line, text=field_text.strip())]
            fields.setdefault(code.replace(" ", ""), field_lines)
    return fields


def _read_abstract(lines: list[Line], continuation_pages: list[Page], formatter: TextFormatter) -> str:
    abstract_lines = list(takewhile(lambda line: not ABSTRACT_END_PATTERN.match(line.text), lines))
    is_continued = any(line.text.startswith("(Continued") for line in lines)
    if is_continued and continuation_pages:
        next_lines = dropwhile(lambda line: len(line.text.split()) < 5, continuation_pages[0].lines)
        abstract_lines += takewhile(
            lambda line: not (ABSTRACT_END_PATTERN.match(line.text) or INID_PATTERN.match(line.text)),
            next_lines,
        )
    return re.sub(r"(?i)^abstract:? ?", "", formatter.format_paragraph(abstract_lines))


def _parse_number(field_text: str, front_page_text: str) -> str:
    """Return the publication number without separators, such as "US10541622B2", or "" if there is none."""
    for text in (field_text, front_page_text):
        if match := PUBLICATION_NUMBER_PATTERN.search(text):
            country, digits, kind = match.groups()
            digits = re.sub(r"\W", "", digits)
            return country + (digits.lstrip("0") if country == "US" else digits) + kind
        if match := UNPREFIXED_NUMBER_PATTERN.search(text):
            return "US" + re.sub(r"\D", "", match[0]) + "A"
    return ""


def _parse_dates(text: str) -> list[str]:
    """Return the dates in `text` in ISO format, skipping any that OCR has made invalid."""
    dates = []
    for match in DATE_PATTERN.finditer(text):
        date_format = "%b %d %Y" if match[1] else "%d %m %Y"
        with suppress(ValueError):
            dates.append(
                datetime.strptime(" ".join(filter(None, match.groups())), date_format).date().isoformat()
            )
    return dates


def _group_paragraphs(lines: list[Line]) -> Iterator[list[Line]]:
    """Split `lines` by geometry and wording alone, as a patent's text has one size and often no fonts."""
    lines = [line for line in lines if line.cell_count < 3 and re.search(r"[^\W\d_]|\.$", line.text)]
    if not lines:
        return
    column_width = sorted(line.width for line in lines)[len(lines) * 3 // 4]
    paragraph = [lines[0]]
    for previous, line in pairwise(lines):
        if _is_paragraph_break(previous, line, column_width):
            yield paragraph
            paragraph = []
        paragraph.append(line)
    yield paragraph


def _is_paragraph_break(previous: Line, line: Line, column_width: float) -> bool:
    if PARAGRAPH_NUMBER_PATTERN.match(line.text):
        return True
    is_below = previous.is_directly_above(line, 1.7)
    if previous.text.isupper() and line.text.isupper() and not has_terminal_punctuation(previous.text):
        return not is_below  # a heading can take two lines
    if line.text[0].islower():
        return False
    is_short = previous.width < column_width - 2.5 * line.size
    if not has_terminal_punctuation(previous.text) or re.search(
        r"\b(?:FIGS?|Nos?|Pat|Ser)\.$", previous.text
    ):
        return (is_short and not is_below) or previous.width < 0.7 * column_width
    indent = line.left - previous.left if is_below else column_width - line.width
    return is_short or indent > 0.6 * line.size


def _split_claims(paragraphs: list[str]) -> tuple[list[str], list[str]]:
    """Return the paragraphs of the description, and the claims, each as one string."""
    indices = range(len(paragraphs) - 1, 0, -1)
    heading_index = next(
        (index for index in indices if CLAIMS_HEADING_PATTERN.match(paragraphs[index])), None
    )
    if heading_index is not None:
        description, claim_paragraphs = paragraphs[:heading_index], paragraphs[heading_index + 1 :]
    else:  # Many applications have no heading above claim 1.
        start = next((index for index in indices if re.match(r"1 ?[.-]", paragraphs[index])), len(paragraphs))
        if not any("claim" in paragraph for paragraph in paragraphs[start:]):
            start = len(paragraphs)
        description, claim_paragraphs = paragraphs[:start], paragraphs[start:]
    claims: list[list[str]] = []
    for paragraph in claim_paragraphs:
        if CLAIM_NUMBER_PATTERN.match(paragraph) or not claims:
            claims.append([])
        claims[-1].append(paragraph)
    return description, [" ".join(parts) for parts in claims]
