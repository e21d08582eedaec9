"""The DataFrame that `summarize` returns."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from steersum.documents.document import Document
from steersum.methods import Summary
from steersum.pipeline.constraints import find_unmet_constraints
from steersum.pipeline.grid import Grid
from steersum.pipeline.inputs import replace_surrogates
from steersum.prompts import Intent

RESULT_COLUMNS = ["summary", "read", "ended", "unmet_constraints", "warnings"]


def build_row(
    method_name: str, labels: Mapping[str, Any], doc: Document, intent: Intent, summary: Summary
) -> dict[str, Any]:
    """Return the row of one summary. `doc` is the caller's document, with its metadata."""
    row = {
        "id": doc.id,
        "method": method_name,
        **labels,
        **intent.model_dump(),
        "summary": None if summary.ended == "failed" else summary.text,
        "read": summary.read * _compute_extracted_fraction(doc),
        "ended": summary.ended,
        "unmet_constraints": find_unmet_constraints(summary, intent),
        "warnings": [*(doc.meta.get("warnings") or ()), *summary.extra.get("warnings", ())],
    }
    row |= {name: value for name, value in summary.extra.items() if name not in row}
    return {
        name: replace_surrogates(value) if isinstance(value, str) else value for name, value in row.items()
    }


def build_frame(grid: Grid, rows: list[dict[str, Any]]) -> pd.DataFrame:
    empty_columns = ["id", "method", *grid.variants[0].labels, *Intent.model_fields, *RESULT_COLUMNS]
    frame = pd.DataFrame(rows, columns=None if rows else empty_columns)
    frame = frame.astype({"sentences": "Int64", "words": "Int64", "grade": float})
    frame.attrs["settings"] = grid.describe_settings()
    return frame


def _compute_extracted_fraction(doc: Document) -> float:
    """Return the fraction of the file's prose that its reader put into `doc.text`."""
    unread_characters = int(doc.meta.get("unread_characters") or 0)
    return len(doc.text) / (len(doc.text) + unread_characters) if unread_characters > 0 else 1.0
