"""Reading the summaries that another system wrote, and matching them to documents."""

import io
import os
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from steersum.documents.columns import COLUMN_ALIASES, normalize_column_name
from steersum.documents.document import Document
from steersum.documents.files import open_as_text, read_bytes_limited
from steersum.documents.ids import DocumentIndex, format_ids, match_ids
from steersum.documents.readers import TABLE_READERS, get_suffix
from steersum.documents.readers.tables import read_table
from steersum.metrics.systems import get_label_table

_SUMMARY_COLUMN_PATTERN = re.compile(
    r"summary|(?:prediction|pred|hypothesis|output)s?|(?:generated|predicted|model|system)_?(?:summary|text)"
)
_HEADER_PATTERN = re.compile(r"\W*id\W*[\t,;].*\bsummary\b", re.IGNORECASE)


def read_predictions(
    path: str | os.PathLike[str],
    docs: Sequence[Document],
    summary_column: str | None = None,
    drop_unknown_ids: bool = False,
) -> pd.DataFrame:
    """Return the rows of `path` with the columns id, as `docs` spell it, and summary.

    A text file, or a table of one column, has one summary per document, in order. Rows of one document must
    differ in a column such as system or seed. A row without a document is an error unless `drop_unknown_ids`.
    """
    path = Path(path).expanduser()
    is_table = get_suffix(path.name) in (*TABLE_READERS, ".zip")
    rows = read_table(path) if is_table else pd.DataFrame({"summary": _read_lines(path, len(docs))})
    summary_column = _find_summary_column(rows, path, summary_column)
    if summary_column != "summary":
        rows = rows.rename(columns={"summary": "summary_input", summary_column: "summary"})
    index = DocumentIndex(docs)
    if len(rows.columns) == 1:
        rows = _align_summaries(rows["summary"].tolist(), docs, path)
    elif "id" not in rows:
        rows.insert(0, "id", rows[_find_id_column(rows, index, path)])
    if rows["id"].isna().any():
        raise ValueError(f"{path}: row {rows['id'].isna().argmax() + 1} below the header has no id.")
    if drop_unknown_ids:
        is_known = [index.find_document(row_id) is not None for row_id in rows["id"]]
        if any(is_known):  # Otherwise the file is for other data, which `match_ids` reports.
            rows = rows[is_known].reset_index(drop=True)
    rows["id"] = [doc.id for doc in match_ids(rows["id"].tolist(), docs)]
    is_duplicate = get_label_table(rows).duplicated()
    if is_duplicate.any():
        raise ValueError(
            f"{path} has several rows for the id {format_ids(rows['id'][is_duplicate])}. Remove the extra"
            " rows, or add a column such as system or seed that distinguishes them."
        )
    return rows


def add_missing_rows(
    rows: pd.DataFrame, docs: Sequence[Document], system_columns: Sequence[str] = ()
) -> pd.DataFrame:
    """Return `rows` followed by a failed row for each system and document that has none."""
    missing_rows = []
    groups = rows.groupby(list(system_columns), sort=False, dropna=False) if system_columns else [((), rows)]
    for key, group in groups:
        predicted_ids = set(group["id"])
        labels = dict(zip(system_columns, key, strict=True))
        missing_rows += [
            labels | {"id": doc.id, "ended": "failed", "error": "The file has no row for this document."}
            for doc in docs
            if doc.id not in predicted_ids
        ]
    return pd.concat([rows, pd.DataFrame(missing_rows)], ignore_index=True) if missing_rows else rows


def _read_lines(path: Path, document_count: int) -> list[str]:
    """Return one summary per line. A blank line is an empty summary, unless it is surplus."""
    with path.open("rb") as file:
        contents = io.BytesIO(read_bytes_limited(file))
    try:
        lines = [line.strip() for line in open_as_text(contents)]
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if lines and (_HEADER_PATTERN.match(lines[0]) or lines[0].startswith('{"')):
        raise ValueError(f"{path} contains a table. Give it the suffix .csv, .tsv or .jsonl.")
    while len(lines) > document_count and not lines[-1]:
        lines.pop()
    # Some programs write a blank line between summaries.
    if len(lines) == 2 * document_count - 1 and not any(lines[1::2]):
        return lines[::2]
    return lines


def _find_summary_column(rows: pd.DataFrame, path: Path, requested_name: str | None) -> str:
    names = {column: normalize_column_name(column) for column in rows}
    if requested_name:
        candidates = [
            column for column, name in names.items() if name == normalize_column_name(requested_name)
        ]
    else:
        candidates = [column for column, name in names.items() if _SUMMARY_COLUMN_PATTERN.fullmatch(name)]
    if len(candidates) > 1:
        raise ValueError(
            f"{path} has several columns that may contain the predictions: {', '.join(candidates)}."
            " Choose one with --summary-column."
        )
    if not candidates:
        raise ValueError(
            f"{path} has no column {requested_name or 'summary'!r}, only: {', '.join(names)}. Name the column"
            " of predictions with --summary-column."
        )
    return candidates[0]


def _align_summaries(summaries: list[str], docs: Sequence[Document], path: Path) -> pd.DataFrame:
    if len(summaries) != len(docs):
        raise ValueError(
            f"{path} has {len(summaries):,} summaries and no ids, so they cannot be matched in order to"
            f" {len(docs):,} documents. Use a table with the columns id and summary."
        )
    return pd.DataFrame({"id": [doc.id for doc in docs], "summary": summaries}, dtype=object)


def _find_id_column(rows: pd.DataFrame, index: DocumentIndex, path: Path) -> str:
    """Return the first column with a name such as pmid or doc_id that contains the id of a document."""
    id_aliases = COLUMN_ALIASES["id"].split()
    for column in rows:
        if normalize_column_name(column) in id_aliases and any(map(index.find_document, rows[column])):
            return column
    raise ValueError(f"{path} has no column of document ids, only: {', '.join(rows)}. Name it id.")
