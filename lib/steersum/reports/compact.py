"""The compact form of a table, for a paper: its content, independent of the layout."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from steersum.reports import tables
from steersum.reports.compact_cells import (
    DIRECTIONS,
    SIGNIFICANCE_MARKS,
    Cell,
    CellFormatter,
    CompactOptions,
    is_numeric_column,
)
from steersum.utils.validation import format_unknown_name_error

SOURCE_COLUMN = "values_from"  # "published" in the rows that come from a paper
# Rows that differ in one of these columns do not compete for the best value.
_GROUP_COLUMNS = ("corpus", "data", "split", "question", "job", "case", "size")
_DERIVED_SUFFIXES = ("_low", "_high", "_n", "_p", "_p_holm", "_published")


class Section(NamedTuple):
    """Rows below one horizontal rule."""

    title: str
    rows: list[list[Cell]]


@dataclass(frozen=True)
class CompactTable:
    headings: list[str]
    is_numeric: list[bool]
    label_count: int  # leading columns that identify a row
    sections: list[Section]
    note: str


def append_published_rows(frame: pd.DataFrame, published: pd.DataFrame) -> pd.DataFrame:
    """Return `frame` followed by the rows of `published` that have a value in one of its columns."""
    published = published.filter(frame.columns)
    value_columns = published.columns.difference(_find_label_columns(frame))
    published = published.dropna(subset=value_columns, how="all")
    if published.empty or value_columns.empty:
        return frame
    parts = [frame.assign(**{SOURCE_COLUMN: "this run"}), published.assign(**{SOURCE_COLUMN: "published"})]
    return pd.concat(parts, ignore_index=True)[[SOURCE_COLUMN, *frame.columns]]


def build_compact_table(
    frame: pd.DataFrame, options: CompactOptions, models: Mapping[str, str]
) -> CompactTable:
    """Select and format the cells of `frame`. `models` has the model of each method that used one."""
    labels, values = _select_columns(frame, options)
    own_rows, published_rows = _split_published_rows(frame, labels, values)
    if options.tests is not None:
        own_rows = _join_p_values(own_rows, options.tests, labels)
    counts = _select_count_columns(own_rows, [*labels, *values])
    formatter = CellFormatter(frame, options, models, labels, [*values, *counts])

    default_groups = [name for name in labels if name in _GROUP_COLUMNS]
    group_columns = default_groups if options.group_by is None else _check_columns(frame, options.group_by)
    groups = (
        own_rows.groupby(group_columns, sort=False, dropna=False) if group_columns else [(None, own_rows)]
    )
    sections = [Section("", formatter.format_own_rows(group)) for _, group in groups]
    if all(len(section.rows) == 1 for section in sections):
        sections = [Section("", [*section.rows for section in sections])]
    if not published_rows.empty:
        sections.append(Section("Published", formatter.format_published_rows(published_rows)))

    columns = [*formatter.label_columns, *values, *counts]
    return CompactTable(
        headings=[options.names.get(name, tables.format_heading(name)) for name in columns],
        is_numeric=[is_numeric_column(frame[name]) for name in columns],
        label_count=len(formatter.label_columns),
        sections=sections,
        note=_build_note(own_rows, columns, sections),
    )


def _check_columns(frame: pd.DataFrame, names: str | Sequence[str]) -> list[str]:
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        if name not in frame:
            raise ValueError(format_unknown_name_error("column", name, frame.columns))
    return names


def _find_label_columns(frame: pd.DataFrame) -> list[str]:
    """Return the leading columns that are text or tell our rows apart, up to `n` or a metric."""
    if SOURCE_COLUMN in frame:
        frame = frame[frame[SOURCE_COLUMN] != "published"].drop(columns=SOURCE_COLUMN)
    non_labels = {"n", *tables.find_metric_columns(frame), *DIRECTIONS}
    labels: list[str] = []
    for name in frame.columns:
        is_identified = bool(labels) and not frame[labels].astype(str).duplicated().any()
        if name in non_labels or (is_identified and is_numeric_column(frame[name])):
            break
        labels.append(name)
    return labels


def _select_columns(frame: pd.DataFrame, options: CompactOptions) -> tuple[list[str], list[str]]:
    """Return the label columns and the value columns."""
    values = _check_columns(frame, options.columns or [])
    if options.row_labels is None:
        labels = [name for name in _find_label_columns(frame) if name not in values]
    else:
        labels = _check_columns(frame, options.row_labels)
    derived_columns = {name + suffix for name in frame.columns for suffix in _DERIVED_SUFFIXES}
    omitted_columns = {*labels, *derived_columns, "n", *tables.COUNT_HEADINGS, SOURCE_COLUMN}
    return labels, values or [name for name in frame.columns if name not in omitted_columns]


def _select_count_columns(rows: pd.DataFrame, shown_columns: list[str]) -> list[str]:
    """Return `n` if it varies, and the counts of truncated, failed and unmet rows that are not all 0."""
    counts = ["n"] if "n" in rows and rows["n"].nunique() > 1 else []
    counts += [name for name in tables.COUNT_HEADINGS if name in rows and rows[name].fillna(0).any()]
    return [name for name in counts if name not in shown_columns]


def _split_published_rows(
    frame: pd.DataFrame, labels: list[str], values: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return our rows and the published rows, which come from `SOURCE_COLUMN` or `m_published` columns."""
    if SOURCE_COLUMN in frame:
        is_published = frame[SOURCE_COLUMN] == "published"
        own_rows, published_rows = frame[~is_published], frame.loc[is_published, [*labels, *values]]
    else:
        own_rows = frame.dropna(subset=frame.columns.intersection(["n", *values]), how="all")
        published_values = frame.reindex(columns=[f"{name}_published" for name in values])
        published_rows = frame[labels].join(published_values.set_axis(values, axis="columns"))
    published_rows = published_rows.drop(columns="model", errors="ignore")
    published_rows = published_rows.dropna(subset=published_rows.columns.intersection(values), how="all")
    return own_rows, published_rows[~published_rows.astype(str).duplicated()]


def _join_p_values(rows: pd.DataFrame, tests: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    if tests.empty:
        return rows
    keys = [name for name in labels if name in tests]
    if not keys or tests.duplicated(keys).any():
        raise ValueError(f"`tests` must have at most one row for each value of the row labels {labels}.")
    p_columns = [name for name in tests.columns if name.endswith(("_p", "_p_holm"))]
    return rows.drop(columns=p_columns, errors="ignore").merge(tests[[*keys, *p_columns]], "left", keys)


def _build_note(rows: pd.DataFrame, columns: list[str], sections: list[Section]) -> str:
    cells = [*row for section in sections for row in section.rows]
    sentences = []
    if "n" in rows and "n" not in columns and rows["n"].notna().any():
        sentences.append(f"n = {rows['n'].max():,.0f}.")
    if any(cell.is_best for cell in cells):
        sentences.append("Bold: best.")
    if any("*" in cell.suffix for cell in cells):
        is_corrected = any(f"{name}_p_holm" in rows for name in columns)
        levels = ", ".join(f"{mark} p < {level}" for level, mark in reversed(SIGNIFICANCE_MARKS.items()))
        sentences.append(f"{levels} (Holm-corrected)." if is_corrected else f"{levels}.")
    if any("(" in cell.suffix for cell in cells):
        sentences.append("Parentheses: n for that mean.")
    return " ".join(sentences)
