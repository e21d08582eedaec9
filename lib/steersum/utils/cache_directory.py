"""The location of the store and the other caches."""

import os
from pathlib import Path


def get_cache_directory() -> Path:
    """Return `STEERSUM_HOME`, or by default `steersum` in the user's cache directory."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("STEERSUM_HOME") or user_cache / "steersum").expanduser()
