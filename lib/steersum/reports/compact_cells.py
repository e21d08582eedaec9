"""The cells of a compact table: rounding, display names, best values and significance marks."""

import math
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import pandas as pd
from pydantic import ConfigDict, Field, NonNegativeInt

from steersum.reports import tables
from steersum.reports.system_names import format_system_name, shorten_model_names
from steersum.utils.validation import FrozenModel

type Direction = Literal["higher", "lower"] | None

_HIGHER_IS_BETTER = (
    *("rouge1", "rouge2", "rougeL", "rougeLsum", "bertscore", "bleu", "chrf", "support"),
    *("keyword_recall", "exact_length", "narrative", "precision", "recall"),
)
_LOWER_IS_BETTER = (
    *("sentence_error", "fkgl", "dcrs", "cli", "repeated_4grams", "absent_numbers", "perplexity"),
    *("seconds", "peak_MB"),
)
DIRECTIONS = dict.fromkeys(_HIGHER_IS_BETTER, "higher") | dict.fromkeys(_LOWER_IS_BETTER, "lower")
SIGNIFICANCE_MARKS = {0.01: "**", 0.05: "*"}
_SYSTEM_COLUMNS = ("system", "systems", "method", "selector")
_UNRANKED_SYSTEMS = ("reference", "oracle")
_MAX_DEFAULT_DECIMALS = 3


class CompactOptions(FrozenModel):
    """The options of `Report.table`, which docs/publishing.md describes."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    columns: list[str] | None = None
    row_labels: str | list[str] | None = None
    group_by: str | list[str] | None = None
    decimals: NonNegativeInt | dict[str, NonNegativeInt] | None = None
    directions: dict[str, Direction] = Field(default_factory=dict)
    tests: pd.DataFrame | None = None
    names: dict[str, str] = Field(default_factory=dict)
    published_label: str | dict[str, str] = Field(default_factory=dict)


class Cell(NamedTuple):
    """`suffix` holds significance marks and the sample size, to the right of the aligned digits."""

    text: str
    is_best: bool = False
    suffix: str = ""


def is_numeric_column(column: pd.Series) -> bool:
    return all(pd.api.types.is_number(value) and not pd.api.types.is_bool(value) for value in column.dropna())


class CellFormatter:
    """Formats rows with the same decimals and system names throughout one table."""

    def __init__(
        self,
        frame: pd.DataFrame,
        options: CompactOptions,
        models: Mapping[str, str],
        labels: list[str],
        value_columns: list[str],
    ) -> None:
        self.options = options
        self.models = models
        self.value_columns = value_columns
        self.decimals = _choose_decimals(frame, value_columns, options.decimals)
        self.model_names = shorten_model_names({*models.values(), *_get_row_models(frame)})
        # The model is shown in the system's name where the table has both columns.
        self.system_column = next((name for name in labels if name in _SYSTEM_COLUMNS), None)
        self.label_columns = [name for name in labels if name != "model" or not self.system_column]

    def format_own_rows(self, rows: pd.DataFrame) -> list[list[Cell]]:
        records = rows.to_dict("records")
        best_values = {name: self._find_best_value(records, name) for name in self.decimals}
        formatted_rows = []
        for row in records:
            cells = self._format_labels(row, self.models, self.options.names)
            for name in self.value_columns:
                text = self._format_value(row, name)
                is_best = self._is_ranked(row) and text == best_values.get(name)
                cells.append(Cell(text, is_best, _format_suffix(row, name)))
            formatted_rows.append(cells)
        return formatted_rows

    def format_published_rows(self, rows: pd.DataFrame) -> list[list[Cell]]:
        label = self.options.published_label
        names = {"llm": label} if isinstance(label, str) else label
        # The names that stand for our models do not apply to a paper's rows.
        names = {key: name for key, name in self.options.names.items() if key not in ("llm", "api")} | names
        return [
            self._format_labels(row, {}, names)
            + [Cell(self._format_value(row, name)) for name in self.value_columns]
            for row in rows.to_dict("records")
        ]

    def _format_labels(
        self, row: dict[Any, Any], models: Mapping[str, str], names: Mapping[str, str]
    ) -> list[Cell]:
        cells = []
        for column in self.label_columns:
            text = tables.format_label(row.get(column))
            if column == self.system_column:
                model = row["model"] if isinstance(row.get("model"), str) else models.get(text.split(" ")[0])
                text = format_system_name(text, self.model_names.get(model or ""), names)
            elif column in _SYSTEM_COLUMNS:
                text = format_system_name(text, None, names)
            elif column == "model":
                text = names.get(text, self.model_names.get(text, text))
            else:
                text = names.get(text, text)
            cells.append(Cell(text))
        return cells

    def _format_value(self, row: dict[Any, Any], column: str) -> str:
        value = row.get(column)
        if column not in self.decimals or pd.isna(value):
            return tables.format_label(value)
        return f"{value:z,.{self.decimals[column]}f}".replace("-", "−").replace("inf", "∞")

    def _is_ranked(self, row: dict[Any, Any]) -> bool:
        """Return False for a system that sees the reference."""
        return str(row.get(self.system_column)).lower().split(" ")[0] not in _UNRANKED_SYSTEMS

    def _find_best_value(self, rows: list[dict[Any, Any]], column: str) -> str | None:
        """Return the formatted best value, or None if `column` has no direction or its values all tie."""
        direction = self.options.directions.get(column, DIRECTIONS.get(column))
        candidates = [row for row in rows if self._is_ranked(row) and pd.notna(row[column])]
        if direction is None or len({self._format_value(row, column) for row in candidates}) < 2:
            return None
        select = max if direction == "higher" else min
        return self._format_value(select(candidates, key=lambda row: row[column]), column)


def _get_row_models(frame: pd.DataFrame) -> list[str]:
    return [model for model in frame.get("model", ()) if isinstance(model, str)]


def _choose_decimals(
    frame: pd.DataFrame, columns: list[str], decimals: int | dict[str, int] | None
) -> dict[str, int]:
    """Return the decimals of each numeric column: 0 for counts, and one number for all the others.

    By default that number gives two significant digits to the largest value of every column.
    """
    metrics = {*tables.find_metric_columns(frame), *DIRECTIONS}
    magnitudes = {
        name: frame[name].dropna().astype(float).abs() for name in columns if is_numeric_column(frame[name])
    }
    fractional = [name for name, values in magnitudes.items() if name in metrics or (values % 1 != 0).any()]
    overrides = decimals if isinstance(decimals, dict) else {}
    if not isinstance(decimals, int):
        maxima = [magnitudes[name].max() for name in fractional if name not in overrides]
        smallest_maximum = min((maximum for maximum in maxima if 0 < maximum < 1), default=1)
        decimals = min(1 - math.floor(math.log10(smallest_maximum)), _MAX_DEFAULT_DECIMALS)
    return {name: overrides.get(name, decimals if name in fractional else 0) for name in magnitudes}


def _format_suffix(row: dict[Any, Any], column: str) -> str:
    p_value = row.get(f"{column}_p_holm", row.get(f"{column}_p", math.nan))
    marks = (mark for level, mark in SIGNIFICANCE_MARKS.items() if pd.notna(p_value) and p_value < level)
    sample_size = tables.get_own_sample_size(row, column)
    return next(marks, "") + (f" ({sample_size:,})" if sample_size else "")
