"""Options that `steersum run` applies to every `summarize` call in a notebook's kernel."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass
class RunOptions:
    workers: int | str | None = None  # the default of `summarize(workers=...)`
    dry_run_log: Path | None = None  # if set, requests for a model are appended to this file, and not run


run_options = RunOptions()


def set_run_options(
    workers: int | str | None = None, dry_run_log: str | os.PathLike[str] | None = None
) -> None:
    """Replace the options of this process. A call without arguments restores the defaults."""
    run_options.workers = workers
    run_options.dry_run_log = Path(dry_run_log) if dry_run_log else None
