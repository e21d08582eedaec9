"""Export of rows in the format that the output file's suffix selects."""

import json
import math
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from steersum.documents.document import Document
from steersum.documents.readers import read_file
from steersum.reports import tables
from steersum.reports.escaping import escape_markdown, replace_surrogates
from steersum.reports.workbook import build_workbook
from steersum.utils.output_files import write_output
lazy from steersum.reports.pages import render_template

METADATA_COLUMNS = ("abstract", "date", "filing_date", "priority_date", "assignee", "class", "first_claim")
GENERATOR_COMMENT = "<!-- Written by steersum. -->"
_SUMMARY_COLUMNS = {"id", "summary", "method", "read", "ended"}


def get_metadata_columns(doc: Document) -> dict[str, str]:
    """Return those of `METADATA_COLUMNS` that `doc.meta` has, as text."""
    return {name: tables.format_text(doc.meta[name]) for name in METADATA_COLUMNS if doc.meta.get(name)}


def check_output_path(path: Path) -> None:
    """Raise if rows cannot be written to `path`. Call it before any work starts."""
    if path.suffix.lower() not in FORMATS:
        raise ValueError(f"{path}: The suffix chooses the format. Use one of {', '.join(FORMATS)}.")
    if path.is_dir():
        raise ValueError(f"{path} is a directory, but the output must be a file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise PermissionError(f"No permission to write {path}.")


def write_rows(path: Path, frames: Iterable[pd.DataFrame], failures: Sequence[tuple[str, str]] = ()) -> None:
    """Write the rows of `frames` to `path`. JSON lines are streamed; other formats hold all rows in memory.

    `failures` has (file, cause) pairs for a workbook's second sheet, and may grow while `frames` is consumed.
    """
    suffix = path.suffix.lower()
    if suffix == ".jsonl":
        write_output(path, map(format_json_lines, frames))
        return
    frame = pd.concat(frames, ignore_index=True)
    content = _format_workbook(frame, failures) if suffix == ".xlsx" else FORMATS[suffix](frame)
    write_output(path, [content])


def is_summaries_file(path: Path) -> bool:
    """Return whether `path` is an output of `steersum summarize`, and therefore not an input document."""
    if path.suffix.lower() not in FORMATS or not (path.is_file() and os.access(path, os.R_OK)):
        return False
    if path.suffix.lower() in (".md", ".html"):
        with path.open(errors="replace") as file:
            return GENERATOR_COMMENT in file.read(200)
    _, first_row = next(read_file(path, {}, as_rows=True))
    return isinstance(first_row, dict) and first_row.keys() >= _SUMMARY_COLUMNS and "text" not in first_row


def to_records(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    """Return each row as a dict, with None for missing values."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def format_json_lines(frame: pd.DataFrame) -> str:
    return "".join(json.dumps(to_json_value(row), default=str) + "\n" for row in to_records(frame))


def to_json_value(value: Any) -> Any:
    """Return `value` as strict JSON allows it: None for infinity and NaN, and no lone surrogates."""
    match value:
        case str():
            return replace_surrogates(value)
        case float():
            return value if math.isfinite(value) else None
        case dict():
            return {key: to_json_value(item) for key, item in value.items()}
        case list() | tuple():
            return [to_json_value(item) for item in value]
        case np.ndarray() | np.generic():
            return to_json_value(value.tolist())
    return value


def _format_csv(frame: pd.DataFrame) -> str:
    return "\ufeff" + tables.format_csv(frame)  # Excel needs the byte order mark to read UTF-8.


def _format_workbook(frame: pd.DataFrame, failures: Sequence[tuple[str, str]] = ()) -> bytes:
    sheets = {"steersum": frame}
    if failures:
        sheets["Failures"] = pd.DataFrame(failures, columns=["file", "cause"], dtype=object)
    return build_workbook(sheets)


def _format_markdown(frame: pd.DataFrame) -> str:
    """Return a section for each row, with its summary or text as paragraphs and other columns as a list."""
    blocks = [GENERATOR_COMMENT]
    for row in to_records(frame):
        title = row.pop("title", None) or row["id"]
        blocks.append(f"## {escape_markdown(str(title))}")
        for column in ("summary", "text"):
            lines = (row.pop(column, None) or "").splitlines()
            blocks += [escape_markdown(line) for line in lines if line.strip()]
        items = [
            _format_list_item(name, value) for name, value in row.items() if value not in (None, (), [], "")
        ]
        blocks.append("\n".join(items))
    return "\n\n".join(blocks) + "\n"


def _format_list_item(column: str, value: Any) -> str:
    text = tables.format_text(round(value, 2) if isinstance(value, float) else value)
    return "- " + escape_markdown(f"{tables.format_heading(column)}: {text}")


def _format_html(frame: pd.DataFrame) -> str:
    item = {"kind": "rows", "caption": tables.describe_rows(frame), "note": ""} | tables.build_table_context(
        tables.format_table(frame)
    )
    return render_template("rows.html", title="steersum", item=item)


FORMATS: dict[str, Callable[[pd.DataFrame], str | bytes]] = {
    ".jsonl": format_json_lines,
    ".csv": _format_csv,
    ".xlsx": _format_workbook,
    ".html": _format_html,
    ".md": _format_markdown,
}
