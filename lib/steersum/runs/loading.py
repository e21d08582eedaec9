"""`load_run`: the per-document rows of finished runs, read without loading a model."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from steersum.metrics.systems import NAME_COLUMNS
from steersum.runs.output_directory import read_manifest
lazy from steersum.documents.readers.tables import read_table

type RunPath = str | os.PathLike[str]

ORIGIN_COLUMNS = ["run", "notebook", "table"]
SCORES_SUFFIX = ".scores.csv"
_TEXT_COLUMNS = ("id", "title", "summary", "keywords", "revision")  # even if they contain only digits


def load_run(path: RunPath | Iterable[RunPath]) -> pd.DataFrame:
    """Return the per-document rows of one run or several, with a column for each of their settings.

    `path` is a run's output directory, one notebook's output directory, a directory that `steersum reference`
    wrote, or a file of scores. The columns run, notebook and table give the origin of each row.
    """
    items = [path] if isinstance(path, str | os.PathLike) else path
    paths = list(dict.fromkeys(Path(item).expanduser().resolve() for item in items))
    if not paths:
        raise ValueError("load_run needs at least one path.")
    frames = [_load_rows(item) for item in paths]
    for frame, name in zip(frames, _make_run_names(paths), strict=True):
        # The reference outputs keep the names of their runs, unless they are one of several arguments.
        if len(paths) > 1 or "run" not in frame:
            frame["run"] = name
    rows = pd.concat(frames, ignore_index=True)
    rows = rows.reindex(columns=list(dict.fromkeys([*ORIGIN_COLUMNS, *rows.columns])))
    if "keywords" in rows:  # Tuples, as `summarize` returns them, can be grouped.
        rows["keywords"] = [tuple(value) if isinstance(value, list) else value for value in rows["keywords"]]
    return rows


def _make_run_names(paths: list[Path]) -> list[str]:
    """Return the shortest trailing parts of `paths` that are distinct."""
    depth = 1
    while len({path.parts[-depth:] for path in paths}) < len(paths):
        depth += 1
    return [Path(*path.parts[-depth:]).as_posix() for path in paths]


def _load_rows(path: Path) -> pd.DataFrame:
    if not path.exists():
        raise FileNotFoundError(f"The run {path} does not exist.")
    if path.is_file():
        frames = [_read_scores_file(path)]
    elif manifest := read_manifest(path):
        notebook_directories = (path / notebook["name"] for notebook in manifest["notebooks"])
        frames = [*load_notebook_rows(directory).values() for directory in notebook_directories]
    elif (path / "report.json").is_file():
        frames = list(load_notebook_rows(path).values())
    else:
        frames = [_read_scores_file(file) for file in sorted(path.rglob(f"*{SCORES_SUFFIX}"))]
    if not frames:
        raise ValueError(
            f"{path} has no per-document rows. Pass the output directory of a run whose notebooks call"
            " `report.rows`, or a directory that `steersum reference` wrote."
        )
    return pd.concat(frames, ignore_index=True)


def _read_scores_file(path: Path) -> pd.DataFrame:
    rows = read_table(path)
    if "id" not in rows:
        raise ValueError(f"{path} has no column 'id', so it has no per-document rows.")
    for column in rows.columns.difference([*ORIGIN_COLUMNS, *NAME_COLUMNS, *_TEXT_COLUMNS]):
        with suppress(ValueError, TypeError):
            rows[column] = pd.to_numeric(rows[column])
    return rows


def read_report(notebook_directory: Path) -> dict[str, Any]:
    """Return a notebook's report.json. A skipped notebook has none, and so no items."""
    path = notebook_directory / "report.json"
    return json.loads(path.read_bytes()) if path.is_file() else {"settings": [], "items": []}


def load_notebook_rows(notebook_directory: Path) -> dict[str, pd.DataFrame]:
    """Return the frames that one notebook passed to `Report.rows`, by name, with their settings."""
    report = read_report(notebook_directory)
    frames = {}
    for file_name in (*item["files"] for item in report["items"]):
        path = notebook_directory / file_name
        if path.suffix != ".jsonl":
            continue
        records = _read_json_lines(path)
        if records and all("id" in record for record in records):
            rows = pd.DataFrame([_add_settings(record, report["settings"]) for record in records])
            frames[path.stem] = rows.assign(notebook=notebook_directory.name, table=path.stem)
    return frames


def _read_json_lines(path: Path) -> list[dict[str, Any]]:
    try:
        return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    except ValueError as error:
        raise ValueError(f"{path} is not valid JSON lines: {error}") from None


def _add_settings(row: dict[str, Any], recorded_settings: list[dict[str, Any]]) -> dict[str, Any]:
    """Return `row` with each setting on which all of the `summarize` calls that could have made it agree."""
    candidates = [
        _select_revision(settings, row.get("model"))
        for settings in recorded_settings
        if _is_compatible(row, settings)
    ]
    for name, value in (candidates[0] if candidates else {}).items():
        is_unambiguous = not isinstance(value, list) and all(other.get(name) == value for other in candidates)
        if is_unambiguous and row.get(name) is None:
            row = row | {name: value}
    return row


def _is_compatible(row: dict[str, Any], settings: dict[str, Any]) -> bool:
    """Return whether a call with `settings`, in which a list is a sweep, could have returned `row`."""
    if row.get("method") != settings.get("method"):
        return False
    for name in settings.keys() & {"model", "seed", "temperature"}:
        values = settings[name] if isinstance(settings[name], list) else [settings[name]]
        if row.get(name) is not None and row[name] not in values:
            return False
    return True


def _select_revision(settings: dict[str, Any], model: str | None) -> dict[str, Any]:
    """Return the `settings` of a sweep over models with only the revision of `model`."""
    models, revisions = settings.get("model"), settings.get("revision")
    if isinstance(models, list) and isinstance(revisions, list) and len(models) == len(revisions):
        return settings | {"revision": dict(zip(models, revisions, strict=True)).get(model)}
    return settings
