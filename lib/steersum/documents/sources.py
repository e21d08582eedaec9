"""Resolve a source: a packaged sample, files, one split of a directory, or a data set on the hub."""

import os
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePath

lazy import datasets

from steersum.documents.files import EmptyDocumentError, Row
from steersum.documents.readers import get_suffix, is_ignored_path, read_file
from steersum.documents.splits import (
    COLLECTION_SUFFIXES,
    SPLIT_ALIASES,
    contains_splits,
    detect_splits,
    get_row_split,
    normalize_split_name,
    select_split,
    select_split_paths,
)

SAMPLES_DIRECTORY = Path(__file__).parent.parent / "samples"
# The papers' data sets, with the arguments that `datasets.load_dataset` needs for each.
HUB_DATASETS = {
    "ccdv/arxiv-summarization": {"name": "document"},
    "ccdv/pubmed-summarization": {"name": "document"},
    "tomasg25/scientific_lay_summarisation": {"data_dir": "elife", "revision": "refs/convert/parquet"},
    "allenai/mup": {},
    "NortheasternUniversity/big_patent": {"name": "g"},
}


def is_hub_source(source: str) -> bool:
    """An id outside `HUB_DATASETS` needs "hf:", so that a mistyped path is never sent to the hub."""
    return source.startswith("hf:") or (
        source.partition(":")[0] in HUB_DATASETS and not Path(source).exists()
    )


def iter_hub_rows(source: str, split: str | None, streaming: bool) -> Iterator[Row]:
    dataset_id, _, config = source.removeprefix("hf:").partition(":")
    options = dict(HUB_DATASETS.get(dataset_id, {}))
    if config:
        options["data_dir" if "data_dir" in options else "name"] = config
    if split and dataset_id in HUB_DATASETS:
        split = SPLIT_ALIASES.get(split, split)
    try:
        dataset = datasets.load_dataset(dataset_id, split=split, streaming=streaming, **options)
    except Exception as error:
        raise ValueError(f"{source}: loading from the Hugging Face hub failed. {str(error)[:300]}") from error
    yield from dataset if split else dataset[select_split(source, list(dataset), None)]


def list_source_paths(source: str, split: str | None) -> list[Path]:
    """Return the files of `source` that belong to `split`, in sorted order."""
    root = _resolve_source_path(source)
    entry = root.name + ("/" if root.is_dir() else "")
    is_training_data = detect_splits([entry], is_split_requested=not root.is_dir()).get(entry) == "train"
    if split and is_training_data and normalize_split_name(split) != "train":
        raise ValueError(f"{source} is named as the train split, not {split!r}. Change `split`, or the name.")
    paths = list(walk_directory(root))
    if not paths:
        raise EmptyDocumentError(f"{source}: the directory holds no files.")
    return paths if paths == [root] else select_split_paths(source, paths, split, depth=len(root.parts))


def has_splits(source: str | os.PathLike[str]) -> bool:
    """Return whether `split` selects a part of `source`, which otherwise serves as every split."""
    name = os.fspath(source)
    if is_hub_source(name):
        return True
    root = _resolve_source_path(name)
    if root.is_file() and get_suffix(root.name) == ".zip" and zipfile.is_zipfile(root):
        with zipfile.ZipFile(root) as archive:
            return contains_splits(map(PurePath, archive.namelist()))
    paths = list(walk_directory(root))
    if contains_splits(path.relative_to(root) for path in paths):
        return True
    table_path = next((path for path in paths if get_suffix(path.name) in COLLECTION_SUFFIXES), None)
    if table_path is None:
        return False
    _, first_row = next(read_file(table_path, {}, as_rows=True))
    return isinstance(first_row, dict) and get_row_split(first_row) is not None


def walk_directory(path: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Yield the files under `path`, following symbolic links except those to `ancestors`.

    A directory that cannot be listed is yielded itself, so that `read_file` reports it.
    """
    if not path.is_dir() or not os.access(path, os.R_OK | os.X_OK):
        yield path
    elif path.resolve() not in ancestors:
        for child in _list_directory(path):
            yield from walk_directory(child, ancestors | {path.resolve()})


def _list_directory(directory: Path) -> list[Path]:
    return sorted(entry for entry in directory.iterdir() if not is_ignored_path([entry.name]))


def _resolve_source_path(source: str) -> Path:
    if source.startswith("sample:"):
        path = SAMPLES_DIRECTORY / f"{source.removeprefix('sample:')}.jsonl"
        if not path.is_file():
            raise ValueError(f"There is no {source}. Use sample:papers or sample:patents.")
        return path
    path = Path(source).expanduser()
    if source and path.exists():
        return path
    hint = f" For a data set on the hub, write hf:{source}." if re.fullmatch(r"[\w-]+/[\w-]+", source) else ""
    raise FileNotFoundError(f"{source}: no such file or directory.{hint}")
