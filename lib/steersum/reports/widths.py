"""The widths of tables and figures in a paper, in TeX points."""

from typing import Literal

type Width = Literal["column", "page"] | float

POINTS_PER_INCH = 72.27
COLUMN_WIDTH = 219.0  # one column of an ACL paper
PAGE_WIDTH = 455.0  # both columns
MIN_WIDTH = 100.0
MAX_WIDTH = 2000.0


def resolve_width(width: Width) -> float:
    """Return `width` in points."""
    points = {"column": COLUMN_WIDTH, "page": PAGE_WIDTH}.get(str(width), width)
    if isinstance(points, str) or not MIN_WIDTH <= points <= MAX_WIDTH:
        raise ValueError(
            f'width={width!r} must be "column", "page" or {MIN_WIDTH:g} to {MAX_WIDTH:g} points.'
        )
    return float(points)
