"""LaTeX floats for compact tables. They need only the package booktabs."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from steersum.reports.compact import CompactTable
from steersum.reports.compact_cells import Cell
from steersum.reports.escaping import escape_latex
from steersum.reports.table_layout import Column, Layout, compute_layout, compute_total_width, wrap_text
from steersum.reports.widths import COLUMN_WIDTH, Width

_MAX_COLUMN_GAP = 12.0
_MAX_LINES_PER_FLOAT = 48
_RULE_LINE_COUNT = 0.5  # the height of a rule with its spacing


class Row(NamedTuple):
    cells: list[str]  # LaTeX
    line_count: float


def format_latex_table(table: CompactTable, caption: str, label: str, width: Width | None = None) -> str:
    """Return a `table` float, or a `table*` if it is wider than a column. A long table continues in more."""
    layout = compute_layout(table, width)
    environment = "table" if layout.width <= COLUMN_WIDTH else "table*"
    if table.note:
        caption = f"{caption.rstrip('. ')}. {table.note}"
    lines = []
    for float_index, tabulars in enumerate(_group_tabulars(table, layout)):
        lines.append(rf"\begin{{{environment}}}[tp]\centering")
        lines.append(rf"{{\fontsize{{{layout.font_size}}}{{{layout.font_size + 2}}}\selectfont")
        lines.append("\\par\\medskip\n".join(tabulars) + r"\par}")
        if float_index == 0:
            lines.append(rf"\caption{{{escape_latex(caption)}}}\label{{{label}}}")
        else:
            lines.append(r"\addtocounter{table}{-1}\caption{Continued.}")
        lines.append(rf"\end{{{environment}}}")
    return "\n".join(lines) + "\n"


def _group_tabulars(table: CompactTable, layout: Layout) -> list[list[str]]:
    """Return the tabulars of each float. A panel's rows are split where they would exceed a page."""
    floats: list[list[str]] = [[]]
    used_line_count = 0.0
    for columns in layout.panels:
        heading_line_count = max(len(column.heading_lines) for column in columns) + 4 * _RULE_LINE_COUNT
        for rows in _split_rows(list(_format_rows(table, columns, layout.font_size)), heading_line_count):
            line_count = heading_line_count + sum(row.line_count for row in rows)
            if floats[-1] and used_line_count + line_count > _MAX_LINES_PER_FLOAT:
                floats.append([])
                used_line_count = 0
            floats[-1].append(_format_tabular(table, columns, rows, layout.width))
            used_line_count += line_count
    return floats


def _split_rows(rows: list[Row], heading_line_count: float) -> list[list[Row]]:
    chunks: list[list[Row]] = [[]]
    line_count = heading_line_count
    for row in rows:
        if chunks[-1] and line_count + row.line_count > _MAX_LINES_PER_FLOAT:
            chunks.append([])
            line_count = heading_line_count
        chunks[-1].append(row)
        line_count += row.line_count
    return chunks


def _format_rows(table: CompactTable, columns: list[Column], font_size: int) -> Iterator[Row]:
    for section_index, section in enumerate(table.sections):
        rows = []
        if section.title:
            title = rf"\multicolumn{{1}}{{@{{}}l}}{{\rlap{{\itshape {escape_latex(section.title)}}}}}"
            rows.append(Row([title, *[""] * (len(columns) - 1)], 1))
        for cells in section.rows:
            formatted_cells, line_count = [], 1
            for column in columns:
                cell = cells[column.index]
                lines = wrap_text(cell.text, font_size, column.text_width)
                formatted_cells.append(_format_cell(cell, lines, column, _get_alignment(table, column)))
                line_count = max(line_count, len(lines))
            rows.append(Row(formatted_cells, line_count))
        if section_index > 0 and rows:
            first_cell, *other_cells = rows[0].cells
            rows[0] = Row([f"\\midrule\n{first_cell}", *other_cells], rows[0].line_count + _RULE_LINE_COUNT)
        yield from rows


def _format_cell(cell: Cell, lines: list[str], column: Column, alignment: str) -> str:
    text = _stack_lines(lines, alignment, position="t")
    if cell.is_best:
        text = rf"\textbf{{{text}}}"
    if column.suffix_width:  # The same box in every cell keeps the digits aligned.
        suffix = cell.suffix.replace(" ", "~")
        text += rf"\makebox[{column.suffix_width:.1f}pt][l]{{{suffix}}}"
    return text


def _stack_lines(lines: list[str], alignment: str, position: str) -> str:
    text = r"\\".join(map(escape_latex, lines))
    if len(lines) == 1:
        return text
    return rf"\begin{{tabular}}[{position}]{{@{{}}{alignment}@{{}}}}{text}\end{{tabular}}"


def _get_alignment(table: CompactTable, column: Column) -> str:
    return "r" if table.is_numeric[column.index] else "l"


def _format_tabular(table: CompactTable, columns: list[Column], rows: list[Row], width: float) -> str:
    alignments = [_get_alignment(table, column) for column in columns]
    headings = [
        _stack_lines(column.heading_lines, alignment, position="b")
        for column, alignment in zip(columns, alignments, strict=True)
    ]
    styler = pd.DataFrame([row.cells for row in rows], columns=headings).style.hide(axis="index")
    tabular = styler.to_latex(column_format=f"@{{}}{''.join(alignments)}@{{}}", hrules=True)
    spare_width = width - compute_total_width(columns, gap=0)
    gap = min(spare_width / max(len(columns) - 1, 1), _MAX_COLUMN_GAP)
    padding = math.floor(10 * gap / 2) / 10  # on each side of a cell, rounded down to 0.1 pt
    return f"\\setlength{{\\tabcolsep}}{{{padding}pt}}\n{tabular}"
