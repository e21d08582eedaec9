import json

import pytest

import steersum as ss
from steersum import Document, Intent
from steersum.pipeline.options import run_options

TEXT = "Pumps move water through the plant. Valves stop the flow at night. Filters catch the sand."
DOCS = [
    Document("a", TEXT, references=["Pumps and valves."], meta={"abstract": "x"}),
    Document("b", TEXT[36:]),
]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ss.summarize(TEXT, ["lead", "lsa"]), "one name or one function"),
        (lambda: ss.summarize(TEXT, "textrnk"), "Did you mean 'textrank'"),
        (lambda: ss.summarize(TEXT, "llm", Intent(grade=9)), "does not support grade. Use steered"),
        (lambda: ss.summarize(TEXT, "lead", Intent(person="first")), "does not support person. Use llm"),
        (lambda: ss.summarize(TEXT, "llm", temprature=1), "Did you mean 'temperature'"),
        (lambda: ss.summarize(TEXT, sentences=2), r"intent=Intent\(sentences"),
        (lambda: ss.summarize(TEXT, model="some/model"), "uses no model"),
        (lambda: ss.summarize(TEXT, "llm", model="./no/such/directory"), "no/such/directory"),
        (lambda: ss.summarize(DOCS, intent={"a": Intent()}), "no Intent for the document 'b'"),
        (lambda: ss.summarize(DOCS * 2), "id 'a'"),
        (lambda: ss.summarize(["paper.pdf"]), "Read files with `load`"),
    ],
)
def test_summarize_rejects_invalid_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_rows_are_ordered_by_document_then_intent():
    intents = [Intent(sentences=1), {"a": Intent(sentences=3), "b": Intent(sentences=2)}]
    rows = ss.summarize(DOCS, "lead", intents)
    assert list(zip(rows.id, rows.sentences, strict=True)) == [("a", 1), ("a", 3), ("b", 1), ("b", 2)]
    assert rows.summary[1] == TEXT


def test_empty_input_returns_empty_frame_with_columns():
    rows = ss.summarize([], "lead")
    assert rows.empty
    assert {"id", "summary", "read", "ended"} <= set(rows.columns)


def test_only_oracle_receives_references(received_requests):
    for method in ("lead", "oracle"):
        ss.summarize(DOCS[0], method, store=None)
    visible_fields = [(doc.references, doc.meta) for doc, _ in received_requests]
    assert visible_fields == [((), {}), (("Pumps and valves.",), {})]


def test_dry_run_logs_prompts_and_stores_nothing(received_requests, tiny_chat, tmp_path, monkeypatch):
    arguments = {"intent": Intent(sentences=2, guidance=2), "model": tiny_chat, "store": tmp_path / "store"}
    with monkeypatch.context() as patch:
        patch.setattr(run_options, "dry_run_log", tmp_path / "log")
        ss.summarize(TEXT, "llm", **arguments)
    record = json.loads((tmp_path / "log").read_text())
    assert not received_requests
    assert record["prompt"].endswith("2 sentences.")
    assert record["negative_prompt"].endswith("above.")
    assert ss.summarize(TEXT, "llm", **arguments).summary[0] == "1"
