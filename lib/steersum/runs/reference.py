"""Copying the results of a run that contain no document text, for publication."""

import json
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from steersum.metrics.systems import OUTPUT_COLUMNS
from steersum.reports.parameters import redact_paths
from steersum.reports.tables import format_csv
from steersum.runs.loading import ORIGIN_COLUMNS, SCORES_SUFFIX, load_notebook_rows, read_report
from steersum.runs.output_directory import format_manifest, is_edited_manifest, read_manifest
from steersum.utils.output_files import compute_file_hash, write_output

# A file goes to the directory that the first word of its name stands for, or else to that word.
_STUDY_DIRECTORIES = {
    "fc": "fonseca_cohen",
    "cl": "casola_lavelli",
    "patent": "extractive",
    "loss": "trained",
}
_LABEL_COLUMNS = {*ORIGIN_COLUMNS, "id", "system", "method", "model", "prompt_template", "ended"}
_MAX_LABEL_CHARACTERS = 80


def copy_reference(run_directory: Path, output_directory: Path) -> list[Path]:
    """Copy a run's tables, figures, per-document scores and manifest by study. Return the new paths."""
    manifest = read_manifest(run_directory)
    if manifest is None:
        raise ValueError(f"{run_directory} is not the output directory of a finished run.")
    results = {
        (notebook["name"], file_name): contents
        for notebook in manifest["notebooks"]
        for file_name, contents in _read_results(run_directory / notebook["name"], manifest["run"]).items()
    }
    name_counts = Counter(file_name for _, file_name in results)
    recorded_hashes = _find_unedited_files(output_directory)
    hashes = {}
    for (notebook_name, file_name), contents in results.items():
        first_word = file_name.partition(".")[0].partition("_")[0]
        unique_name = file_name if name_counts[file_name] == 1 else f"{notebook_name}_{file_name}"
        relative_path = f"{_STUDY_DIRECTORIES.get(first_word, first_word)}/{unique_name}"
        path = output_directory / relative_path
        path.parent.mkdir(parents=True, exist_ok=True)
        write_output(path, [contents], recorded_hashes.get(relative_path))
        hashes[relative_path] = compute_file_hash(path)

    manifest_path = output_directory / "manifests" / f"{manifest['run'].replace('/', '_')}.json"
    manifest_path.parent.mkdir(parents=True, exist_ok=True)
    public_manifest = redact_paths(manifest) | {"files": list(hashes), "hashes": hashes}
    is_unedited = manifest_path.is_file() and not is_edited_manifest(manifest_path)
    recorded_hash = compute_file_hash(manifest_path) if is_unedited else None
    write_output(manifest_path, [format_manifest(public_manifest)], recorded_hash)
    return [*(output_directory / relative_path for relative_path in hashes), manifest_path]


def _find_unedited_files(output_directory: Path) -> dict[str, str]:
    """Return the hash of each file that is as a manifest lists it. A fresh clone has no other record."""
    hashes = {}
    for manifest_path in output_directory.glob("manifests/*.json"):
        with suppress(ValueError):
            for relative_path, file_hash in json.loads(manifest_path.read_bytes()).get("hashes", {}).items():
                path = output_directory / relative_path
                if path.is_file() and compute_file_hash(path) == file_hash:
                    hashes[relative_path] = file_hash
    return hashes


def _read_results(notebook_directory: Path, run_name: str) -> dict[str, bytes]:
    """Return the contents of one notebook's tables, figures and text-free rows, by file name."""
    report = read_report(notebook_directory)
    file_names = [*item["files"] for item in report["items"] if item["kind"] in ("table", "figure")]
    results = {name: (notebook_directory / name).read_bytes() for name in file_names}
    setting_names = {*settings for settings in report["settings"]}
    for name, rows in load_notebook_rows(notebook_directory).items():
        scores = _remove_text(rows.assign(run=run_name), setting_names)
        results[name + SCORES_SUFFIX] = format_csv(scores).encode(errors="replace")
    return results


def _remove_text(rows: pd.DataFrame, setting_names: set[str]) -> pd.DataFrame:
    """Keep the numbers and labels of `rows`, and drop each column that could contain document text."""
    columns: dict[Any, Any] = {}
    for name, column in rows.dropna(axis="columns", how="all").items():
        if name == "unmet_constraints":  # "keywords: X" quotes a keyword, which may be from the document.
            columns[name] = column.map(_list_constraint_names, na_action="ignore")
        elif column.dropna().map(pd.api.types.is_number).all():
            columns[name] = column
        elif name in _LABEL_COLUMNS or name in setting_names or _is_label(column, rows["id"]):
            columns[name] = column.map(redact_paths)
    return pd.DataFrame(columns)


def _list_constraint_names(constraints: list[str]) -> list[str]:
    return list(dict.fromkeys(constraint.partition(":")[0] for constraint in constraints))


def _is_label(column: pd.Series, ids: pd.Series) -> bool:
    """Return whether each value of `column` is a short string that several documents share."""
    if column.name in (*OUTPUT_COLUMNS, "keywords"):
        return False
    if not all(isinstance(value, str) and len(value) <= _MAX_LABEL_CHARACTERS for value in column.dropna()):
        return False
    return bool(ids.groupby(column).nunique().gt(1).all())
