"""Sort the lines of a page into reading order."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from steersum.documents.readers.pdf import labels
from steersum.documents.readers.pdf.layout import Line, is_same_size

BACK_MATTER_PATTERNS = (labels.BIBLIOGRAPHY_PATTERN, labels.STATEMENT_PATTERN, labels.CITATION_PATTERN)
MAX_SPLIT_DEPTH = 3
MIN_COLUMN_WIDTH_RATIO = 0.28  # of the width of the text; three columns are the most in use
MAX_GUTTER_CANDIDATES = 20
CELL_GAP = 1.5  # font sizes; wider than the spaces of a justified line


def sort_reading_order(lines: list[Line]) -> list[Line]:
    """Return `lines` column by column, with the fragments of each row of a column merged."""
    return list(_split_columns(_sort_by_row(lines), depth=0))


def _sort_by_row(lines: list[Line]) -> list[Line]:
    """Sort `lines` by baseline and left edge, after snapping near-equal baselines to one value."""
    lines = sorted(lines, key=lambda line: line.baseline)
    for upper, lower in pairwise(lines):
        if lower.baseline - upper.baseline < 0.3 * min(upper.size, lower.size):
            lower.baseline = upper.baseline
    return sorted(lines, key=lambda line: (line.baseline, line.left))


def _split_columns(lines: list[Line], depth: int) -> Iterator[Line]:
    """Yield the left column and then the right, in each band between lines that cross the gutter."""
    gutter = _find_gutter(lines) if depth < MAX_SPLIT_DEPTH else None
    if gutter is None:
        yield from _merge_rows(lines)
        return
    crossed_rows = _find_crossed_rows(lines, gutter)
    for is_crossed, group in groupby(lines, key=lambda line: line.baseline in crossed_rows):
        if is_crossed:
            yield from _split_columns(list(group), depth + 1)
            continue
        for band in _split_at_back_matter(list(group), gutter):
            if band[0].baseline == band[-1].baseline:
                yield from _merge_rows(band)
            else:
                yield from _split_columns([line for line in band if line.center < gutter], depth + 1)
                yield from _split_columns([line for line in band if line.center >= gutter], depth + 1)


def _find_gutter(lines: list[Line]) -> float | None:
    """Return the x coordinate, just left of where several long lines start, that best divides `lines`."""
    if not lines:
        return None
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    start_counts = Counter(
        math.floor(line.left / 4) * 4
        for line in lines
        if line.left > left + 0.15 * (right - left) and len(line.text) > 12 and " " in line.text
    )
    gutters = [start - 2 for start, count in start_counts.most_common(MAX_GUTTER_CANDIDATES) if count >= 2]
    min_width = MIN_COLUMN_WIDTH_RATIO * (right - left)
    return max(sorted(gutters), key=lambda gutter: _score_gutter(lines, gutter, min_width), default=None)


def _score_gutter(lines: list[Line], gutter: float, min_width: float) -> tuple[float, float]:
    """Return the total line width on the emptier side of `gutter`, over the rows that do not cross it.

    The first value counts only lines wider than `min_width`, so that text columns outrank table columns.
    """
    crossed_rows = _find_crossed_rows(lines, gutter)
    column_widths, total_widths = [0.0, 0.0], [0.0, 0.0]
    for line in lines:
        if line.baseline not in crossed_rows:
            side = 0 if line.left < gutter else 1
            total_widths[side] += line.width
            if line.width > min_width:
                column_widths[side] += line.width
    return min(column_widths), min(total_widths)


def _find_crossed_rows(lines: list[Line], gutter: float) -> set[float]:
    # An overfull line, or one with a stray mark beside it, protrudes without spanning the columns.
    return {line.baseline for line in lines if line.left + 2 * line.size < gutter < line.right - line.size}


def _split_at_back_matter(lines: list[Line], gutter: float) -> list[list[Line]]:
    """Split a band where a bibliography or other back matter starts below two balanced columns of text."""
    for index, (upper, lower) in enumerate(pairwise(lines), 1):
        is_gap = lower.baseline - upper.baseline > 1.8 * upper.size
        if is_gap and any(pattern.match(lower.text) for pattern in BACK_MATTER_PATTERNS):
            sizes_above = [line.size for line in lines[max(0, index - 12) : index] if line.left >= gutter]
            sizes_below = [line.size for line in lines[index : index + 12] if line.left >= gutter]
            if sizes_above and sizes_below and median(sizes_below) < 0.96 * median(sizes_above):
                return [lines[:index], lines[index:]]
    return [lines]


def _merge_rows(lines: list[Line]) -> Iterator[Line]:
    """Merge the fragments of each row, except distant ones of different sizes, such as a marginal note."""
    for _, (line, *fragments) in groupby(lines, key=lambda line: line.baseline):
        for fragment in fragments:
            is_distant = fragment.left - line.right > CELL_GAP * max(line.size, fragment.size)
            is_label = len(line.text) <= 6  # a section number or a bullet
            if is_distant and not is_label and not is_same_size(line.size, fragment.size):
                yield line
                line = fragment
                continue
            if is_distant and not is_label:
                line.cell_count += 1
            if len(fragment.text) > len(line.text):
                line.size = fragment.size
            line.text = f"{line.text} {fragment.text}"
            line.right = max(line.right, fragment.right)
            line.style_counts.update(fragment.style_counts)
        yield line
