"""Fitting a compact table into a width without scaling: font size, line wrapping and panels.

Text is measured in Computer Modern, which is wider than Times, so a layout fits in both fonts.
"""

import math
import re
import string
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.ft2font import FT2Font, LoadFlags

from steersum.reports.compact import CompactTable
from steersum.reports.escaping import replace_unsupported_characters
from steersum.reports.widths import COLUMN_WIDTH, PAGE_WIDTH, Width, resolve_width

MIN_COLUMN_GAP = 6.0
_SMALL_FONT_SCALE = 1.07  # cmr8 against cmr10, per em
_BOLD_SCALE = 1.15
_MAX_LABEL_SHARE = 0.6  # of the width, for the label columns that every panel repeats
# (font size, whether headings are abbreviated, maximum cell width in points), in order of preference
_UNWRAPPED_STYLES = [(9, False, math.inf), (8, False, math.inf), (9, True, math.inf), (8, True, math.inf)]
_WRAPPED_STYLES = [(8, True, 120.0), (8, True, 95.0), (8, True, 70.0)]


@dataclass(frozen=True)
class Column:
    index: int  # in the CompactTable
    heading_lines: list[str]
    text_width: float
    suffix_width: float
    width: float


@dataclass(frozen=True)
class Layout:
    """Each of `panels` is one tabular, at most `width` points wide."""

    width: float
    font_size: int
    panels: list[list[Column]]


def compute_layout(table: CompactTable, width: Width | None) -> Layout:
    """Return the first layout that fits `width`. With None, try one column unwrapped, and then the page."""
    points = PAGE_WIDTH if width is None else resolve_width(width)
    candidates = [(COLUMN_WIDTH, style) for style in _UNWRAPPED_STYLES] if width is None else []
    candidates += [(points, style) for style in _UNWRAPPED_STYLES + _WRAPPED_STYLES]
    for candidate_width, style in candidates:
        columns = _measure_columns(table, *style)
        if compute_total_width(columns) <= candidate_width:
            return Layout(candidate_width, style[0], [columns])
    font_size = 8
    columns = _measure_columns(table, font_size, abbreviate=True, max_cell_width=0.3 * points)
    return Layout(points, font_size, _split_panels(columns, table.label_count, points))


def compute_total_width(columns: list[Column], gap: float = MIN_COLUMN_GAP) -> float:
    return sum(column.width for column in columns) + gap * (len(columns) - 1)


def _split_panels(columns: list[Column], label_count: int, width: float) -> list[list[Column]]:
    """Distribute `columns` over as few panels of even size as fit. Each starts with the label columns."""
    while compute_total_width(columns[:label_count]) > _MAX_LABEL_SHARE * width:
        label_count -= 1
    labels, values = columns[:label_count], columns[label_count:]
    for panel_count in range(1, len(values) + 1):
        size = math.ceil(len(values) / panel_count)
        panels = [labels + values[start : start + size] for start in range(0, len(values), size)]
        if all(compute_total_width(panel) <= width for panel in panels):
            return panels
    return [[column] for column in columns]


def _measure_columns(
    table: CompactTable, font_size: int, abbreviate: bool, max_cell_width: float
) -> list[Column]:
    rows = [*section.rows for section in table.sections]
    columns = []
    for index, heading in enumerate(table.headings):
        cells = [row[index] for row in rows]
        suffix_width = max((measure_text(cell.suffix, font_size) for cell in cells), default=0)
        scale = _BOLD_SCALE if any(cell.is_best for cell in cells) else 1
        lines = [*wrap_text(cell.text, font_size, max_cell_width / scale) for cell in cells]
        text_width = max((measure_text(line, font_size) for line in lines), default=0)
        body_width = text_width * scale + suffix_width

        heading = heading.replace("ROUGE-", "R-").replace("Truncated", "Trunc.") if abbreviate else heading
        word_widths = [min(measure_text(word, font_size), max_cell_width) for word in heading.split()]
        width = max([body_width, *word_widths])
        columns.append(Column(index, wrap_text(heading, font_size, width), text_width, suffix_width, width))
    return columns


def wrap_text(text: str, font_size: int, max_width: float) -> list[str]:
    """Break `text` at spaces, a word that is too wide after "-" or "/", and what remains anywhere."""

    def is_fitting(part: str) -> bool:
        return measure_text(part.strip(), font_size) <= max_width

    tokens: list[str] = []
    for word in re.findall(r"\S+ ?", replace_unsupported_characters(text)):
        for part in [word] if is_fitting(word) else re.split(r"(?<=[-/])", word):
            tokens += [part] if is_fitting(part) else list(part)
    lines = [""]
    for token in tokens:
        if lines[-1] and not is_fitting(lines[-1] + token):
            lines.append("")
        lines[-1] += token
    return [line.strip() for line in lines]


def measure_text(text: str, font_size: int) -> float:
    """Return an upper bound of the width of `text` in points."""
    character_widths = _load_character_widths()
    return sum(character_widths.get(character, 1.0) for character in text) * font_size * _SMALL_FONT_SCALE


@cache
def _load_character_widths() -> dict[str, float]:
    """Return widths in em, from Matplotlib's copy of cmr10 for the characters at their ASCII positions."""
    font = FT2Font(Path(matplotlib.get_data_path(), "fonts/ttf/cmr10.ttf"))
    font.set_size(ptsize=100, dpi=72)
    widths = {"–": 0.5, "−": 0.8}
    for character in string.ascii_letters + string.digits + " .,:;()%*+=/-":
        pixels = font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 2**16
        widths[character] = pixels / 100
    return widths
