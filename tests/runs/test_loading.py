import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from steersum.cli import main
from steersum.runs.loading import load_run
from tests.runs.helpers import read_files, write_run_rows

RELEASED_RUN = Path(__file__).parent / "data/run_0.1.0"


def test_load_run_of_version_0_1_0_has_rows_and_settings():
    rows = load_run(RELEASED_RUN)
    assert len(rows) == 8
    columns = ["run", "notebook", "table", "id", "method", "seed", "numerals"]
    assert rows.loc[0, columns].tolist() == [
        "run_0.1.0",
        "lengths",
        "scores",
        "paper-roots",
        "textrank",
        17,
        True,
    ]
    table = pd.read_csv(RELEASED_RUN / "lengths/lengths.csv")
    assert rows.groupby("sentences").rouge1.mean().tolist() == pytest.approx(table.rouge1.tolist())
    assert load_run(RELEASED_RUN / "lengths").rouge1.equals(rows.rouge1)


def test_load_run_imports_no_model_library():
    script = f"""import sys
from steersum.runs.loading import load_run
load_run({str(RELEASED_RUN)!r})
assert not {{"torch", "transformers"}} & set(sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_runs_with_equal_directory_names_get_distinct_labels(tmp_path):
    paths = [shutil.copytree(RELEASED_RUN, tmp_path / parent / "run") for parent in ("a", "b")]
    assert load_run(paths).run.value_counts().to_dict() == {"a/run": 8, "b/run": 8}


def test_ambiguous_setting_is_not_attached(tmp_path):
    rows = [{"id": "1", "method": "llm", "model": "a"}, {"id": "1", "method": "llm"}, {"id": "1"}]
    settings = [{"method": "llm", "model": name, "revision": name * 2, "top_k": 50} for name in "ab"]
    loaded = load_run(write_run_rows(tmp_path / "run", rows, settings)).fillna({"revision": "", "top_k": 0})
    assert loaded[["revision", "top_k"]].to_numpy().tolist() == [["aa", 50], ["", 50], ["", 0]]


def test_each_row_of_sweep_gets_revision_of_its_model(tmp_path):
    rows = [{"id": "1", "method": "llm", "model": model, "seed": 2} for model in "ba"]
    settings = [{"method": "llm", "model": ["a", "b"], "revision": ["aa", "bb"], "seed": [1, 2]}]
    loaded = load_run(write_run_rows(tmp_path / "run", rows, settings))
    assert loaded[["revision", "seed"]].to_numpy().tolist() == [["bb", 2], ["aa", 2]]


def test_load_run_rejects_directory_without_rows(tmp_path):
    with pytest.raises(ValueError, match="has no per-document rows"):
        load_run(tmp_path)
    with pytest.raises(FileNotFoundError, match="does not exist"):
        load_run(tmp_path / "absent")


@pytest.fixture
def scored_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = {"summary": "Secret.", "keywords": ["secret"], "unmet_constraints": ["keywords: secret"]}
    rows = [
        {
            "id": doc_id,
            "method": "llm",
            "prompt": "short",
            "quote": f"secret {doc_id}",
            "rouge1": 12.5,
            **texts,
        }
        for doc_id in ("007", "-b")
    ]
    return write_run_rows(tmp_path / "run", rows, [{"method": "llm", "model": str(tmp_path / "tiny")}])


def test_reference_keeps_scores_without_text_or_paths(scored_run, tmp_path):
    assert main(["reference", "run"]) == 0
    files = read_files(tmp_path / "outputs/reference")
    assert set(files) == {"fonseca_cohen/fc_rows.scores.csv", "manifests/toy.json"}
    contents = b"".join(files.values()).decode()
    assert "secret" not in contents.lower() and str(tmp_path) not in contents
    rows = load_run("outputs/reference")[["run", "id", "prompt", "model", "rouge1", "unmet_constraints"]]
    assert rows.to_numpy().tolist() == [
        ["toy", doc_id, "short", "tiny", 12.5, "keywords"] for doc_id in ("007", "-b")
    ]


@pytest.mark.parametrize("is_edited", [True, False])
def test_reference_keeps_only_edited_file_in_fresh_clone(scored_run, tmp_path, monkeypatch, is_edited):
    assert main(["reference", "run"]) == 0
    monkeypatch.setenv("STEERSUM_HOME", str(tmp_path / "other_home"))
    study_directory = tmp_path / "outputs/reference/fonseca_cohen"
    if is_edited:
        (study_directory / "fc_rows.scores.csv").write_text("notes")
    (scored_run / "notebook/fc_rows.jsonl").write_text(json.dumps({"id": "007", "rouge1": 1.5}))
    assert main(["reference", "run"]) == 0
    backups = [path.read_text() for path in tmp_path.glob("outputs/**/*kept*")]
    assert backups == (["notes"] if is_edited else [])
    assert load_run("outputs/reference").rouge1.tolist() == [1.5]
