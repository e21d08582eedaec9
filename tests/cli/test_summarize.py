import json
import os
import subprocess
import sys

import openpyxl
import pytest

from steersum.cli import main

TEXT = "The plant turns 2,4-xylenol into resin. Heat speeds up the reaction. Filters catch the residue."


@pytest.fixture(autouse=True)
def directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "resin.txt").write_text(TEXT)
    return tmp_path


@pytest.fixture
def run_command(capsys):
    """Run `steersum summarize`, and return its rows and standard error."""

    def run_summarize(*arguments, expected_status=0):
        assert main(["summarize", *arguments]) == expected_status
        captured = capsys.readouterr()
        return list(map(json.loads, captured.out.splitlines())), captured.err

    return run_summarize


def test_keywords_accumulate_and_unmet_ones_are_counted(run_command):
    [row], errors = run_command("resin.txt", "--keywords", "2,4-xylenol", "--keywords", "heat, tin")
    assert row["keywords"] == ["2,4-xylenol", "heat", "tin"]
    assert row["unmet_constraints"] == ["keywords: tin"]
    assert "Unmet constraints: 1 of 1 summaries: keywords: tin (1)." in errors


def test_repeated_options_sweep_and_truncation_is_counted(run_command, tiny_chat, directory):
    (directory / "my.jinja").write_text("{{ text }} Be brief.")
    options = "--method llm --max-new-tokens 2 --seed 1 --seed 2 --guidance 1 --guidance 2"
    options += " --prompt-template my.jinja"
    rows, errors = run_command("resin.txt", "--model", tiny_chat, *options.split())
    assert [(row["guidance"], row["seed"]) for row in rows] == [(1, 1), (1, 2), (2, 1), (2, 2)]
    assert {(row["model"], row["prompt_template"]) for row in rows} == {(tiny_chat, "my.jinja")}
    assert "Truncated: 4 of 4 summaries." in errors


def test_own_method_is_found_in_current_directory(run_command, directory):
    (directory / "own_command.py").write_text("def cut(doc, intent): return doc.text[: intent.words]")
    [row], _ = run_command("resin.txt", "--method", "own_command:cut", "--words", "3")
    assert (row["method"], row["summary"]) == ("own_command:cut", "The")


def test_workbook_names_non_english_document_on_failures_sheet(run_command, directory):
    (directory / "pumpe.txt").write_text("Die Pumpe wird mit einem Motor betrieben und ist nicht sehr laut.")
    _, errors = run_command(
        "resin.txt", "pumpe.txt", "--seed", "1", "--seed", "2", "--out", "s.xlsx", expected_status=1
    )
    assert "pumpe: The text is not English" in errors and "Failures: 1." in errors
    _, (name, cause) = openpyxl.load_workbook("s.xlsx")["Failures"].values
    assert name == "pumpe" and "not English" in cause


def test_brief_columns_follow_summary(run_command):
    [row], _ = run_command("sample:patents", "--limit", "1", "--kind", "brief")
    assert list(row)[2:7] == ["summary", "field", "problem", "solution", "benefit"]
    _, errors = run_command("resin.txt", "--kind", "brief", "--method", "llm", expected_status=2)
    assert "does not support kind='brief'. Use ranker." in errors


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_full_disk_on_standard_output_exits_with_cause():
    with open("/dev/full", "w") as full_device:
        command = [sys.executable, "-m", "steersum", "summarize", "resin.txt"]
        process = subprocess.run(command, stdout=full_device, stderr=subprocess.PIPE, text=True)
    assert (process.returncode, process.stderr) == (2, "steersum: [Errno 28] No space left on device\n")
