import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import steersum as ss
from steersum.store import open_store


def write_invalid_pages(path):
    data = path.read_bytes()
    path.write_bytes(data[:4096] + b"\xff" * (len(data) - 4096))


def execute_script(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def test_store_round_trips_json_values(tmp_path):
    values = {"number": 0.25, "mapping": {"text": "café \udce9", "spans": [[0, 4]]}, "null": None}
    with open_store(tmp_path / "store") as store:
        store.put_many(values)
    with open_store(tmp_path / "store") as store:
        assert store.get_many([*values, "missing"]) == values


@pytest.mark.parametrize(
    ("corrupt_file", "message"),
    [
        (write_invalid_pages, "is corrupt"),
        (lambda path: path.write_text("my notes, " * 50), "not an SQLite database"),
        (lambda path: execute_script(path, "PRAGMA user_version = 2"), "newer release"),
        (lambda path: execute_script(path, "ALTER TABLE summaries RENAME TO other"), "another program's"),
    ],
)
def test_unusable_store_raises_and_is_unchanged(corrupt_file, message, tmp_path):
    path = tmp_path / "store"
    with open_store(path) as store:
        store.put_many({"key": "value"})
    corrupt_file(path)
    original_bytes = path.read_bytes()
    with pytest.raises((OSError, ValueError), match=message), open_store(path) as store:
        store.get_many(["key"])
    assert path.read_bytes() == original_bytes


def test_full_disk_keeps_stored_values(tmp_path):
    with pytest.raises(OSError, match="disk is full"), open_store(tmp_path / "store") as store:
        store.put_many({"old": "kept"})
        store._connection.execute("PRAGMA max_page_count = 1")  # makes SQLite report SQLITE_FULL
        store.put_many({"new": "x" * 100_000})
    with open_store(tmp_path / "store") as store:
        assert store.get_many(["old", "new"]) == {"old": "kept"}


def test_concurrent_writers_share_store(tmp_path):
    def write_values(writer):
        for index in range(20):
            with open_store(tmp_path / "store") as store:
                store.put_many({f"{writer}{index}": writer, f"all{index}": "same"})

    list(ThreadPoolExecutor(4).map(write_values, "abcd"))
    with open_store(tmp_path / "store") as store:
        assert (
            len(store.get_many(f"{name}{index}" for name in [*"abcd", "all"] for index in range(20))) == 100
        )


def test_default_store_is_private_and_named_store_follows_umask(tmp_path, monkeypatch):
    monkeypatch.setenv("STEERSUM_HOME", str(tmp_path))
    previous_umask = os.umask(0o002)
    try:
        for store in (True, tmp_path / "named.sqlite"):
            ss.summarize("Pumps move water through the plant.", "lead", store=store)
    finally:
        os.umask(previous_umask)
    assert (tmp_path / "store.sqlite").stat().st_mode & 0o777 == 0o600
    assert (tmp_path / "named.sqlite").stat().st_mode & 0o777 == 0o664
