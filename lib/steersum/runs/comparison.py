"""Paired comparisons between the runs or systems in the result of `load_run`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from steersum.metrics.intervals import add_holm_p_values, aggregate_documents, compare_documents
from steersum.metrics.scoring import Metrics, get_column_name, list_metrics
from steersum.metrics.systems import (
    NAME_COLUMNS,
    OUTPUT_COLUMNS,
    find_system_columns,
    list_builtin_score_columns,
)
from steersum.prompts import Intent
from steersum.runs.loading import ORIGIN_COLUMNS
from steersum.utils.validation import format_unknown_name_error

_NON_METRIC_COLUMNS = {*OUTPUT_COLUMNS, *Intent.model_fields, "seed", "temperature"}


@dataclass
class System:
    """The rows that have the same `labels`, which map column names to values."""

    labels: dict[str, str]
    rows: pd.DataFrame

    @property
    def name(self) -> str:
        return ", ".join(self.format_label(column) for column, value in self.labels.items() if value)

    def format_label(self, column: str) -> str:
        value = self.labels[column]
        return value if column in (*ORIGIN_COLUMNS, *NAME_COLUMNS) else f"{column}={value}"

    def has_labels(self, query: str) -> bool:
        """Return whether each comma-separated term of `query` is a label, as VALUE or COLUMN=VALUE."""
        terms = {*(value, f"{column}={value}") for column, value in self.labels.items()}
        return query in terms or query == self.name or terms >= {term.strip() for term in query.split(",")}


class Comparison:
    """Each system of `rows`, paired with a baseline system on the documents that both have.

    `by` names the columns that identify a system, which are inferred by default. `baseline` selects the
    baseline systems by label, such as "lead" or "guidance=1". The default is the first run, or the first
    system of a single run. A system is paired with the baseline that shares the most labels with it.
    """

    def __init__(
        self,
        rows: pd.DataFrame,
        metrics: Metrics = None,
        by: Sequence[str] | None = None,
        baseline: str | None = None,
    ) -> None:
        self.metrics = [get_column_name(metric) for metric in list_metrics(metrics)] if metrics else []
        for column in [*self.metrics, *(by or ())]:
            if column not in rows:
                raise ValueError(format_unknown_name_error("column", column, rows.columns))
        rows = rows.assign(**{column: "" for column in ORIGIN_COLUMNS if column not in rows})
        self.metrics = self.metrics or _find_metric_columns(rows, by or ())
        if not self.metrics:
            raise ValueError("The rows have no scores. Add them with `steersum score`.")
        rows = _drop_unscored(rows, self.metrics)
        tables = [_split_systems(table, by, self.metrics) for table in _split_tables(rows)]
        self.pairs = [*_pair_systems(systems, baseline) for systems in tables]
        if not self.pairs:
            names = "; ".join(dict.fromkeys(system.name for systems in tables for system in systems))
            selection = f" of which one matches baseline={baseline!r}" if baseline else ""
            raise ValueError(
                f"A comparison needs two systems with documents in common{selection}. The systems are:"
                f" {names or 'only one'}."
            )

    def compute_differences(self) -> pd.DataFrame:
        """Return one row per pair, with the columns of `paired_tests` for system minus baseline."""
        records = []
        for system, baseline in self.pairs:
            documents, baseline_documents = self._aggregate_pair(system, baseline)
            differences = compare_documents(documents, baseline_documents, self.metrics)
            records.append(self._label_pair(system, baseline) | differences)
        table = add_holm_p_values(pd.DataFrame(records), self.metrics)
        unused_metrics = [metric for metric in self.metrics if not table[f"{metric}_n"].any()]
        suffixes = ("", "_low", "_high", "_n", "_p", "_p_holm")
        return table.drop(columns=[metric + suffix for metric in unused_metrics for suffix in suffixes])

    def find_largest_differences(self, metric: str | None = None, count: int = 5) -> pd.DataFrame:
        """Return each pair's `count` documents with the largest absolute difference, with both summaries.

        `metric` defaults to the first of `metrics` that both systems have. With several seeds, the score is
        their mean and the summary is the first.
        """
        records = []
        for system, baseline in self.pairs:
            documents, baseline_documents = self._aggregate_pair(system, baseline)
            differences = (documents[self.metrics] - baseline_documents[self.metrics]).dropna(
                axis=1, how="all"
            )
            column = metric or next(iter(differences), None)
            if column not in differences:
                continue
            for doc_id in differences[column].dropna().abs().nlargest(count).index:
                scores = {
                    "id": doc_id,
                    "metric": column,
                    "difference": differences.loc[doc_id, column],
                    "baseline_summary": _get_summary(baseline, doc_id),
                    "system_summary": _get_summary(system, doc_id),
                }
                records.append(self._label_pair(system, baseline) | scores)
        return pd.DataFrame(records)

    def _aggregate_pair(self, system: System, baseline: System) -> tuple[pd.DataFrame, pd.DataFrame]:
        return aggregate_documents(system.rows, self.metrics), aggregate_documents(
            baseline.rows, self.metrics
        )

    def _label_pair(self, system: System, baseline: System) -> dict[str, Any]:
        labels = {"system": system.name, "baseline": baseline.name}
        table_names = {_get_table_name(other) for other, _ in self.pairs}
        return {"table": _get_table_name(system)} | labels if len(table_names) > 1 else labels


def _find_metric_columns(rows: pd.DataFrame, by: Sequence[str]) -> list[str]:
    """Return the built-in metrics, and the other float columns that vary between a system's documents."""
    builtin_columns = list_builtin_score_columns()
    float_columns = rows.select_dtypes("float").columns.difference([*_NON_METRIC_COLUMNS, *by], sort=False)
    varying_columns = set()
    for _, table in rows.groupby(ORIGIN_COLUMNS, sort=False, dropna=False):
        system_labels = _make_label_columns(table, ["run", *(by or find_system_columns(table))])
        value_counts = table[float_columns].groupby(system_labels).nunique().max()
        varying_columns.update(value_counts.index[value_counts > 1])
    scored_columns = [column for column in rows if column in builtin_columns and rows[column].count()]
    return scored_columns + [
        column for column in float_columns if column in varying_columns - {*builtin_columns}
    ]


