import shutil
from pathlib import Path

from steersum.cli import main
from steersum.runs.output_directory import format_manifest, replace_directory
from steersum.utils.output_files import compute_directory_hashes
from tests.runs.helpers import list_files, read_files


def write_run(out, files):
    with replace_directory(out) as directory:
        for name, text in files.items():
            (directory / name).write_text(text)
        manifest = {
            "versions": {"steersum": ""},
            "files": [*files],
            "hashes": compute_directory_hashes(directory),
        }
        (directory / "manifest.json").write_text(format_manifest(manifest))


def test_rerun_keeps_edited_manifest(project):
    write_run(out := project / "run", {})
    edited_text = (out / "manifest.json").read_text().replace("{", '{"notes": "mine",', 1)
    (out / "manifest.json").write_text(edited_text)
    write_run(out, {})
    assert (out / "manifest.kept-1.json").read_text() == edited_text


def test_rerun_keeps_edited_output(project, capsys):
    write_run(out := project / "run", {"table.csv": "1"})
    (out / "table.csv").write_text("1, with notes")
    for _ in range(2):
        write_run(out, {"table.csv": "2"})
        assert list_files(out) == {"manifest.json", "table.csv", "table.kept-1.csv"}
    assert (out / "table.kept-1.csv").read_text() == "1, with notes"
    assert str(out / "table.kept-1.csv") in capsys.readouterr().err


def test_rerun_removes_stale_results_and_keeps_user_files(project):
    write_run(out := project / "run", {"old.csv": "1", "same.csv": "1"})
    (out / "notes").mkdir()
    (out / "notes/mine.txt").write_text("mine")
    write_run(out, {"same.csv": "2"})
    assert read_files(out).items() >= {"same.csv": b"2", "notes/mine.txt": b"mine"}.items()
    assert not (out / "old.csv").exists()
    assert [path.name for path in project.glob("run*")] == ["run"]


def test_directory_without_manifest_is_not_replaced(project, capsys):
    (project / "notebooks/manifest.json").write_text('{"files": ["toy.ipynb"]}')
    before = read_files(project)
    for out in ("notebooks", "toy.yaml", "."):
        assert main(["run", "toy.yaml", "--out", out]) == 2
        assert "--out" in capsys.readouterr().err
    assert read_files(project) == before


def test_run_directory_of_version_0_1_0_is_copied_and_replaced(project):
    out = shutil.copytree(Path(__file__).parent / "data/run_0.1.0", project / "run")
    assert main(["reference", "run"]) == 0
    [table_path] = project.glob("outputs/reference/**/lengths.csv")
    assert table_path.read_bytes() == (out / "lengths/lengths.csv").read_bytes()
    (out / "manifest.json").touch()
    write_run(out, {"new.csv": "1"})
    assert list_files(out) == {"manifest.json", "new.csv"}
