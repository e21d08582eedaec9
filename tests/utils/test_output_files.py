import os
import shutil

import pytest

from steersum.utils.output_files import (
    compute_directory_hashes,
    compute_file_hash,
    preserve_user_files,
    write_output,
)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("STEERSUM_HOME", str(tmp_path_factory.mktemp("cache")))


def read_directory(directory):
    return {path.name: path.read_text() for path in directory.rglob("*") if path.is_file()}


def test_write_output_replaces_an_unedited_file(tmp_path):
    assert write_output(tmp_path / "rows.csv", ["first"]) is None
    assert write_output(tmp_path / "rows.csv", ["sec", b"ond"]) is None
    assert read_directory(tmp_path) == {"rows.csv": "second"}


def test_write_output_keeps_foreign_and_edited_files(tmp_path, capsys):
    path = tmp_path / "rows.csv"
    path.write_text("foreign")
    assert write_output(path, ["first"]) == tmp_path / "rows.kept-1.csv"
    path.write_text("edited")
    write_output(path, ["second"])
    assert read_directory(tmp_path) == {
        "rows.csv": "second",
        "rows.kept-1.csv": "foreign",
        "rows.kept-2.csv": "edited",
    }
    assert str(tmp_path / "rows.kept-2.csv") in capsys.readouterr().err


def test_write_output_keeps_an_edit_made_during_generation(tmp_path):
    path = tmp_path / "rows.jsonl"
    write_output(path, ["first"])

    def generate_chunks():
        path.write_text("edited")
        yield "second"

    assert write_output(path, generate_chunks()).read_text() == "edited"


def test_write_output_changes_nothing_on_error(tmp_path):
    (tmp_path / "rows.csv").write_text("mine")
    with pytest.raises(ZeroDivisionError):
        write_output(tmp_path / "rows.csv", (str(1 / divisor) for divisor in (1, 0)))
    assert read_directory(tmp_path) == {"rows.csv": "mine"}


def test_write_output_recognizes_a_moved_directory(tmp_path):
    (tmp_path / "old").mkdir()
    for name in ("a.md", "b.md"):
        write_output(tmp_path / "old" / name, ["first"])
    moved = (tmp_path / "old").rename(tmp_path / "moved")
    (moved / "b.md").write_text("edited")
    for name in ("a.md", "b.md"):
        write_output(moved / name, ["second"])
    assert read_directory(moved) == {"a.md": "second", "b.md": "second", "b.kept-1.md": "edited"}


def test_write_output_keeps_a_copy_that_the_user_made(tmp_path):
    write_output(tmp_path / "rows.csv", ["first"])
    (tmp_path / "archive").mkdir()
    copy_path = (tmp_path / "rows.csv").copy_into(tmp_path / "archive")
    assert write_output(copy_path, ["second"]).read_text() == "first"


def test_write_output_accepts_a_hash_from_a_manifest(tmp_path):
    path = tmp_path / "table.tex"
    path.write_text("from another machine")
    assert write_output(path, ["new"], recorded_hash=compute_file_hash(path)) is None


@pytest.mark.parametrize("has_hashes", [True, False])
def test_preserve_user_files_keeps_edits_across_reruns(tmp_path, has_hashes):
    run, staging = tmp_path / "run", tmp_path / "staging"

    def build_run(directory, content):
        (directory / "study").mkdir(parents=True)
        for name in ("study/a.tex", "study/b.tex", "manifest.json"):
            (directory / name).write_text(content)
            os.utime(directory / name, (1000, 1000))
        hashes = compute_directory_hashes(directory)
        return hashes if has_hashes else dict.fromkeys(hashes)

    hashes = build_run(run, "0")
    (run / "notes.txt").write_text("notes")
    for number in (1, 2):
        (run / "study/a.tex").write_text(f"edit {number}")
        new_hashes = build_run(staging, str(number))
        assert preserve_user_files(run, staging, hashes) == [run / f"study/a.kept-{number}.tex"]
        shutil.rmtree(run)
        staging.rename(run)
        hashes = new_hashes
    user_files = {"notes.txt": "notes", "a.kept-1.tex": "edit 1", "a.kept-2.tex": "edit 2"}
    assert read_directory(run) == dict.fromkeys(["a.tex", "b.tex", "manifest.json"], "2") | user_files
