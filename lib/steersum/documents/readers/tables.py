"""`read_table`: a file in any table format as a DataFrame."""

import logging
import os
import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

lazy import pandas as pd

from steersum.documents.cells import convert_to_text
from steersum.documents.columns import COLUMN_ALIASES, normalize_column_name
from steersum.documents.files import Row
from steersum.documents.readers import read_file
from steersum.documents.readers.header import STANDARD_COLUMNS

NUMERIC_COLUMNS = {"sentences", "words", "grade", "guidance", "read"}  # of the rows that `summarize` returns
NORMALIZED_COLUMNS = {*STANDARD_COLUMNS, *NUMERIC_COLUMNS, "ended"}
SURROGATE_PATTERN = re.compile("[\ud800-\udfff]")

logger = logging.getLogger(__name__)


def read_table(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Return the rows of `path`, with each cell as the file has it and None for an empty cell.

    Standard columns such as `id` and `summary` get their lower-case names, ids are strings, and
    `NUMERIC_COLUMNS` are parsed. Of a workbook, the sheets with the most standard columns are read.
    """
    rows_by_sheet: dict[str, list[Row]] = defaultdict(list)
    for _, row in read_file(Path(path).expanduser(), {}, as_rows=True):
        if not isinstance(row, dict):
            raise ValueError(f"{path}: {row if isinstance(row, Exception) else 'it is not a table.'}")
        rows_by_sheet[getattr(row, "sheet_name", "")].append(_normalize_row(row))

    rows = _select_sheet_rows(path, rows_by_sheet)
    names = dict.fromkeys([*row for row in rows])
    frame = pd.DataFrame([[row.get(name) for name in names] for row in rows], columns=[*names], dtype=object)
    for name in names:
        if name in COLUMN_ALIASES["id"].split() or normalize_column_name(name).endswith("_id"):
            frame[name] = [convert_to_text(cell) or None for cell in frame[name]]
        elif name in NUMERIC_COLUMNS:
            with suppress(ValueError, TypeError):
                frame[name] = pd.to_numeric(frame[name])
    return frame


def _normalize_row(row: Row) -> Row:
    normalized_row = {}
    for name, cell in row.items():
        normalized_name = normalize_column_name(name)
        is_standard = normalized_name in NORMALIZED_COLUMNS and normalized_name not in row
        normalized_row[normalized_name if is_standard else name] = _replace_surrogates(cell)
    return normalized_row


def _replace_surrogates(cell: Any) -> Any:
    """A JSON escape can spell a lone surrogate, which can be neither tokenized nor written."""
    if isinstance(cell, list):
        return list(map(_replace_surrogates, cell))
    return SURROGATE_PATTERN.sub("\ufffd", cell) if isinstance(cell, str) else cell


def _select_sheet_rows(path: object, rows_by_sheet: dict[str, list[Row]]) -> list[Row]:
    def score_sheet(rows: list[Row]) -> tuple[bool, int]:
        has_summaries = not rows[0].keys().isdisjoint(("summary", "prediction", "keywords"))
        return has_summaries, min(2, len(rows[0].keys() & STANDARD_COLUMNS))

    best_score = max(map(score_sheet, rows_by_sheet.values()))
    selected_rows = []
    for sheet_name, rows in rows_by_sheet.items():
        if score_sheet(rows) == best_score:
            selected_rows += rows
        else:
            logger.warning("%s: the sheet %r lacks the others' columns, and is not read.", path, sheet_name)
    return selected_rows
