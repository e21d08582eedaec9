"""Excel workbooks in which every string is stored as text."""

import io
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from steersum.reports.tables import format_text

MAX_CELL_LENGTH = 32_767
TRUNCATION_NOTE = " [truncated at Excel's cell limit]"
_XML_INVALID_PATTERN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# `in_memory` keeps XlsxWriter off the temporary disk.
_WRITER_OPTIONS = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}


def build_workbook(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """Return an .xlsx file with one filterable sheet for each name and frame of `sheets`."""
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine="xlsxwriter", engine_kwargs={"options": _WRITER_OPTIONS}) as writer:
        body_format = writer.book.add_format({"text_wrap": True, "valign": "top"})
        header_format = writer.book.add_format({"text_wrap": True, "valign": "top", "bold": True})
        for sheet_name, frame in sheets.items():
            rows = [list(map(_convert_cell, row)) for row in frame.itertuples(index=False)]
            cells = pd.DataFrame(rows, columns=list(map(_convert_cell, frame.columns)), dtype=object)
            cells.to_excel(writer, sheet_name=sheet_name, index=False, freeze_panes=(1, 1))
            sheet = writer.sheets[sheet_name]
            sheet.set_row(0, None, header_format)
            sheet.autofilter(0, 0, len(cells), len(cells.columns) - 1)
            for index, (_, column) in enumerate(cells.items()):
                sheet.set_column(index, index, _compute_column_width(column), body_format)
    return buffer.getvalue()


def _convert_cell(value: Any) -> Any:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    is_inexact_integer = pd.api.types.is_integer(value) and abs(value) >= 10**15  # Excel keeps 15 digits.
    if pd.api.types.is_number(value) and not is_inexact_integer:
        return value
    text = _XML_INVALID_PATTERN.sub(" ", format_text(value))
    if text.startswith("<r>") and text.endswith("</r>"):
        text += " "  # XlsxWriter would insert this string unescaped, as rich-text XML.
    if len(text) > MAX_CELL_LENGTH:
        return text[: MAX_CELL_LENGTH - len(TRUNCATION_NOTE)] + TRUNCATION_NOTE
    return text


def _compute_column_width(column: pd.Series) -> int:
    max_length = max(len(str(value)) for value in [column.name, *column])
    max_width = 90 if max_length > 300 else 35
    return min(max_length + 3, max_width)
