"""Figures at their printed size: the plot style, reusable plots and rendering. Sizes are in TeX points."""

import io
import math
import re
import sys
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib.style
import pandas as pd
from cycler import cycler
lazy import matplotlib.pyplot as plt
lazy from matplotlib import ticker
lazy from matplotlib.figure import Figure
lazy from matplotlib.text import Text
lazy from matplotlib.transforms import Bbox

from steersum.reports.tables import format_heading
from steersum.reports.widths import PAGE_WIDTH, POINTS_PER_INCH, Width, resolve_width

MIN_FONT_SIZE = 7.0
_SUBSCRIPT_SCALE = 0.7  # of mathtext's subscripts and superscripts
_MARGIN_INCHES = 0.02
_MAX_FIT_STEPS = 6
_LAYOUT_DPI = 400
_PNG_DPI = 250
_MIN_PANEL_WIDTH = 105  # with its share of the row labels
# seaborn's "paper" context, "ticks" style and "colorblind" palette, without its import time.
_COLORS = ["0173b2", "de8f05", "029e73", "d55e00", "cc78bc", "ca9161", "fbafe4", "949494", "ece133", "56b4e9"]
_RC_PARAMS: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=[f"#{color}" for color in _COLORS]),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.8,
    "figure.figsize": (5.5, 3.6),
    "font.size": 8,
    "axes.labelsize": 8,
    "axes.titlesize": 8,
    "xtick.labelsize": 7.5,
    "ytick.labelsize": 7.5,
    "legend.fontsize": 7.5,
    "xtick.major.size": 3,
    "ytick.major.size": 3,
    "xtick.major.pad": 3,
    "ytick.major.pad": 3,
}


class RenderedFigure(NamedTuple):
    png: bytes
    pdf: bytes
    width: float


def apply_plot_style() -> None:
    matplotlib.style.use(["seaborn-v0_8-ticks", "seaborn-v0_8-paper", _RC_PARAMS])


def create_figure(width: Width = "column", height: float = 150, **subplot_options: Any) -> tuple[Figure, Any]:
    """Return `plt.subplots(**subplot_options)` at `width` by `height` points, with constrained layout."""
    size = (resolve_width(width) / POINTS_PER_INCH, height / POINTS_PER_INCH)
    return plt.subplots(figsize=size, layout="constrained", **subplot_options)


