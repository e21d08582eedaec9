"""Remove what repeats from page to page: running headers and footers, page numbers and stamps."""

import re
from collections import Counter
from statistics import median

from steersum.documents.readers.pdf.layout import Line, Page, keep_letters

MARGIN_RATIO = 0.13  # of the page height, at the top and at the bottom
MAX_MARGIN_ROWS = 4
PAGE_NUMBER_PATTERN = re.compile(r"(?i)[-–| ]*(?:page )?(\d{1,6})(?: ?(?:of|/) ?\d+)?[-–| ]*")


def remove_repeated_lines(pages: list[Page]) -> list[Line]:
    """Remove the running lines from each of `pages`, and return them."""
    margin_lines = [_find_margin_lines(page) for page in pages]
    body_size = median([line.size for page in pages for line in page.lines] or [0])
    stamp_lines = [[line for line in page.lines if line.size > 1.6 * body_size] for page in pages]
    margin_counts = _count_positions(pages, margin_lines)
    stamp_counts = _count_positions(pages, stamp_lines)
    offset_counts = Counter(_get_page_number_offset(line) for lines in margin_lines for line in lines)
    del offset_counts[None]
    min_offset_count = 2 if len(pages) > 2 else 1  # The first page often has no number.
    min_margin_count = max(2, min(len(pages) / 4, 4))
    removed_lines = []
    for page, margin, stamps in zip(pages, margin_lines, stamp_lines, strict=True):
        running_lines = [
            line
            for line in margin
            if (keep_letters(line.text) and margin_counts[_get_position_key(page, line)] >= min_margin_count)
            or offset_counts[_get_page_number_offset(line)] >= min_offset_count
        ]
        # The header of a short paper may occur only once, but it shares a row with the page number.
        running_rows = {round(line.baseline) for line in running_lines if _is_in_margin(page, line, 0.09)}
        running_lines += [line for line in margin if round(line.baseline) in running_rows]
        running_lines += [
            line for line in stamps if stamp_counts[_get_position_key(page, line)] >= max(2, 0.8 * len(pages))
        ]
        running_ids = set(map(id, running_lines))
        page.lines = [line for line in page.lines if id(line) not in running_ids]
        removed_lines += running_lines
    return removed_lines


def _find_margin_lines(page: Page) -> list[Line]:
    """Return the lines in the top and bottom margins that a gap separates from the rest of `page`."""
    baselines = sorted({round(line.baseline) for line in page.lines})
    outer_baselines = set()
    for rows in (baselines, baselines[::-1]):
        for row_count in range(1, MAX_MARGIN_ROWS + 1):
            if row_count >= len(rows) or abs(rows[row_count] - rows[row_count - 1]) > 15:
                outer_baselines.update(rows[:row_count])
    return [
        line
        for line in page.lines
        if (round(line.baseline) in outer_baselines and _is_in_margin(page, line, MARGIN_RATIO))
        or _is_in_margin(page, line, 0.06)
    ]


def _get_page_number_offset(line: Line) -> int | None:
    """Return the number in `line` minus its page index, which is constant for page numbers."""
    match = PAGE_NUMBER_PATTERN.fullmatch(line.text)
    return int(match[1]) - line.page_index if match else None


def _is_in_margin(page: Page, line: Line, margin_ratio: float) -> bool:
    offset = line.baseline - page.top
    return min(offset, page.height - offset) < margin_ratio * page.height


def _get_position_key(page: Page, line: Line) -> tuple[str, int]:
    return keep_letters(line.text), round(100 * (line.baseline - page.top) / (page.height or 1))


def _count_positions(pages: list[Page], lines_per_page: list[list[Line]]) -> Counter[tuple[str, int]]:
    """Count the pages that have each text at each height, with a tolerance of 1% of the page."""
    counts = Counter[tuple[str, int]]()
    for page, lines in zip(pages, lines_per_page, strict=True):
        keys = [_get_position_key(page, line) for line in lines]
        counts.update({(text, height + offset) for text, height in keys for offset in (-1, 0, 1)})
    return counts
