import json
from itertools import product
from pathlib import Path

import pandas as pd
import pytest

from steersum.cli import main

DOCUMENTS = """\
id,text,abstract
007,Fans cool chips. Fuses cut power. Both are cheap.,Fans cool chips. Fuses cut power.
b,Ropes hold sails. They fray in the sun.,Ropes hold sails.
c,Kilns fire clay. They burn gas.,Kilns fire clay.
"""


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    Path("data/docs.csv").write_text(DOCUMENTS)


def run_score(capsys, predictions, *options, name="theirs.csv", expected_status=0):
    """Return the scored rows and the standard error of `steersum score`."""
    Path(name).write_text(predictions)
    status = main(["score", name, "--data", "data", *options])
    output = capsys.readouterr()
    assert status == expected_status, output.err
    return [json.loads(line) for line in output.out.splitlines()], output.err


def test_score_reads_external_predictions(capsys):
    predictions = "ID;Summary\n007;Fuses cut power. Fans cool chips.\nb;Ropes.\nc;Kilns.\n"
    [row, *_], _ = run_score(capsys, predictions, "--sentences", "5")
    assert (row["id"], row["rougeL"], row["rougeLsum"], row["sentence_error"]) == ("007", 50, 100, 3)


def test_score_continues_after_unreadable_document(capsys):
    Path("data/broken.pdf").write_text("No PDF.")
    predictions = "ID,Summary,Sentences\nb,It holds.,3\n"
    [row, *_], messages = run_score(capsys, predictions, "--metrics", "sentence_error", expected_status=1)
    assert row["sentence_error"] == 2
    assert "broken.pdf" in messages


def get_mean(messages, heading):
    [line] = [line for line in messages.splitlines() if line.startswith(heading + " ")]
    return line.removeprefix(heading).split()


@pytest.mark.parametrize(
    ("name", "predictions"),
    [
        ("p.csv", "id,summary\n007,\nb,Ropes hold sails.\nc,\n"),
        (
            "p.jsonl",
            '{"id":7,"summary":""}\n{"id":"b","summary":"Ropes hold sails."}\n{"id":"c","summary":null}',
        ),
        ("p.txt", "\r\nRopes hold sails.\r\n\r\n\r\n"),
        ("p.csv", "Doc ID,Prediction\nc,\n7.0,\nb,Ropes hold sails.\n"),
    ],
)
def test_empty_prediction_scores_zero(capsys, name, predictions):
    rows, messages = run_score(capsys, predictions, "--metrics", "rouge1", name=name)
    assert {row["id"]: row["rouge1"] for row in rows} == {"007": 0, "b": 100, "c": 0}
    assert get_mean(messages, "ROUGE-1")[0] == "33.33"
    assert "Empty predictions, whose ROUGE is 0 (2)" in messages


def test_documents_without_prediction_are_counted_and_named(capsys):
    _, messages = run_score(capsys, "id,summary\nb,Ropes hold sails.\n", expected_status=1)
    assert "Documents without a prediction (2): '007', 'c'." in messages
    assert get_mean(messages, "Failed") == ["2"] and "Failures: 2." in messages


def test_documents_without_reference_are_named(capsys):
    Path("data/docs.csv").write_text("id,text,abstract\na,Kilns fire clay.,Kilns.\nb,Ropes hold sails.,\n")
    rows, messages = run_score(capsys, "id,summary\na,Kilns.\nb,Wrong.\n")
    assert [row["rouge1"] for row in rows] == [100, None]
    assert "without a reference, left out of the metrics that need one (1): 'b'." in messages


@pytest.mark.parametrize(
    ("name", "predictions", "message"),
    [
        ("p.csv", "id,summary\nb,Ropes.\nb,Sails.\n", "several rows for the id 'b'"),
        ("p.csv", "id,summary\n7.0,Fans.\n007,Fans.\n", "several rows for the id '007'"),
        ("p.csv", "id,summary,prediction\nb,Ropes.,Sails.\n", "--summary-column"),
        ("p.csv", "paper,summary\nc,A.\nb,B.\n007,C.\n", "no column of document ids"),
        ("p.txt", "Fans.\nRopes.\n", "2 summaries and no ids"),
        ("p.txt", "id\tsummary\nb\tRopes.\nc\tKilns.\n", "contains a table"),
    ],
)
def test_ambiguous_predictions_are_rejected(capsys, name, predictions, message):
    rows, messages = run_score(capsys, predictions, name=name, expected_status=2)
    assert message in messages and not rows


def test_means_are_grouped_by_distinguishing_column_and_pooled_over_seeds(capsys):
    rows = product(["early", "late"], [1, 2], ["007", "b", "c"])
    lines = [
        f"{number},{checkpoint},{seed},{doc_id},Fans."
        for number, (checkpoint, seed, doc_id) in enumerate(rows)
    ]
    _, messages = run_score(capsys, "\n".join(["row,checkpoint,seed,id,summary", *lines]))
    assert get_mean(messages, "Checkpoint") == ["early", "late"]
    assert get_mean(messages, "n") == ["3", "3"]


def test_other_columns_pass_through_unchanged(capsys):
    Path("data/docs.csv").write_text("id,text,abstract\n-a,Kilns fire clay.,Kilns.\nb,Ropes fray.,Ropes.\n")
    predictions = "id,summary,serial,version,density\n-a,Kilns.,198765432101,2.10,low\nb,Ropes.,,2.1,high\n"
    run_score(capsys, predictions, "--out", "scores.csv")
    table = pd.read_csv("scores.csv", dtype=str, keep_default_na=False)
    assert table[["serial", "version", "density_input"]].to_numpy().tolist() == [
        ["198765432101", "2.10", "low"],
        ["", "2.1", "high"],
    ]
    rows, _ = run_score(capsys, Path("scores.csv").read_text())
    assert [(row["id"], row["rouge1"]) for row in rows] == [("-a", 100), ("b", 100)]


def test_repeated_options_and_custom_metric(capsys):
    Path("command_metrics.py").write_text("def count_letters(summary, doc):\n    return len(summary)\n")
    options = (
        "--metrics keyword_recall --metrics command_metrics:count_letters --keywords fans --keywords kilns"
    )
    rows, messages = run_score(capsys, "Fans.\nRopes.\nKilns.", *options.split(), name="p.txt")
    assert [(row["keyword_recall"], row["count_letters"]) for row in rows] == [(50, 5), (0, 6), (50, 6)]
    assert get_mean(messages, "Count letters")[0] == "5.67"
