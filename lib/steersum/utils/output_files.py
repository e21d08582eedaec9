"""Atomic writes of output files that never discard a user's edits.

The hash of every output is recorded in the cache directory. Before a file with any other content is
replaced, it is copied to `STEM.kept-N.SUFFIX` in the same directory.
"""

import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from steersum.utils.cache_directory import get_cache_directory
from steersum.utils.hashing import compute_hash

MANIFEST_NAME = "manifest.json"


def write_output(path: Path, chunks: Iterable[str | bytes], recorded_hash: str | None = None) -> Path | None:
    """Write `chunks` to `path` atomically, and return the path of the backup if one was needed.

    `recorded_hash` is the hash that a manifest lists for `path`, for outputs written on another machine.
    """
    path = path.resolve()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as temporary_directory:
        temporary_path = Path(temporary_directory, "unfinished")
        with temporary_path.open("wb") as file:
            for chunk in chunks:
                file.write(chunk if isinstance(chunk, bytes) else chunk.encode(errors="replace"))
        new_hash = compute_file_hash(temporary_path)
        backup_path = backup_edited_file(path, replaceable_hashes=(new_hash, recorded_hash))
        if path.exists():
            shutil.copymode(path, temporary_path)
        temporary_path.replace(path)
    record_output_hash(path, new_hash)
    return backup_path


def backup_edited_file(path: Path, replaceable_hashes: Iterable[str | None] = ()) -> Path | None:
    """Copy `path` to a backup beside it, unless its hash is recorded or in `replaceable_hashes`."""
    if not path.is_file():
        return None
    file_hash = compute_file_hash(path)
    if file_hash in replaceable_hashes or _is_recorded_output(path, file_hash):
        return None
    backup_path = _copy_to_backup(path, path)
    _print_backup_message(path, backup_path)
    return backup_path


def record_output_hash(path: Path, file_hash: str | None = None) -> None:
    """Record `file_hash`, by default the hash of `path`, as what steersum last wrote to `path`."""
    record_path = _get_record_path(path.resolve())
    with suppress(OSError):  # Without a record, the next write only makes an unnecessary backup.
        record_path.parent.mkdir(parents=True, exist_ok=True)
        record = (file_hash or compute_file_hash(path)).encode() + b"\n" + bytes(path.resolve())
        record_path.write_bytes(record)


def compute_file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def compute_directory_hashes(directory: Path) -> dict[str, str]:
    """Return the hash of each file under `directory`, by relative POSIX path."""
    paths = sorted(path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): compute_file_hash(path) for path in paths}


def preserve_user_files(
    previous_directory: Path, new_directory: Path, recorded_hashes: Mapping[str, str | None]
) -> list[Path]:
    """Copy the user's files into `new_directory`, which is about to replace `previous_directory`.

    `recorded_hashes` has the outputs of the previous run by relative path. An output whose hash is None
    counts as edited if it is newer than the manifest. An added file keeps its name where that is free, and
    all others become backups, whose paths after the replacement are returned.
    """
    previous_paths = sorted(previous_directory.rglob("*"))
    conflicts = []
    for path in previous_paths:
        relative_path = path.relative_to(previous_directory).as_posix()
        if relative_path == MANIFEST_NAME or (path.is_dir() and not path.is_symlink()):
            continue
        is_output = relative_path in recorded_hashes
        if is_output and not _is_edited_output(path, recorded_hashes[relative_path], previous_directory):
            continue
        new_path = new_directory / relative_path
        new_path.parent.mkdir(parents=True, exist_ok=True)
        if is_output or new_path.exists():
            conflicts.append((path, new_path))
        else:
            shutil.copy2(path, new_path, follow_symlinks=False)

    # Backups are named last, so that none takes the name of a backup from an earlier run.
    backup_paths = []
    for path, new_path in conflicts:
        backup_path = path.with_name(_copy_to_backup(path, new_path).name)
        _print_backup_message(path, backup_path)
        backup_paths.append(backup_path)
    return backup_paths


def _is_edited_output(path: Path, recorded_hash: str | None, run_directory: Path) -> bool:
    if path.is_symlink():
        return True
    if recorded_hash is None:
        return path.stat().st_mtime > (run_directory / MANIFEST_NAME).stat().st_mtime
    return compute_file_hash(path) != recorded_hash


def _get_record_path(path: Path) -> Path:
    return get_cache_directory() / "output_hashes" / compute_hash(path.name) / compute_hash(str(path))


def _is_recorded_output(path: Path, file_hash: str) -> bool:
    """Return whether `file_hash` was last written to `path`, or to its name before a directory was moved."""
    record_path = _get_record_path(path)
    record_paths = [record_path] if record_path.exists() else record_path.parent.glob("*")
    for candidate in record_paths:
        recorded_hash, _, recorded_path = candidate.read_bytes().partition(b"\n")
        # While the original exists, this file is a copy that the user made.
        if recorded_hash == file_hash.encode() and (
            candidate == record_path or not os.path.exists(recorded_path)
        ):
            return True
    return False


def _copy_to_backup(source: Path, output_path: Path) -> Path:
    """Copy `source` to the first unused backup name of `output_path`."""
    candidates = (output_path.with_stem(f"{output_path.stem}.kept-{number}") for number in count(1))
    backup_path = next(path for path in candidates if not path.exists(follow_symlinks=False))
    shutil.copy2(source, backup_path, follow_symlinks=False)
    return backup_path


def _print_backup_message(path: Path, backup_path: Path) -> None:
    print(f"{path.name} is not as steersum wrote it, so it is kept as {backup_path}", file=sys.stderr)