def plot_intervals(
    table: pd.DataFrame,
    metrics: Sequence[str],
    label: str | Sequence[str] = "system",
    hue: str | None = None,
    width: Width = "page",
) -> Figure:
    """Plot each row of `table` as its mean and interval, in one panel for each of `metrics`.

    `label` names the columns that label a row, and `hue` the column that selects its colour.
    """
    label_columns = [label] if isinstance(label, str) else list(label)
    label_rows = table[label_columns].astype(object).fillna("").itertuples(index=False)
    labels = [", ".join(str(value) for value in row if value != "") for row in label_rows]
    color_indices = pd.factorize(table[hue], use_na_sentinel=False)[0] if hue else [0] * len(table)
    colors = [f"C{index}" for index in color_indices]
    positions = range(len(table))

    max_column_count = max(1, int(resolve_width(width) // _MIN_PANEL_WIDTH))
    row_count = math.ceil(len(metrics) / max_column_count)
    column_count = math.ceil(len(metrics) / row_count)
    height = row_count * (32 + 11 * len(table))
    fig, axes = create_figure(width, height, nrows=row_count, ncols=column_count, sharey=True, squeeze=False)
    for ax, metric in zip(axes.flat, metrics, strict=False):
        ax.scatter(table[metric], positions, s=14, c=colors, zorder=3)
        if f"{metric}_low" in table:
            ax.hlines(positions, table[f"{metric}_low"], table[f"{metric}_high"], colors=colors)
        ax.set_xlabel(textwrap.fill(format_heading(metric), 16), parse_math=False)
        ax.margins(x=0.1)
        ax.grid(axis="y", alpha=0.3)
    for ax in axes.flat[len(metrics) :]:
        ax.remove()
    for ax in axes[:, 0]:
        ax.set_yticks(positions, labels, parse_math=False)
        ax.set_ylim(len(table) - 0.5, -0.5)
    return fig


def render_figure(fig: Figure, width: Width | None = None) -> RenderedFigure:
    """Resize `fig` to `width` (by default its own, at most a page) and render it with legible text."""
    own_width = round(fig.get_figwidth() * POINTS_PER_INCH, 2)
    points = min(own_width, PAGE_WIDTH) if width is None else resolve_width(width)
    _set_plain_log_labels(fig)
    fig.set_dpi(_LAYOUT_DPI)
    with matplotlib.rc_context({"text.hinting": "no_hinting"}):  # Hinted text is narrower than in the PDF.
        bbox = _fit_width(fig, points / POINTS_PER_INCH)
    rendered_width = round(bbox.width * POINTS_PER_INCH, 2)
    if rendered_width > points:
        message = (
            f"The figure's labels or legend need {rendered_width:.0f} points, more than width={points:g}."
        )
        print(message, file=sys.stderr)
    png, pdf = io.BytesIO(), io.BytesIO()
    fig.savefig(png, format="png", dpi=_PNG_DPI, bbox_inches=bbox)
    with matplotlib.rc_context({"pdf.fonttype": 42}):  # TrueType, since publishers reject Type 3 fonts
        fig.savefig(pdf, format="pdf", bbox_inches=bbox, metadata={"CreationDate": None})
    return RenderedFigure(png.getvalue(), pdf.getvalue(), rendered_width)


def _fit_width(fig: Figure, inches: float) -> Bbox:
    """Resize `fig` until all its artists fit in `inches`, and return a bounding box of that width."""
    fig.set_size_inches(inches, fig.get_figheight() * inches / fig.get_figwidth())
    for _ in range(_MAX_FIT_STEPS):
        _enlarge_small_text(fig)
        fig.draw_without_rendering()
        bbox = fig.get_tightbbox()
        overflow = bbox.width + 2 * _MARGIN_INCHES - inches
        narrower_width = fig.get_figwidth() - overflow - _MARGIN_INCHES
        if overflow <= 0 or narrower_width < inches / 3:
            break
        fig.set_figwidth(narrower_width)
    fig.set_layout_engine("none")  # savefig must not move the artists again
    bbox = fig.get_tightbbox()
    return bbox.padded(max((inches - bbox.width) / 2, _MARGIN_INCHES), _MARGIN_INCHES)


def _enlarge_small_text(fig: Figure) -> None:
    for text in fig.findobj(Text):
        has_subscript = re.search(r"\$.*[_^].*\$", text.get_text())
        min_size = MIN_FONT_SIZE / _SUBSCRIPT_SCALE if has_subscript else MIN_FONT_SIZE
        text.set_fontsize(max(float(text.get_fontsize()), min_size))


def _set_plain_log_labels(fig: Figure) -> None:
    """Label logarithmic axes as 0.1, 1, 10, since exponents would be smaller than `MIN_FONT_SIZE`."""
    for axis in [*(ax.xaxis, ax.yaxis) for ax in fig.axes]:
        if isinstance(axis.get_major_formatter(), ticker.LogFormatterSciNotation):
            axis.set_major_formatter(_format_log_label)
        if isinstance(axis.get_minor_formatter(), ticker.LogFormatterSciNotation):
            low, high = sorted(axis.get_view_interval())
            if high < 100 * low:  # Fewer than two decades have too few major ticks.
                axis.set_minor_locator(ticker.LogLocator(subs=(2, 5)))
            axis.set_minor_formatter(_format_log_label if high < 100 * low else ticker.NullFormatter())


def _format_log_label(value: float, _position: float) -> str:
    return f"{value:,g}"
