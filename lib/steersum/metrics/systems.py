"""Inferring which columns of a table of summaries identify the system that wrote each row."""

from collections.abc import Sequence

import pandas as pd

from steersum.metrics.scoring import METRICS, OPTIONAL_METRIC_NAMES

NAME_COLUMNS = ("system", "method", "model")
# Columns that describe a document or a method's output, and so cannot identify a system.
OUTPUT_COLUMNS = (
    *("summary", "title", "date", "assignee", "class", "first_claim", "field", "problem", "solution"),
    *("benefit", "read", "ended", "error", "warnings", "unmet_constraints", "missing_keywords", "spans"),
    *("passages", "copied_sentences", "prompt_tokens", "new_tokens", "selection_read", "parts"),
)


def list_builtin_score_columns() -> list[str]:
    return [*METRICS, *OPTIONAL_METRIC_NAMES, "absent_numbers"]


def get_label_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the id and the columns that may distinguish a document's rows, as strings."""
    labels = rows.drop(columns=[*OUTPUT_COLUMNS, *list_builtin_score_columns()], errors="ignore")
    return labels.astype(object).where(labels.notna(), "").map(str)


def find_system_columns(rows: pd.DataFrame, within: Sequence[str] = ()) -> list[str]:
    """Return few columns that, with those of `within`, leave one row per document and seed in each group.

    The varying `NAME_COLUMNS` are always included. Any other column must distinguish rows of one document,
    and must leave half of the documents in an average group, which a row number or a timestamp does not.
    """
    labels = get_label_table(rows)
    unit_columns = [column for column in ("id", "seed") if column in labels]

    def count_groups(*columns: str) -> int:
        group_columns = [*within, *columns]
        return len(labels.drop_duplicates(group_columns)) if group_columns else 1

    selected: list[str] = []
    for column in NAME_COLUMNS:
        if column in labels and count_groups(*selected, column) > count_groups(*selected):
            selected.append(column)
    max_group_count = 2 * len(labels) / labels["id"].nunique()
    while (distinct_count := count_groups(*unit_columns, *selected)) < len(labels):
        candidates = {
            column: (count_groups(*unit_columns, *selected, column), -group_count)
            for column in labels.columns.drop([*within, *unit_columns, *selected])
            if (group_count := count_groups(*selected, column)) <= max_group_count
        }
        best_column = max(candidates, key=candidates.__getitem__, default=None)
        if best_column is None or candidates[best_column][0] == distinct_count:
            break
        selected.append(best_column)
    return selected
