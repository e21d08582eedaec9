import json
import re
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest

import steersum as ss
from steersum.cli import documents, main
from steersum.methods import METHODS
from steersum.reports import export

PUMP = (
    "The pump 12 moves water through the housing 14 at a steady rate. A valve 16 stops the flow when the tank"
    " is full. The heat of the motor leaves through fins on the housing 14. One embodiment has a frame."
)


@pytest.fixture
def directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    (tmp_path / "in/pump.txt").write_text(PUMP)
    patent = {"id": "007", "title": '=HYPERLINK("x")\x1b[2J', "text": PUMP.replace("water", "café oil")}
    patent |= {"date": "2020-01-07", "class": "F04B", "first_claim": "+1. A pump."}
    (tmp_path / "in/patent.jsonl").write_text(json.dumps(patent))
    return tmp_path


def run_piped(capsys, *arguments):
    assert main(arguments) == 0
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_piped_output_is_json_lines_equal_to_python_rows(directory, capsys):
    rows = run_piped(capsys, "summarize", "in", "--sentences", "2", "--keywords", "heat, flow", "--seed", "3")
    expected = ss.summarize(ss.load("in"), intent=ss.Intent(sentences=2, keywords=["heat", "flow"]))
    assert [row["summary"] for row in rows] == expected["summary"].tolist()
    assert list(rows[0])[:6] == ["id", "title", "summary", "date", "class", "first_claim"]
    assert (rows[0]["id"], rows[0]["keywords"]) == ("007", ["heat", "flow"])


def test_terminal_output_has_no_control_characters(directory, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert main(["summarize", "in", "--method", "lead", "--sentences", "1"]) == 0
    out = capsys.readouterr().out
    assert "pump\n\nThe pump 12 moves water" in out and "\x1b" not in out


def test_no_numerals_removes_reference_numerals(directory, capsys):
    [row] = run_piped(
        capsys, "summarize", "in/pump.txt", "--method", "lead", "--sentences", "1", "--no-numerals"
    )
    assert row["summary"] == "The pump moves water through the housing at a steady rate."


def test_spreadsheet_output_escapes_formulas(directory):
    assert main(["summarize", "in", "--out", "s.xlsx"]) == main(["summarize", "in", "--out", "s.csv"]) == 0
    cells = dict(zip(*openpyxl.load_workbook("s.xlsx").active["1:2"], strict=True))
    row = {head.value: cell for head, cell in cells.items()}
    assert row["id"].value == "007" and row["title"].value.startswith("=HYPERLINK")
    assert {row[name].data_type for name in ("id", "title", "first_claim")} == {"s"}
    row = pd.read_csv("s.csv", dtype=str).iloc[0]
    assert row["title"].startswith("'=") and row["first_claim"] == "'+1. A pump." and "café" in row["summary"]


@pytest.mark.parametrize("suffix", export.FORMATS)
def test_unreadable_file_is_reported_and_skipped(directory, capsys, suffix):
    (directory / "in/broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    assert main(["summarize", "in", "--out", f"new/s{suffix}"]) == 1
    captured = capsys.readouterr()
    assert (
        "broken.pdf: " in captured.err and "Documents: 2. Failures: 1." in captured.err and not captured.out
    )
    assert [path.name for path in (directory / "new").iterdir()] == [f"s{suffix}"]


@pytest.mark.parametrize("suffix", export.FORMATS)
def test_earlier_output_in_input_directory_is_skipped(directory, capsys, suffix):
    for _ in range(2):
        assert main(["summarize", "in", "--out", f"in/s{suffix}"]) == 0
        assert "Documents: 2. Failures: 0." in capsys.readouterr().err


def test_earlier_outputs_with_other_names_are_skipped(directory, capsys):
    for suffix in [*export.FORMATS, ".jsonl"]:
        assert main(["summarize", "in", "--out", f"in/s{suffix}"]) == 0
        assert "Documents: 2. Failures: 0." in capsys.readouterr().err


@pytest.mark.parametrize(
    "arguments", ["~/in/patent.jsonl --out in/patent.jsonl", "links --out=~/links/in/patent.jsonl"]
)
def test_output_path_that_aliases_input_is_rejected(directory, capsys, monkeypatch, arguments):
    monkeypatch.setenv("HOME", str(directory))
    (directory / "links").mkdir()
    (directory / "links/in").symlink_to(directory / "in")
    assert main(["summarize", *arguments.split()]) == 2
    assert "one of the inputs" in capsys.readouterr().err


def test_batch_size_does_not_change_output(directory, monkeypatch):
    main(["summarize", "in", "--out", "whole.csv"])
    monkeypatch.setattr(documents, "BATCH_CHARACTERS", 1)
    main(["summarize", "in", "--out", "batches.csv"])
    assert (directory / "batches.csv").read_text() == (directory / "whole.csv").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("summarize in --out s.txt", "Use one of .jsonl"),
        ("summarize in --out in/patent.jsonl", "one of the inputs"),
        ("read in/patent.jsonl --out ./in/../in/patent.jsonl", "one of the inputs"),
        ("score in/patent.jsonl --data in/pump.txt --out in/patent.jsonl", "one of the inputs"),
        ("summarize nowhere --out kept.csv", "nowhere"),
        ("summarize in --sentence 3", "Did you mean --sentences?"),
        ("summarize in --sentences 0", "greater than or equal to 1"),
        ("summarize in --method textrnk", "Did you mean 'textrank'?"),
        ("summarize in --grade 8", "steered"),
        ("summarize in --temperature 0", "is a setting of --method llm"),
        ("summarize in --method llm --model in", "holds no model"),
        ("summarize in/patent.jsonl --text-column prose", "Name one as --text-column."),
    ],
)
def test_invalid_command_reports_cause_and_changes_no_file(directory, capsys, arguments, message):
    (directory / "kept.csv").write_text("earlier results")
    original_files = {path: path.read_bytes() for path in directory.rglob("*.*")}
    assert main(arguments.split()) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in directory.rglob("*.*")} == original_files


def test_help_lists_every_field_and_setting(capsys):
    with pytest.raises(SystemExit):
        main(["summarize", "--help"])
    options = re.findall(r"(?m)^ +--(?:no-)?([\w-]+)", capsys.readouterr().out)
    for fields in [ss.Intent, *(method.settings_class for method in METHODS.values())]:
        assert all(name.replace("_", "-") in options for name in fields.model_fields)


def test_read_output_round_trips_through_load(directory):
    assert main(["read", "in", "--out", "docs.jsonl"]) == 0
    reloaded, original = ([(doc.id, doc.text) for doc in ss.load(path)] for path in ("docs.jsonl", "in"))
    assert reloaded == original


@pytest.mark.parametrize(
    ("arguments", "heavy_modules"),
    [
        ("--help", {"pandas", "pydantic", "numpy"}),
        ("summarize in --out s.html", {"torch", "transformers", "matplotlib"}),
    ],
)
def test_command_avoids_heavy_imports(directory, arguments, heavy_modules):
    command = [sys.executable, "-X", "importtime", "-m", "steersum", *arguments.split()]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not heavy_modules & {
        line.rpartition("|")[2].strip().partition(".")[0] for line in imports.splitlines()
    }
