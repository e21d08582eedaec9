"""A metric's mean against a numeric setting, with its confidence band."""

from typing import Any

import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.lines import Line2D

MARKERS = "os^Dv<>PX*"


def plot_curve(ax: Axes, table: pd.DataFrame, x: str, metric: str, **style: Any) -> Line2D:
    """Plot `metric` against the column `x` of a table of means. `style` goes to `ax.plot`."""
    points = table.dropna(subset=[x, metric]).sort_values(x)
    x_values = points[x].astype(float)
    style = {"marker": "o", "markersize": 3.5, **style}
    (line,) = ax.plot(x_values, points[metric], **style)
    low, high = points[f"{metric}_low"], points[f"{metric}_high"]
    ax.fill_between(x_values, low, high, color=line.get_color(), alpha=0.13, linewidth=0)
    return line
