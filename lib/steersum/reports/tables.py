"""Tables with every column, formatted for HTML, Markdown and CSV."""

import math
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from steersum.reports.escaping import escape_formula, escape_markdown, replace_surrogates

HEADINGS = {
    "n": "n",
    "p": "p",
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "rougeLsum": "ROUGE-Lsum",
    "fkgl": "FKGL",
    "n_sentences": "Sentences",
    "n_words": "Words",
    "first_person": "First person %",
    "keyword_recall": "Keyword recall %",
    "novel_bigrams": "Novel bigrams %",
    "repeated_4grams": "Repeated 4-grams %",
    "coverage": "Coverage %",
    "support": "Support %",
    "read": "Read %",
    "bertscore": "BERTScore",
    "bleu": "BLEU",
    "chrf": "chrF",
    "dcrs": "DCRS",
    "cli": "CLI",
}
COUNT_HEADINGS = {"cut": "Truncated", "failed": "Failed", "unmet": "Unmet"}
MISSING_CELL = "–"
_NUMERIC_CELL_PATTERN = re.compile(r"[-–<\d.,e \[\]]+(\(n=[\d,]+\))?")


def format_heading(column: object) -> str:
    """Return the display name of `column`, for a table heading or an axis label."""
    metric, _, suffix = str(column).rpartition("_")
    if metric and suffix in ("published", "p"):
        return f"{format_heading(metric)} ({suffix})"
    if str(column).endswith("_p_holm"):
        return f"{format_heading(metric.removesuffix('_p'))} (Holm p)"
    words = str(column).replace("_", " ")
    return (HEADINGS | COUNT_HEADINGS).get(str(column), words[:1].upper() + words[1:])


