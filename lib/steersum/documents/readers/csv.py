"""CSV and TSV files, a row at a time."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO

from steersum.documents import files
from steersum.documents.columns import ColumnNames
from steersum.documents.files import ReaderResults, iter_lines, make_count_error, open_as_text
from steersum.documents.readers.header import HEADER_SEARCH_ROWS, find_header_index, iter_table_rows

DELIMITERS = "\t;|,"  # in order of preference: a column's name is likelier to contain a comma
NO_DELIMITER = "\x1f"  # for a table of one column
CELL_PATTERN = re.compile(r' *"[^"]*"|[^,;\t|]+')
# Writers, ours included, put an apostrophe before text that a spreadsheet would run as a formula.
ESCAPED_FORMULA_PATTERN = re.compile(r"'+\s*[=+\-@]")
MAX_HEADER_CHARACTERS = 100_000
MAX_COLUMNS = 16_384  # as in Excel


def read_csv(file: IO[bytes], column_names: ColumnNames) -> ReaderResults:
    lines = iter_lines(open_as_text(file))
    first_lines = []
    for line in islice(lines, HEADER_SEARCH_ROWS):
        first_lines.append(line)
        if len(line) > files.MAX_CHARACTERS:
            break
    header_index = find_header_index(list(map(split_header_line, first_lines)), column_names)
    table_lines = first_lines[header_index:]
    if table_lines:
        delimiter = _detect_delimiter(table_lines[0])
        yield from iter_table_rows(_parse_records(chain(table_lines, lines), delimiter, header_index + 1))


def split_header_line(line: str) -> list[str]:
    """Split `line` at every possible delimiter, which is precise enough to recognise column names."""
    return CELL_PATTERN.findall(line[:MAX_HEADER_CHARACTERS])


def _detect_delimiter(header_line: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(DELIMITERS)
    try:
        return sniffer.sniff(
            CELL_PATTERN.sub("x", header_line[:MAX_HEADER_CHARACTERS])[:1000], DELIMITERS
        ).delimiter
    except csv.Error:
        return NO_DELIMITER


def _parse_records(
    lines: Iterable[str], delimiter: str, line_number: int
) -> Iterator[tuple[int, list[str]] | ValueError]:
    """Yield the first line number and the cells of each record. `line_number` is that of the header."""
    record_lines: list[str] = []

    def record_line(line: str) -> str:
        record_lines.append(line)
        if len(record_lines) > files.MAX_RECORD_LINES:
            raise make_count_error("lines in one row", files.MAX_RECORD_LINES)
        return line

    csv.field_size_limit(files.MAX_ENTRY_BYTES)
    reader = csv.reader(map(record_line, lines), delimiter=delimiter, skipinitialspace=True, strict=True)
    column_count = 0
    while True:
        line_number += len(record_lines)
        record_lines.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise files.make_size_error("a cell", files.MAX_ENTRY_BYTES) from error
            if delimiter != "\t" or not _is_row_per_line(record_lines, delimiter, column_count):
                raise ValueError(
                    f"a quotation mark in the row at line {line_number} is unmatched."
                ) from error
            # Most tab-separated files, such as those of Web of Science, do not quote at all.
            yield from enumerate((line.split("\t") for line in record_lines), line_number)
            continue
        if len(cells) > MAX_COLUMNS:
            raise make_count_error("columns", MAX_COLUMNS)
        column_count = column_count or len(cells)
        if len(record_lines) > 1 and _is_row_per_line(record_lines, delimiter, column_count):
            yield ValueError(
                f"a quotation mark at line {line_number} is closed at line"
                f" {line_number + len(record_lines) - 1}, but each of these lines looks like a row."
                ' Write a literal quote as "" inside a quoted cell.'
            )
        elif len(record_lines) > 1 or "'" in record_lines[0]:
            yield line_number, [cell[1:] if ESCAPED_FORMULA_PATTERN.match(cell) else cell for cell in cells]
        else:
            yield line_number, cells


def _is_row_per_line(lines: list[str], delimiter: str, column_count: int) -> bool:
    """Return whether each of `lines` has `column_count` cells if quotation marks are ordinary characters."""
    # A comma or semicolon before a space, or between digits as in F(1,21), is punctuation.
    pattern = "\t" if delimiter == "\t" else rf"\{delimiter}(?! )(?!(?<=\d.)\d)"
    max_key_words = None
    for line in filter(str.strip, lines):
        cells = re.split(pattern, line)
        if len(cells) < column_count or "".join(cells[column_count:]).strip():
            return False
        # In prose such as "as shown in Fig. 2A,B", the first cell would be longer than the row's key.
        key_words = len(cells[0].split())
        max_key_words = max_key_words or key_words
        if delimiter != "\t" and key_words > max_key_words:
            return False
    return column_count > 1
