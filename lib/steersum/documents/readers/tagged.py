"""Tagged exports of literature databases: RIS, MEDLINE, and the plain text of Web of Science.

Each record is one document, whose text is its abstract.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

lazy import rispy

from steersum.documents import files
from steersum.documents.cells import convert_to_text, remove_markup, remove_notices
from steersum.documents.columns import ColumnNames
from steersum.documents.document import Document
from steersum.documents.files import (
    ReaderResults,
    iter_lines,
    normalize_characters,
    open_as_text,
    remove_empty_values,
)

SAMPLE_CHARACTERS = 4000


@dataclass(frozen=True)
class TaggedFormat:
    start_tag: str
    field_pattern: str  # captures a line's tag and value; any other line continues the previous value
    has_end_tag: bool
    tags: dict[str, str]  # each field's tags, in order of preference


RIS = TaggedFormat(
    start_tag="TY",
    field_pattern=r"([A-Z][A-Z\d]) {1,2}[-–](?: |$)(.*)",
    has_end_tag=True,
    tags={
        "id": "DO AN",
        "title": "TI T1",
        "abstract": "AB N2",
        "date": "PY Y1 DA",
        "doi": "DO",
        "journal": "T2 JF JO",
    },
)
MEDLINE = TaggedFormat(
    start_tag="PMID",
    field_pattern=r"(?=.{4}[-–] )([A-Z]{2,4}) *[-–] (.*)",
    has_end_tag=False,
    tags={"id": "PMID", "title": "TI BTI", "abstract": "AB OAB", "date": "DP", "journal": "JT"},
)
WEB_OF_SCIENCE = TaggedFormat(
    start_tag="PT",
    field_pattern=r"([A-Z][A-Z\d])(?: |$)(.*)",
    has_end_tag=True,
    tags={"id": "DI UT", "title": "TI", "abstract": "AB", "date": "PY", "doi": "DI", "journal": "SO"},
)


def detect_tagged_format(sample: str) -> TaggedFormat | None:
    """Return the format of a file that starts with `sample`, or None if it is not a tagged export."""
    if re.search(r"(?m)^TY {1,2}- [A-Za-z]+\s*\n[A-Z][A-Z\d] {1,2}-", sample):
        return RIS
    if re.search(r"(?m)^PMID- \d+\s*\n[A-Z ]{4}- ", sample):
        return MEDLINE
    if re.search(r"(?m)^PT [A-Z]\s*\n[A-Z][A-Z\d] ", sample):
        return WEB_OF_SCIENCE
    return None


def read_tagged(file: IO[bytes], column_names: ColumnNames) -> ReaderResults:
    text_file = open_as_text(file)
    tagged_format = detect_tagged_format(text_file.read(SAMPLE_CHARACTERS))
    if tagged_format is None:
        raise ValueError("it holds no RIS, MEDLINE or Web of Science record.")
    text_file.seek(0)
    parser = _build_parser(tagged_format)
    for number, lines in enumerate(_split_records(iter_lines(text_file), parser), 1):
        # rispy drops a record that has no end tag.
        records = parser.parse_lines(iter(lines if tagged_format.has_end_tag else [*lines, "ER  - "]))
        if records:
            yield _build_document(records[0], tagged_format)
        else:
            yield ValueError(f"record {number} is cut off: it has no ER line.")


def _build_parser(tagged_format: TaggedFormat) -> rispy.RisParser:
    """Return a parser whose records map each tag of `tagged_format` to the list of its lines."""
    field_pattern = re.compile(tagged_format.field_pattern)

    class Parser(rispy.RisParser):
        START_TAG = tagged_format.start_tag

        def parse_line(self, line: str) -> tuple[str | None, str]:
            field = field_pattern.match(line)
            return (field[1], field[2].strip()) if field else (None, line.strip())

    tags = [tagged_format.start_tag, *" ".join(tagged_format.tags.values()).split()]
    return Parser(mapping={tag: tag for tag in tags}, list_tags=tags, skip_unknown_tags=True)


def _split_records(lines: Iterable[str], parser: rispy.RisParser) -> Iterator[list[str]]:
    record_lines: list[str] = []
    character_count = 0
    for line in lines:
        # Concatenated exports repeat the byte order mark.
        line = normalize_characters(line).removeprefix("\ufeff").replace("\xa0", " ")
        if line.startswith(parser.START_TAG) and parser.parse_line(line)[0] == parser.START_TAG:
            if record_lines:
                yield record_lines
            record_lines, character_count = [line], 0
        elif record_lines:
            record_lines.append(line)
            character_count += len(line)
            files.check_length(character_count)
            if len(record_lines) > files.MAX_RECORD_LINES:
                raise files.make_count_error("lines in one record", files.MAX_RECORD_LINES)
    if record_lines:
        yield record_lines


def _build_document(record: dict[str, list[str]], tagged_format: TaggedFormat) -> Document:
    fields = {}
    for field, tags in tagged_format.tags.items():
        values = (convert_to_text(record.get(tag)) for tag in tags.split())
        fields[field] = next(filter(None, values), "")
    abstract = remove_notices(remove_markup(fields.pop("abstract")))
    doc_id, title = fields.pop("id"), remove_markup(fields.pop("title"))
    return Document(doc_id, abstract, title, meta=remove_empty_values(fields))
