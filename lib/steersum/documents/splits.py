"""Select one split from the files of a directory or archive, or from the rows of a table."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from steersum.documents.columns import normalize_column_name

SPLIT_ALIASES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
SPLIT_COLUMNS = ("split", "data_split", "dataset_split", "subset", "set", "partition", "fold", "dataset")
# A PDF or Word file named "test" is a document, whereas a file in one of these formats may be a split.
COLLECTION_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".ndjson", ".parquet", ".zip")
SHARD_WORD_PATTERN = re.compile(r"\d+|of|part|data|dataset|set|split|complete|full|final|clean")
DOCUMENTATION_PATTERN = re.compile(r"(?i)readme|licen[cs]e|dataset_|vocab")

logger = logging.getLogger(__name__)


def normalize_split_name(name: str) -> str:
    return SPLIT_ALIASES.get(name.strip().lower(), name.strip().lower())


def select_split(source: str, available_splits: Collection[str], split: str | None) -> str:
    """Return the name in `available_splits` that `split` stands for, or raise a `ValueError`."""
    for name in available_splits:
        if normalize_split_name(name) == normalize_split_name(split) if split else len(available_splits) == 1:
            return name
    missing = f" but no {split!r}" if split else ""
    raise ValueError(f"{source} has the splits {', '.join(available_splits)}{missing}. Name one as `split`.")


def get_row_split(meta: Mapping[str, Any]) -> str | None:
    """Return the split that a table's column gives a document: "" for an empty cell, None for no column."""
    for name, cell in meta.items():
        column = normalize_column_name(name)
        if column in SPLIT_COLUMNS:
            value = normalize_split_name("" if cell is None else str(cell))
            if value in SPLIT_ALIASES or column.endswith("split"):
                return value
    return None


def select_split_paths[P: PurePath](
    source: str, paths: Sequence[P], split: str | None, depth: int = 0
) -> list[P]:
    """Return those of `paths` that belong to `split`. Their first `depth` components are `source`.

    A file that is named for no split belongs to every split, unless it stands beside several splits.
    """
    paths_by_entry: dict[str, list[P]] = defaultdict(list)
    for path in paths:
        is_directory = len(path.parts) > depth + 1
        paths_by_entry[path.parts[depth] + ("/" if is_directory else "")].append(path)
    entry_splits = detect_splits(list(paths_by_entry), is_split_requested=bool(split))
    available_splits = list(dict.fromkeys(entry_splits.values()))
    selected_split = select_split(source, available_splits, split) if available_splits else None
    if not split:
        return list(paths)

    selected_paths = []
    for entry, entry_paths in paths_by_entry.items():
        if entry in entry_splits:
            selected_paths += entry_paths if entry_splits[entry] == selected_split else []
        elif len(available_splits) > 1:
            if not DOCUMENTATION_PATTERN.match(entry):
                logger.warning("%s: %s belongs to no split, and is not read.", source, entry)
        elif entry.endswith("/"):
            selected_paths += select_split_paths(f"{source}/{entry[:-1]}", entry_paths, split, depth + 1)
        elif not (available_splits and DOCUMENTATION_PATTERN.match(entry)):
            selected_paths += entry_paths
    return selected_paths


def contains_splits(paths: Iterable[PurePath]) -> bool:
    """Return whether any directory among the relative `paths` holds several splits."""
    entries_by_directory = defaultdict(set)
    for path in paths:
        entries_by_directory[path.parent].add(path.name)
        for directory in path.parents[:-1]:
            entries_by_directory[directory.parent].add(f"{directory.name}/")
    splits = (
        detect_splits(list(entries), is_split_requested=True) for entries in entries_by_directory.values()
    )
    return any(len(set(entry_splits.values())) > 1 for entry_splits in splits)


def detect_splits(entries: Sequence[str], is_split_requested: bool) -> dict[str, str]:
    """Return the split of each entry of a directory that is one. The name of a subdirectory ends in "/".

    train/, train.csv and train-00000-of-00002.parquet are splits. elife_train.json and train.txt may be
    documents, like gear_train.csv. They are splits beside another split with the same words, or if
    `is_split_requested` and every entry is named for a split.
    """
    splits, uncertain_splits = {}, {}
    splits_by_other_words = defaultdict(set)
    for entry in entries:
        path = PurePath(entry.lower().removesuffix(".gz"))
        is_directory = entry.endswith("/")
        is_collection = not is_directory and path.suffix in COLLECTION_SUFFIXES
        words = re.findall(r"[^\W\d_]+|\d+", path.name if is_directory else path.stem)
        split_words = [word for word in words if word in SPLIT_ALIASES]
        other_words = tuple(word for word in words if word not in split_words)
        may_be_split = is_collection or is_directory or (path.suffix == ".txt" and not other_words)
        if len(split_words) != 1 or not may_be_split:
            continue
        split = SPLIT_ALIASES[split_words[0]]
        other_words = tuple(word for word in other_words if not SHARD_WORD_PATTERN.fullmatch(word))
        splits_by_other_words[other_words].add(split)
        if other_words or path.suffix == ".txt" or (is_directory and len(words) > 1):
            uncertain_splits[entry] = split, other_words
        else:
            splits[entry] = split

    unnamed_entries = set(entries) - splits.keys() - uncertain_splits.keys()
    has_only_splits = is_split_requested and all(map(DOCUMENTATION_PATTERN.match, unnamed_entries))
    for entry, (split, other_words) in uncertain_splits.items():
        if len(splits_by_other_words[other_words]) > 1 or (has_only_splits and " " not in entry):
            splits[entry] = split
    return splits
