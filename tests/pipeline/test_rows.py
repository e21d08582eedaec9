import pytest

import steersum as ss
from steersum import Document, Intent
from steersum.methods import METHODS, Method, Summary
from steersum.settings import Settings
from steersum.store import Store

TEXT = "Pumps move water through the plant. Valves stop the flow at night. Filters catch the sand."
FRENCH_TEXT = "Les pompes déplacent l'eau dans une usine, et les vannes sont fermées pour la nuit."


@pytest.mark.parametrize(
    ("summary", "intent", "expected"),
    [
        (Summary(TEXT), Intent(), []),
        (Summary(TEXT), Intent(sentences=3, keywords="valve", person="third"), []),
        (Summary(TEXT), Intent(sentences=5), ["sentences"]),
        (Summary("Pumps move water. Valves stop", ended="cut"), Intent(sentences=2), ["sentences"]),
        (Summary(TEXT), Intent(words=17), []),
        (Summary(TEXT), Intent(words=14), ["words"]),
        (Summary(TEXT), Intent(keywords="C#, sand, tin"), ["keywords: C#", "keywords: tin"]),
        (Summary(TEXT), Intent(person="first"), ["person"]),
        (Summary("We built a pump."), Intent(person="third"), ["person"]),
        (Summary("Pumps deliver water to the village."), Intent(grade=6), []),
        (Summary(TEXT), Intent(grade=12), ["grade"]),
        (Summary("", ended="short source"), Intent(grade=8, sentences=1), ["sentences", "grade"]),
        (Summary(TEXT, extra={"unmet_constraints": ["guidance"]}), Intent(words=3), ["words", "guidance"]),
        (Summary.from_error("No reply."), Intent(sentences=2), []),
    ],
)
def test_unmet_constraints_lists_missed_fields(summary, intent, expected):
    assert ss.summarize(TEXT, lambda doc, intent: summary, intent).unmet_constraints[0] == expected


def test_cached_row_has_unmet_constraints_and_current_metadata(tmp_path):
    arguments = {"method": "lead", "intent": Intent(keywords="tin"), "store": tmp_path / "store"}
    assert ss.summarize(Document("scan", TEXT), **arguments).read[0] == 100
    meta = {"unread_characters": 3 * len(TEXT), "warnings": ["Pages 2-4 have no text."]}
    row = ss.summarize(Document("scan", TEXT, meta=meta), **arguments).iloc[0]
    assert (row.read, row.warnings, row.unmet_constraints) == (25, meta["warnings"], ["keywords: tin"])


def test_non_english_document_fails_alone(caplog):
    rows = ss.summarize([Document("fr", FRENCH_TEXT), Document("en", TEXT)], "lead", store=None)
    assert rows.ended.tolist()[0] == "failed" != rows.ended[1]
    assert "not English" in rows.error[0]
    assert "1 of 2 summaries failed" in caplog.text and "'fr'" in caplog.text


def test_lone_surrogates_are_replaced_in_input_and_output():
    doc = Document("caf\udce9", "Pumps move \ud83d water through the plant.")
    assert ss.summarize(doc, "lead").loc[0, ["id", "summary"]].tolist() == [
        "caf\ufffd",
        doc.text.replace("\ud83d", "\ufffd"),
    ]
    assert ss.summarize(TEXT, lambda doc, intent: "Half \ud83d").summary[0] == "Half \ufffd"


def test_reference_in_text_is_withheld_and_spans_index_original_text():
    reference = (
        "This study compares three kinds of pump in a working plant. It finds that the smallest is the best."
    )
    doc = Document("a", f"{reference}\n\n{TEXT}", references=[reference])
    row = ss.summarize(doc, "lead", Intent(sentences=2), store=None).iloc[0]
    assert row.summary == "Pumps move water through the plant. Valves stop the flow at night."
    assert " ".join(doc.text[start:end] for start, end in row.spans) == row.summary


@pytest.fixture
def register_method(monkeypatch):
    """Register a batching method `test`, which calls `check_document` on all documents before it yields."""

    def register_checker(check_document, batch_size=4):
        def summarize_in_batches(requests, settings: Settings):
            for start in range(0, len(requests), batch_size):
                batch = requests[start : start + batch_size]
                for doc, _ in batch:
                    check_document(doc)
                yield from ((index, Summary(doc.text)) for index, (doc, _) in enumerate(batch, start))

        monkeypatch.setitem(METHODS, "test", Method(lambda: summarize_in_batches, is_fast=True))

    return register_checker


DOCS = [Document(str(index), f"Pump {index} moves water.") for index in range(12)]


@pytest.mark.parametrize("bad_ids", [{"0"}, {"5", "11"}, set("0123456")])
def test_exception_fails_only_its_document(bad_ids, register_method):
    register_method(lambda doc: 1 / (doc.id not in bad_ids))
    rows = ss.summarize(DOCS, "test", store=None)
    assert set(rows.id[rows.ended == "failed"]) == bad_ids
    assert set(rows.error.dropna()) == {"ZeroDivisionError: division by zero"}
    assert rows.summary.dropna().tolist() == [doc.text for doc in DOCS if doc.id not in bad_ids]


@pytest.mark.parametrize("error", [ValueError("The weights do not load."), ConnectionError("No server.")])
def test_document_independent_error_stops_run_and_keeps_finished_rows(error, register_method, monkeypatch):
    checked_ids, stored_values = [], {}

    def raise_after_first_batch(doc):
        checked_ids.append(doc.id)
        if len(checked_ids) > 4:
            raise error

    register_method(raise_after_first_batch)
    monkeypatch.setattr(Store, "put_many", lambda self, values: stored_values.update(values))
    with pytest.raises(type(error), match=str(error)):
        ss.summarize(DOCS, "test", store=None)
    assert len(checked_ids) <= 6
    assert len(stored_values) == 4


def test_oracle_fails_only_document_without_reference():
    rows = ss.summarize([Document("a", TEXT), Document("b", TEXT, references=["Pumps."])], "oracle")
    assert rows.ended[0] == "failed" != rows.ended[1]
