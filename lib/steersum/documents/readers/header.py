"""Find the header of a CSV file or worksheet, and pair the rows below it with its column names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from steersum.documents import files
from steersum.documents.columns import COLUMN_ALIASES, ColumnNames, normalize_column_name
from steersum.documents.files import TableRow, make_count_error

HEADER_SEARCH_ROWS = 30
STANDARD_COLUMNS = {*" ".join(COLUMN_ALIASES.values()).split(), "keywords", "method", "prediction", "system"}
WEB_OF_SCIENCE_COLUMNS = {"ti", "ab"}
PROSE_PATTERN = re.compile(r"[a-z] [a-z]+ [a-z]+\.")
MAX_NAME_CHARACTERS = 200
EXCEL_CELL_CHARACTERS = 32_767


def score_header(cells: Sequence[str], column_names: ColumnNames) -> tuple[int, bool]:
    """Return how many standard or named columns `cells` lists, up to two, and whether one is the text."""
    if any(len(cell) > MAX_NAME_CHARACTERS or PROSE_PATTERN.search(cell) for cell in cells):
        return 0, False
    names = set(map(normalize_column_name, cells))
    if names >= WEB_OF_SCIENCE_COLUMNS:
        return 2, True
    standard_names = names & {*STANDARD_COLUMNS, *map(normalize_column_name, column_names.values())}
    text_names = {*COLUMN_ALIASES["text"].split(), normalize_column_name(column_names.get("text", "text"))}
    return min(2, len(standard_names)), len(names - {""}) > 1 and not names.isdisjoint(text_names)


def find_header_index(rows: Sequence[Sequence[str]], column_names: ColumnNames) -> int:
    """Return the index of the header among the first `rows`, since a title or notes may stand above it."""
    scores = []
    for row in rows:
        filled_count = sum(bool(cell.strip()) for cell in row)
        standard_count, has_text = score_header(row, column_names)
        # A title fills one cell, so it loses to a header with as many standard names.
        scores.append((standard_count, has_text, min(filled_count, 2 if standard_count else 1)))
    return scores.index(max(scores)) if rows else 0


def iter_table_rows(
    numbered_rows: Iterable[tuple[int, Sequence[str]] | ValueError], sheet_name: str = ""
) -> Iterator[TableRow | ValueError]:
    """Yield the non-empty rows below the first of `numbered_rows`, which is the header."""
    names: list[str] | None = None
    blank_row_count = 0
    for numbered_row in numbered_rows:
        if isinstance(numbered_row, ValueError):
            yield numbered_row
            continue
        number, cells = numbered_row
        if names is None:
            names = _parse_header(cells)
        elif not "".join(cells).strip():
            blank_row_count += 1
            if blank_row_count > files.MAX_BLANK_LINES:
                raise make_count_error("consecutive blank lines", files.MAX_BLANK_LINES)
        elif "".join(cells[len(names) :]).strip():
            yield ValueError(
                f"row {number} has more cells than the header. Quote text that holds the separator."
            )
        elif len(names) == 1 or [cell.strip("\ufeff ") for cell in cells] != names:  # not a repeated header
            blank_row_count = 0
            yield _build_row(names, cells, sheet_name)


def _parse_header(cells: Sequence[str]) -> list[str]:
    names, seen_names = [], set()
    for index, name in enumerate(map(str.strip, cells)):
        normalized_name = normalize_column_name(name)
        if normalized_name in seen_names and normalized_name in STANDARD_COLUMNS:
            raise ValueError(f"two columns are named {name!r}.")
        names.append(f"{name}.{index}" if normalized_name and normalized_name in seen_names else name)
        seen_names.add(normalized_name)
    return names


def _build_row(names: list[str], cells: Sequence[str], sheet_name: str) -> TableRow:
    row = TableRow()
    row.sheet_name = sheet_name
    for name, cell in zip_longest(names, cells, fillvalue=""):
        if name:
            row[name] = cell.replace("\r\n", "\n").strip() or None
        if len(cell) == EXCEL_CELL_CHARACTERS:
            row.warnings += (f"Excel probably truncated {name!r}: it has exactly {len(cell):,} characters.",)
    return row
