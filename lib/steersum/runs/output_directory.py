"""A run's output directory. Its manifest identifies it, and only unedited outputs are ever removed."""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from steersum.utils.cache_directory import get_cache_directory
from steersum.utils.hashing import compute_hash
from steersum.utils.output_files import backup_edited_file, preserve_user_files


def read_manifest(directory: Path) -> dict[str, Any] | None:
    """Return the manifest of a run's output directory, or None if `directory` is not one."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        manifest = json.loads((directory / "manifest.json").read_bytes())
        if "steersum" in manifest["versions"] and "files" in manifest:
            return manifest
    return None


def format_manifest(manifest: dict[str, Any]) -> str:
    """Return `manifest` as JSON, with a checksum that shows on any machine whether it was edited."""
    contents = json.loads(json.dumps(manifest, default=str))
    contents.pop("checksum", None)
    return json.dumps(contents | {"checksum": compute_hash(contents)}, indent=1) + "\n"


def is_edited_manifest(path: Path) -> bool:
    """Return whether the manifest at `path` differs from its checksum. Version 0.1.0 wrote none."""
    try:
        contents = json.loads(path.read_bytes())
    except ValueError:
        return True
    return "checksum" in contents and contents.pop("checksum") != compute_hash(contents)


@contextmanager
def replace_directory(output_directory: Path) -> Iterator[Path]:
    """Yield an empty staging directory, which replaces `output_directory` if the block succeeds."""
    if Path.cwd().is_relative_to(output_directory) or output_directory.is_mount():
        raise ValueError(
            f"A run replaces its output directory, but {output_directory} is a mount point or contains the"
            " working directory. Pass a subdirectory as --out."
        )
    staging_directory = Path(f"{output_directory}.steersum-unfinished")
    previous_directory = Path(f"{output_directory}.steersum-previous")
    with _acquire_directory_lock(output_directory):
        if previous_directory.exists() and not output_directory.exists():
            previous_directory.rename(output_directory)  # A run was killed between the two renames below.
        if not _is_replaceable(output_directory):
            raise ValueError(
                f"{output_directory} is not the output directory of a run. Choose another --out."
            )
        shutil.rmtree(staging_directory, ignore_errors=True)
        shutil.rmtree(previous_directory, ignore_errors=True)
        staging_directory.mkdir(parents=True)
        yield staging_directory
        if output_directory.exists():
            manifest_path = output_directory / "manifest.json"
            if manifest_path.is_file() and is_edited_manifest(manifest_path):
                backup_edited_file(manifest_path)
            preserve_user_files(output_directory, staging_directory, _get_recorded_hashes(output_directory))
            output_directory.rename(previous_directory)
        staging_directory.rename(output_directory)
        shutil.rmtree(previous_directory, ignore_errors=True)


@contextmanager
def _acquire_directory_lock(directory: Path) -> Iterator[None]:
    lock = FileLock(get_cache_directory() / "locks" / compute_hash(str(directory))[:16])
    try:
        lock.acquire(timeout=0)
    except TimeoutError:
        print(f"Waiting for another run that writes {directory}.", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _is_replaceable(path: Path) -> bool:
    if not path.exists() or read_manifest(path):
        return True
    return path.is_dir() and not any(path.iterdir())


def _get_recorded_hashes(directory: Path) -> dict[str, str | None]:
    """Return the hash of each file of the run in `directory`. Version 0.1.0 recorded only their names."""
    manifest = read_manifest(directory) or {"files": []}
    return dict.fromkeys(manifest["files"]) | manifest.get("hashes", {})