def format_text(value: object) -> str:
    """Return `value` as a string, with the items of a list separated by commas."""
    return replace_surrogates(", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value))


def format_label(value: Any) -> str:
    """Return a value that identifies a row, such as a seed or a temperature, without trailing zeros."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return MISSING_CELL
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else f"{value:g}"
    return format_text(value)


def describe_rows(rows: pd.DataFrame) -> str:
    """Count all rows, the truncated and the failed ones, and those with unmet constraints."""
    finish_reasons = list(rows.get("ended", ()))
    constraint_lists = rows["unmet_constraints"].dropna() if "unmet_constraints" in rows else ()
    counts = {
        "truncated": finish_reasons.count("cut"),
        "failed": finish_reasons.count("failed"),
        "with unmet constraints": sum(len(constraints) > 0 for constraints in constraint_lists),
    }
    descriptions = [f"{count:,} {description}" for description, count in counts.items() if count]
    return ", ".join([f"{len(rows):,} {'row' if len(rows) == 1 else 'rows'}", *descriptions])


def flatten_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Return `frame` with its index as columns, and with one level of string column names."""
    has_default_index = frame.index.names == [None] and pd.api.types.is_integer_dtype(frame.index)
    frame = frame.reset_index(drop=has_default_index)
    column_levels = [column if isinstance(column, tuple) else (column,) for column in frame]
    return frame.set_axis([" ".join(map(str, levels)).strip() for levels in column_levels], axis=1)


def format_table(frame: pd.DataFrame) -> pd.DataFrame:
    """Return string cells under display headings, with `m`, `m_low` and `m_high` as "m [low, high]".

    `m_n`, the sample size of the mean `m`, follows it as "(n=...)" where it differs from the column `n`.
    """
    metrics = find_metric_columns(frame)
    merged_columns = {f"{metric}_{suffix}" for metric in metrics for suffix in ("low", "high", "n")}
    formatted_columns = []
    for name in frame:
        if name in merged_columns:
            continue
        cells = _format_metric(frame, name) if name in metrics else _format_column(frame[name], name)
        cells = [cell or MISSING_CELL for cell in cells]
        formatted_columns.append(pd.Series(cells, name=format_heading(name), dtype=object))
    return pd.concat(formatted_columns, axis=1)


def find_metric_columns(frame: pd.DataFrame) -> list[str]:
    """Return the columns that have a confidence interval."""
    return [name for name in frame.columns if {f"{name}_low", f"{name}_high"} <= set(frame.columns)]


def get_own_sample_size(row: Mapping[Any, Any], metric: str) -> int | None:
    """Return the sample size of the mean `row[metric]` if it differs from `row["n"]`."""
    sample_size = row.get(f"{metric}_n", math.nan)
    if pd.isna(sample_size) or pd.isna(row[metric]) or sample_size == row.get("n"):
        return None
    return int(sample_size)


def _format_metric(frame: pd.DataFrame, metric: str) -> list[str]:
    cells = []
    for row in frame.to_dict("records"):
        mean, low, high = (_format_cell(row[metric + suffix], metric, 2) for suffix in ("", "_low", "_high"))
        cell = f"{mean} [{low}, {high}]" if mean and low and high else mean
        sample_size = get_own_sample_size(row, metric)
        cells.append(f"{cell} (n={sample_size:,})" if sample_size else cell)
    return cells


def _format_column(column: pd.Series, name: str) -> list[str]:
    is_metric = name in HEADINGS and name != "n"
    is_integral = all(value.is_integer() for value in column.dropna() if isinstance(value, float))
    decimals = 0 if is_integral and not is_metric else 2
    return [_format_cell(value, name, decimals) for value in column]


def _format_cell(value: Any, column_name: str, decimals: int) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if not isinstance(value, float):
        return " ".join(format_text(value).split())
    if column_name in ("p", "p_value") or column_name.endswith(("_p", "_p_holm")):
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    if column_name.endswith("_published"):
        return f"{value:g}"
    if column_name not in HEADINGS and 0 < abs(value) < 0.1:
        return f"{value:z.2g}"
    if abs(value) >= 1000:
        decimals = 0
    return f"{value:z,.{decimals}f}"


def find_numeric_columns(cells: pd.DataFrame) -> list[bool]:
    """Return, for each formatted column, whether it holds numbers and is right-aligned."""
    return [all(map(_NUMERIC_CELL_PATTERN.fullmatch, column)) for _, column in cells.items()]


def build_table_context(cells: pd.DataFrame) -> dict[str, Any]:
    """Return the variables `cells` (headings first) and `numeric` of the template table.html."""
    return {"cells": [list(cells), *cells.to_numpy().tolist()], "numeric": find_numeric_columns(cells)}


def format_markdown_table(cells: pd.DataFrame, caption: str, note: str) -> str:
    rows = [" | ".join(map(escape_markdown, row)) for row in [cells.columns, *cells.to_numpy()]]
    alignments = ["--:" if is_numeric else ":--" for is_numeric in find_numeric_columns(cells)]
    rows.insert(1, " | ".join(alignments))
    table = "\n".join(f"| {row} |" for row in rows)
    return f"{escape_markdown(caption)}\n\n{table}\n\n{escape_markdown(note)}\n"


def format_csv(frame: pd.DataFrame, float_format: str | None = None) -> str:
    """Return `frame` as CSV in which no cell is a spreadsheet formula. By default no float is rounded."""
    text_columns = frame.select_dtypes(exclude="number")
    frame = frame.assign(**{name: _escape_csv_column(column) for name, column in text_columns.items()})
    frame = frame.rename(columns=_escape_csv_cell)
    return frame.to_csv(index=False, float_format=float_format or _format_float, lineterminator="\n")


def _format_float(value: float) -> str:
    """Return the shortest exact form. Integers become floats in a pandas column that has missing values."""
    return str(value).removesuffix(".0")


def _escape_csv_column(column: pd.Series) -> pd.Series:
    # Series.map would infer a dtype, and round large integers to floats.
    return pd.Series(map(_escape_csv_cell, column), index=column.index, dtype=object)


def _escape_csv_cell(value: Any) -> Any:
    return escape_formula(format_text(value)) if isinstance(value, str | list | tuple) else value