def _drop_unscored(rows: pd.DataFrame, metrics: list[str]) -> pd.DataFrame:
    """Drop the tables that have no value of any of `metrics`."""
    has_score = rows[metrics].notna().any(axis=1)
    return rows[has_score.groupby([rows[column] for column in ORIGIN_COLUMNS], dropna=False).transform("any")]


def _split_tables(rows: pd.DataFrame) -> list[pd.DataFrame]:
    """Split `rows` by table. Several runs are compared on the tables that they share, or else as a whole."""
    tables = [table for _, table in rows.groupby(["notebook", "table"], sort=False, dropna=False)]
    if rows["run"].nunique() <= 1:
        return tables
    return [table for table in tables if table["run"].nunique() > 1] or [rows]


def _split_systems(rows: pd.DataFrame, by: Sequence[str] | None, metrics: list[str]) -> list[System]:
    origin_columns = [
        column
        for column in (*ORIGIN_COLUMNS, "corpus", "split")
        if column in rows and rows[column].nunique(dropna=False) > 1
    ]
    if by is None:
        by = find_system_columns(rows.drop(columns=metrics), within=origin_columns)
        if not {*by} & {*NAME_COLUMNS}:  # Name a run's system too, where that differs between runs.
            by = [*(name for name in NAME_COLUMNS if name in rows and rows[name].nunique() > 1), *by]
    columns = list(dict.fromkeys([*origin_columns, *by]))
    if not columns:
        return [System({}, rows)]
    groups = rows.groupby(_make_label_columns(rows, columns), sort=False)
    return [System(dict(zip(columns, key, strict=True)), group) for key, group in groups]


def _pair_systems(systems: list[System], baseline: str | None) -> Iterator[tuple[System, System]]:
    if baseline:
        baselines = [system for system in systems if system.has_labels(baseline)]
    elif first_run := systems[0].labels.get("run"):
        baselines = [system for system in systems if system.labels["run"] == first_run]
    else:
        baselines = _select_first_system(systems)
    baseline_labels = [system.labels for system in baselines]
    for system in systems:
        candidates = [other for other in baselines if other.rows["id"].isin(system.rows["id"]).any()]
        if candidates and system.labels not in baseline_labels:
            shared_counts = [len(system.labels.items() & other.labels.items()) for other in candidates]
            yield system, candidates[shared_counts.index(max(shared_counts))]


def _select_first_system(systems: list[System]) -> list[System]:
    """Return the first method or model under each of its conditions, or else its first condition.

    The human reference is skipped where possible, because it has no ROUGE scores.
    """
    generated_systems = [system for system in systems if not system.has_labels("system=reference")] or systems
    names = [[system.labels.get(column) for column in NAME_COLUMNS] for system in generated_systems]
    selected = [system for system, name in zip(generated_systems, names, strict=True) if name == names[0]]
    return selected if len(selected) < len(generated_systems) else selected[:1]


def _make_label_columns(rows: pd.DataFrame, columns: list[str]) -> list[pd.Series]:
    return [rows[column].astype(object).map(_format_value) for column in columns]


def _format_value(value: Any) -> str:
    if isinstance(value, list | tuple):
        return " ".join(map(str, value))
    if pd.isna(value):
        return ""
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _get_table_name(system: System) -> str:
    first_row = system.rows.iloc[0]
    return "/".join(filter(None, map(_format_value, first_row[["notebook", "table"]])))


def _get_summary(system: System, doc_id: str) -> str | None:
    """Return the first summary of `doc_id`. The reference outputs have none."""
    return system.rows[system.rows["id"].astype(str) == doc_id].iloc[0].get("summary")
