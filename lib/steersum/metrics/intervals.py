"""Tables of means and of paired differences, with the document as the unit of analysis."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from steersum.metrics.inference import (
    Interval,
    adjust_p_values,
    compute_p_value,
    estimate_mean_ci,
    estimate_proportion_ci,
)
from steersum.metrics.scoring import REFERENCE_METRIC_NAMES, Metrics, get_column_name, list_metrics
from steersum.utils.validation import format_unknown_name_error

COUNT_COLUMNS = ["cut", "failed", "unmet"]
_SYSTEM_COLUMNS = ["system", "method", "model", "prompt", "prompt_template", "guidance", "temperature"]
_PERCENTAGE_METRICS = {
    *REFERENCE_METRIC_NAMES,
    *("first_person", "keyword_recall", "novel_bigrams", "repeated_4grams", "coverage", "support", "read"),
}
_COUNT_METRICS = {"n_sentences", "n_words", "sentence_error", "density", "absent_numbers"}


def means(scores: pd.DataFrame, by: str | Sequence[str], metrics: Metrics) -> pd.DataFrame:
    """Return one row per group, in order of first appearance, with each metric's mean and 95% interval.

    Rows of a group with the same id, such as several seeds, are averaged first. `n` counts the group's
    documents and `m_n` those with a value of the metric `m`. `cut`, `failed` and `unmet` count the documents
    with a truncated row, a failed row and a row with unmet constraints.
    """
    group_columns, metric_columns = _resolve_columns(scores, by, metrics)
    upper_bounds = {metric: _find_upper_bound(metric, scores[metric]) for metric in metric_columns}
    table = []
    for key, group in _iter_groups(scores, group_columns):
        documents = aggregate_documents(group, metric_columns)
        row = dict(zip(group_columns, key, strict=True)) | _count_documents(documents)
        for metric in metric_columns:
            values = documents[metric].dropna().to_numpy()
            row |= _describe_mean(metric, values, _estimate_score_ci(metric, values, upper_bounds[metric]))
        table.append(row)
    return pd.DataFrame(table)


def paired_tests(
    scores: pd.DataFrame, by: str | Sequence[str], baseline: Any, metrics: Metrics
) -> pd.DataFrame:
    """Return the columns of `means` for each group's difference from `baseline` on the same documents.

    `m_p` is the two-sided p-value of a paired permutation test, and `m_p_holm` is corrected for all tests in
    the table. With several columns in `by`, `baseline` is a tuple.
    """
    group_columns, metric_columns = _resolve_columns(scores, by, metrics)
    _validate_columns(scores, ["id"])
    groups = {}
    for key, group in _iter_groups(scores, group_columns):
        _reject_mixed_systems(group, key, group_columns)
        groups[_normalize_key(key)] = aggregate_documents(group, metric_columns)
    baseline_key = _normalize_key(baseline if isinstance(baseline, tuple | list) else [baseline])
    if baseline_key not in groups:
        group_names = [", ".join(map(str, key)) for key in groups]
        raise ValueError(format_unknown_name_error("baseline", baseline, group_names))
    baseline_documents = groups.pop(baseline_key)
    table = [
        dict(zip(group_columns, key, strict=True))
        | compare_documents(documents, baseline_documents, metric_columns)
        for key, documents in groups.items()
    ]
    return add_holm_p_values(pd.DataFrame(table), metric_columns)


def aggregate_documents(rows: pd.DataFrame, metric_columns: list[str]) -> pd.DataFrame:
    """Return one row per id: the mean of each metric, and each of `COUNT_COLUMNS` as a flag."""
    endings = rows.get("ended", pd.Series(None, rows.index, dtype=object))
    unmet_constraints = rows.get("unmet_constraints", [None] * len(rows))
    flags = {
        "cut": endings.isin(["cut"]).to_numpy(),
        "failed": endings.isin(["failed"]).to_numpy(),
        "unmet": np.array([_has_entries(value) for value in unmet_constraints], dtype=bool),
    }
    values = {metric: rows[metric].to_numpy(float, na_value=np.nan) for metric in metric_columns}
    ids = rows["id"].astype(str).to_numpy() if "id" in rows else np.arange(len(rows))
    documents = pd.DataFrame(flags | values, index=ids)
    if documents.index.is_unique:
        return documents
    aggregations = dict.fromkeys(flags, "any") | dict.fromkeys(values, "mean")
    return documents.groupby(level=0, sort=False, dropna=False).agg(aggregations)


def compare_documents(
    documents: pd.DataFrame, baseline_documents: pd.DataFrame, metric_columns: list[str]
) -> dict[str, Any]:
    """Return one row of `paired_tests` from two results of `aggregate_documents`."""
    documents, baseline_documents = documents.align(baseline_documents, join="inner", axis="index")
    row = _count_documents(documents)
    for metric in metric_columns:
        differences = (documents[metric] - baseline_documents[metric]).dropna().to_numpy()
        row |= _describe_mean(metric, differences, estimate_mean_ci(differences))
        row |= {f"{metric}_p": compute_p_value(differences), f"{metric}_p_holm": math.nan}
    return row


def add_holm_p_values(table: pd.DataFrame, metric_columns: list[str]) -> pd.DataFrame:
    """Return `table` with the columns `m_p_holm` computed from all of its columns `m_p` as one family."""
    if table.empty:
        return table
    adjusted = adjust_p_values(table[[f"{metric}_p" for metric in metric_columns]].to_numpy(float))
    return table.assign(
        **{f"{metric}_p_holm": column for metric, column in zip(metric_columns, adjusted.T, strict=True)}
    )


def _resolve_columns(
    scores: pd.DataFrame, by: str | Sequence[str], metrics: Metrics
) -> tuple[list[str], list[str]]:
    group_columns = [by] if isinstance(by, str) else list(by)
    entries = [metrics] if isinstance(metrics, str) and metrics in scores else list_metrics(metrics)
    names = (
        entry if isinstance(entry, str) and entry in scores else get_column_name(entry) for entry in entries
    )
    metric_columns = list(dict.fromkeys(names))
    _validate_columns(scores, group_columns + metric_columns)
    return group_columns, metric_columns


def _validate_columns(scores: pd.DataFrame, columns: list[str]) -> None:
    for column in columns:
        if column not in scores.columns:
            raise ValueError(format_unknown_name_error("column", column, map(str, scores.columns)))


def _iter_groups(scores: pd.DataFrame, columns: list[str]) -> Iterator[tuple[tuple[Any, ...], pd.DataFrame]]:
    if columns:
        yield from scores.groupby(columns, sort=False, dropna=False, observed=True)
    else:
        yield (), scores


def _reject_mixed_systems(group: pd.DataFrame, key: tuple[Any, ...], by: list[str]) -> None:
    """Raise a ValueError if a paired test would average the rows of different systems for one document."""
    for column in group.columns.intersection(_SYSTEM_COLUMNS):
        if group.groupby("id")[column].nunique().gt(1).any():
            raise ValueError(
                f"The group {key!r} has several rows for one document, which differ in {column!r}. Add that"
                f" column to by={by!r}."
            )


def _normalize_key(key: Sequence[Any]) -> tuple[Any, ...]:
    """Replace each missing label with None, because NaN is not equal to itself."""
    return tuple(None if pd.api.types.is_scalar(label) and pd.isna(label) else label for label in key)


def _has_entries(value: Any) -> bool:
    """Return whether `value` is a non-empty list, or such a list as a CSV cell."""
    if isinstance(value, str):
        return bool(value.strip("[]() "))
    return pd.api.types.is_list_like(value) and len(value) > 0


def _count_documents(documents: pd.DataFrame) -> dict[str, Any]:
    return {"n": len(documents)} | {column: int(documents[column].sum()) for column in COUNT_COLUMNS}


def _describe_mean(metric: str, values: np.ndarray, interval: Interval) -> dict[str, float]:
    return {
        metric: values.mean() if len(values) else math.nan,
        f"{metric}_low": interval[0],
        f"{metric}_high": interval[1],
        f"{metric}_n": len(values),
    }


def _find_upper_bound(metric: str, column: pd.Series) -> float | None:
    """Return 100 for a percentage, the value of a success (1 or 100) for a binary `column`, or None."""
    if metric in _PERCENTAGE_METRICS:
        return 100.0
    nonzero_values = set(column.dropna().astype(float)) - {0}
    if metric not in _COUNT_METRICS and nonzero_values in ({1}, {100}):
        return nonzero_values.pop()
    return None


def _estimate_score_ci(metric: str, values: np.ndarray, upper_bound: float | None) -> Interval:
    """Return the interval of the mean of `values`, clipped to the range of `metric` where it is known."""
    if upper_bound and np.isin(values, [0, upper_bound]).all():
        low, high = estimate_proportion_ci(int(np.count_nonzero(values)), len(values))
        return upper_bound * low, upper_bound * high
    low, high = estimate_mean_ci(values)
    maximum = upper_bound or math.inf
    if (upper_bound or metric in _COUNT_METRICS) and ((values >= 0) & (values <= maximum)).all():
        low, high = np.clip([low, high], 0, maximum)
    return low, high
