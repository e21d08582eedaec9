"""A persistent map from string keys to JSON values, in one SQLite file.

It uses SQLite's default rollback journal, because a write-ahead log fails on network file systems.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

FORMAT_VERSION = 1
LOCK_TIMEOUT_SECONDS = 120

_ERROR_DESCRIPTIONS = {
    "SQLITE_FULL": "cannot grow, because its disk is full. Free some space and run again",
    "SQLITE_CORRUPT": "is corrupt. Move it away to start a new store, or repair it with sqlite3's .recover",
    "SQLITE_NOTADB": "is corrupt, or is not an SQLite database. Move it away to start a new store",
    "SQLITE_BUSY": "is locked by another process",
}
_CREATE_SCHEMA_SCRIPT = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS summaries (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get_many(self, keys: Iterable[str]) -> dict[str, Any]:
        """Return the value of each of `keys` that the store contains."""
        query = "SELECT key, value FROM summaries WHERE key IN (SELECT value FROM json_each(?))"
        rows = self._connection.execute(query, [json.dumps(list(keys))])
        return {key: json.loads(value) for key, value in rows}

    def put_many(self, values: Mapping[str, Any]) -> None:
        """Insert `values` in one transaction. A key that already exists keeps its value."""
        rows = [(key, json.dumps(value)) for key, value in values.items()]
        with self._connection:
            self._connection.executemany("INSERT OR IGNORE INTO summaries VALUES (?, ?)", rows)


@contextmanager
def open_store(path: Path | None, is_private: bool = False) -> Iterator[Store]:
    """Open or create the store at `path`. With `path=None` it is in memory, and lasts for the block.

    A new file has the mode 0600 if `is_private`, and otherwise follows the umask.
    """
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):  # SQLite would use 0644. It gives its journal the mode of this file.
            path.touch(0o600 if is_private else 0o666, exist_ok=False)
    try:
        connection = sqlite3.connect(
            path or ":memory:", timeout=LOCK_TIMEOUT_SECONDS, isolation_level="IMMEDIATE"
        )
        with closing(connection):
            _ensure_schema(connection, path)
            yield Store(connection)
    except sqlite3.DatabaseError as error:
        description = _ERROR_DESCRIPTIONS.get(
            error.sqlite_errorname, f"cannot be used ({error}). Check its permissions and the free disk space"
        )
        raise OSError(f"The store {path} {description}. Its contents are unchanged.") from None


def _ensure_schema(connection: sqlite3.Connection, path: Path | None) -> None:
    """Create the table in an empty database, and reject a database of another format."""
    # One query, so that another process cannot create the schema between the two reads.
    query = "SELECT user_version, (SELECT group_concat(name) FROM sqlite_master) FROM pragma_user_version"
    format_version, schema_names = connection.execute(query).fetchone()
    if not schema_names:
        connection.executescript(_CREATE_SCHEMA_SCRIPT)
    elif format_version > FORMAT_VERSION:
        raise ValueError(f"The store {path} is from a newer release. Upgrade steersum to use it.")
    elif format_version != FORMAT_VERSION or "summaries" not in schema_names.split(","):
        raise ValueError(f"{path} is another program's database, not a store. Its contents are unchanged.")
