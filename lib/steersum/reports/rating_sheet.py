"""The blind rating sheet, and the key that maps its positions to systems."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from string import ascii_uppercase

import numpy as np
import pandas as pd

from steersum.metrics.inference import RESAMPLING_SEED
from steersum.reports.pages import render_template
from steersum.utils.hashing import compute_hash
from steersum.utils.output_files import write_output

CRITERIA = (
    "coverage",
    "coherence",
    "fluency",
    "conciseness",
    "relevance",
    "factuality",
    "informativeness",
    "other",
)


def write_sheet(
    rows: pd.DataFrame,
    abstracts: Mapping[str, str],
    sheet_path: str | os.PathLike[str],
    key_directory: str | os.PathLike[str],
    seed: int = RESAMPLING_SEED,
) -> Path:
    """Write the sheet for `rows` (id, system, summary) and its key, and return the path of the key.

    A document that lacks a summary by any system is omitted. The key is named by a hash of the sheet's
    content, so a later sheet never replaces the key of one that evaluators still have.
    """
    if rows.duplicated(["id", "system"]).any():
        raise ValueError("A system has several summaries of one document. Give each variant its own name.")
    summaries = rows.pivot(index="id", columns="system", values="summary")
    summaries = summaries.replace(r"^\s*$", None, regex=True).dropna()
    if summaries.empty or not 2 <= len(summaries.columns) <= len(ascii_uppercase):
        raise ValueError("A rating sheet needs a document with summaries by each of 2 to 26 systems.")

    rng = np.random.default_rng(seed)
    key, tasks = [], []
    for doc_id in rng.permutation(summaries.index).tolist():
        systems = rng.permutation(summaries.columns).tolist()
        # Whitespace is normalised because line breaks could identify a system.
        texts = [" ".join(summaries.at[doc_id, system].split()) for system in systems]
        key.append({"id": doc_id, "systems": systems})
        tasks.append({"abstract": abstracts[doc_id], "summaries": texts})

    sheet_id = compute_hash(key, tasks)[:16]
    key_path = Path(key_directory) / f"{sheet_id}.json"
    key_path.parent.mkdir(parents=True, exist_ok=True)
    write_output(key_path, [json.dumps(key)])
    page = render_template(
        "rating.html", title="Rate the summaries", sheet_id=sheet_id, tasks=tasks, criteria=CRITERIA
    )
    write_output(Path(sheet_path), [page])
    return key_path
