"""Excel workbooks, with each cell as Excel displays it."""

import datetime
import logging
import re
from collections.abc import Iterator
from contextlib import closing
from decimal import Decimal
from itertools import chain, islice
from typing import IO, Any

lazy import openpyxl
lazy from openpyxl.cell.read_only import ReadOnlyCell
lazy from openpyxl.cell.rich_text import CellRichText
lazy from openpyxl.utils.escape import unescape
lazy from openpyxl.worksheet._reader import WorkSheetParser

from steersum.documents import files
from steersum.documents.columns import ColumnNames, normalize_column_name
from steersum.documents.files import ReaderResults, open_office_file
from steersum.documents.notation import mark_subscript, mark_superscript, resolve_marks
from steersum.documents.readers.header import HEADER_SEARCH_ROWS, find_header_index, iter_table_rows

MAX_WORKBOOK_NODES = 20_000_000  # about 3 million cells
FAILURES_HEADER = ["file", "cause"]  # of the sheet that `steersum summarize` adds to its workbook
# Literal text, the digits before and after the decimal point, and more literal text: "US"0000.00" mm".
LITERAL = r'(?:"[^"]*"|\\.|[ $%+-])*'
NUMBER_FORMAT_PATTERN = re.compile(rf"({LITERAL})([#,]*0+)(?:\.(0*)#*)?({LITERAL})")

logger = logging.getLogger(__name__)


def read_xlsx(file: IO[bytes], column_names: ColumnNames) -> ReaderResults:
    """Yield the rows of every visible sheet. Each row has its `sheet_name` if there are several sheets."""
    data = open_office_file(file, files.MAX_BYTES, MAX_WORKBOOK_NODES)
    with closing(openpyxl.load_workbook(data, read_only=True, data_only=True, rich_text=True)) as workbook:
        for sheet in workbook.worksheets:
            if sheet.sheet_state == "visible":
                yield from _read_sheet(sheet, column_names, is_only_sheet=len(workbook.worksheets) == 1)
            else:
                logger.warning("%s: the sheet %r is hidden, and is not read.", file.name, sheet.title)


def _read_sheet(sheet: Any, column_names: ColumnNames, is_only_sheet: bool) -> ReaderResults:
    rows = _iter_sheet_rows(sheet)
    first_rows = list(islice(rows, HEADER_SEARCH_ROWS))
    if not first_rows:
        return
    header_index = find_header_index([cells for _, cells in first_rows], column_names)
    header = first_rows[header_index][1]
    if sheet.title == "Failures" and list(map(normalize_column_name, header)) == FAILURES_HEADER:
        return
    # A note beside the table is not a cell of it.
    table = ((number, cells[: len(header)]) for number, cells in chain(first_rows[header_index:], rows))
    try:
        yield from iter_table_rows(table, "" if is_only_sheet else sheet.title)
    except ValueError as error:
        yield ValueError(f"sheet {sheet.title!r}: {error}")


def _iter_sheet_rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the cells of each non-empty row.

    In read-only mode, `sheet.iter_rows` drops the superscripts of inline strings, and pads sparse sheets.
    """
    workbook = sheet.parent
    with sheet._get_source() as source:
        parser = WorkSheetParser(
            source,
            sheet._shared_strings,
            data_only=True,
            epoch=workbook.epoch,
            date_formats=workbook._date_formats,
            rich_text=True,
        )
        for number, cells in parser.parse():
            filled_cells = (ReadOnlyCell(sheet, **cell) for cell in cells if cell["value"] is not None)
            texts = {cell.column: _format_cell(cell) for cell in filled_cells}
            if any(texts.values()):
                row = [""] * max(texts)
                for column, text in texts.items():
                    row[column - 1] = text
                yield number, row


def _format_cell(cell: ReadOnlyCell) -> str:
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, CellRichText):
        return unescape(resolve_marks("".join(map(_mark_text_block, value))))
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _format_number(value, cell.number_format)
    return unescape(str(value))


def _mark_text_block(block: Any) -> str:
    alignment = None if isinstance(block, str) or block.font is None else block.font.vertAlign
    if alignment == "superscript":
        return mark_superscript(str(block))
    return mark_subscript(str(block)) if alignment == "subscript" else str(block)


def _format_number(value: float, number_format: str) -> str:
    """Pad `value` as `number_format` does, so that 704.001 in 0000.0000 is 0704.0010. It is never rounded."""
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    format_parts = NUMBER_FORMAT_PATTERN.fullmatch(number_format.partition(";")[0])
    if not format_parts:
        return f"{number:f}"
    prefix, integer_format, fraction_format, suffix = format_parts.groups(default="")
    if suffix.strip() == "%":
        number *= 100
    integer, _, fraction = f"{abs(number):f}".partition(".")
    fraction = fraction.rstrip("0").ljust(len(fraction_format), "0")
    digits = integer.zfill(integer_format.count("0")) + (f".{fraction}" if fraction else "")
    return ("-" if number < 0 else "") + re.sub(r'["\\]', "", prefix + digits + suffix)
