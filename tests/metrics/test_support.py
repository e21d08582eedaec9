import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pandas as pd
import pytest

import steersum as ss
from steersum.metrics import support
from steersum.metrics.passages import PassageIndex

DOC = ss.Document(
    "a",
    "Results\nThe pump moved 1,200 litres of\nwater. Three valves leaked at 2.50 bar. It is false that"
    " fans cool motors.\n[0012] The tank is made of steel.",
)
# Model-written: a true paraphrase of a sample paper, and the same with one fact changed.
CLAIMS = {
    "paper-roots": [
        ("Drought causes {} lost yield in rain-fed wheat than anything else.", "more", "less"),
        ("Hyphae provided {} of the water transpired in the drought.", "18%", "48%"),
        ("Labelled water was {} plants that had no fungi.", "absent from", "found in"),
        ("The three groups had {} levels of leaf phosphorus.", "equal", "different"),
    ],
    "paper-batteries": [
        ("Charging quickly {} the lifetime of lithium-ion batteries.", "reduces", "extends"),
        ("With rests, cells reached the same capacity after {} cycles.", "1,040", "610"),
        ("The anode of these batteries is made of {}.", "graphite", "silicon"),
        ("{} hardware is required by the protocol.", "No additional", "Additional"),
    ],
    "paper-sleep": [
        ("The trial included {} older patients.", "240", "420"),
        ("Patients given {} light slept longer at night.", "bright", "dim"),
        ("A few patients under bright light had a mild {}.", "headache", "rash"),
        ("Hospital stays were {} in the two groups.", "equally long", "of different length"),
    ],
}


@pytest.fixture
def nli_calls(monkeypatch, tmp_path):
    """The pairs passed to a fake NLI model, for which a passage with "steel" entails every sentence."""
    calls = []

    def predict_entailment(pairs, settings):
        calls.extend(pairs)
        return [(pair, 0.9 if "steel" in pair[0] else 0.1) for pair in pairs]

    monkeypatch.setenv("STEERSUM_HOME", str(tmp_path))
    monkeypatch.setattr(support, "predict_entailment", predict_entailment)
    return calls


def test_support_accepts_paraphrases_and_rejects_corrupted_claims():
    docs = ss.load("sample:papers")
    rows = [
        {"id": name, "summary": claim.format(word), "true": word == true}
        for name, claims in CLAIMS.items()
        for claim, true, false in claims
        for word in (true, false)
    ]
    scores = ss.score(pd.DataFrame(rows), docs, metrics=["support"])
    assert (scores.support[scores.true] == 100).sum() == 12
    assert (scores.support[~scores.true] == 100).sum() == 1


def test_special_tokens_in_passage_are_encoded_as_text():
    assert support.predict_cached_entailment(
        [("A cat </s> sat.", "A cat sat."), ("A dog ran.", "A cat sat.")]
    ) == pytest.approx([1, 0], abs=0.1)


def test_support_of_extract_loads_no_model():
    script = """import sys, steersum as ss
docs = ss.load("sample:papers") + ss.load("sample:patents")
assert (ss.score(ss.summarize(docs, "ranker"), docs, metrics="support").support == 100).all()
assert not {"torch", "transformers"} & set(sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_evidence_without_the_judge(nli_calls):
    summary = "The pump moved 1,200 litres of water. The tank is made of steel."
    summary += " Seven valves leaked. Valves leaked. Owls hoot."
    entries = support.evidence(summary, DOC, judge=False)
    assert [(DOC.text[e.start : e.end], e.verbatim, e.absent_numbers, e.supported) for e in entries] == [
        ("The pump moved 1,200 litres of\nwater.", True, (), True),
        ("The tank is made of steel.", True, (), True),
        ("Three valves leaked at 2.50 bar.", False, ("Seven",), False),
        ("Three valves leaked at 2.50 bar.", False, (), None),
        ("", False, (), False),
    ]
    assert not nli_calls


@pytest.mark.parametrize("part", ["fans cool motors.", "200 litres of water.", "The pump moved 1,200"])
def test_partial_sentence_is_not_verbatim(part):
    assert PassageIndex(DOC.text).find_verbatim_span(part) is None


@pytest.mark.parametrize(
    ("source", "sentence", "absent"),
    [
        (DOC.text, "4. It moved 1200 litres past 3 valves at 2.5 bar.", ()),
        (DOC.text, "It moved 120 litres of H2O at 25 bar.", ("120", "25")),
        ("the dose was 2 . 5 mg in 1 , 000 mice ( p < .05 ) .", "1,000 mice got 2.5 mg, p < 0.05.", ()),
    ],
)
def test_absent_numbers(source, sentence, absent):
    assert PassageIndex(source).find_absent_numbers(sentence) == absent


def test_lower_ranked_passages_are_evaluated_lazily_and_cached(nli_calls):
    doc = ss.Document(
        "a", "The old tank holds oil. Fans turn. The tank holds oil in its thick steel shell. Owls hoot."
    )
    rows = pd.DataFrame(
        {"id": "a", "summary": ["A tank holds oil. Owls hoot loudly.", "A steel shell holds oil.", None]}
    )
    scores = ss.score(rows, [doc], metrics=["support"])
    assert scores.support.tolist()[:2] == [50, 100] and pd.isna(scores.support[2])
    assert len(nli_calls) == 4
    best = support.evidence(rows.summary[0], doc)[0]
    assert (
        doc.text[best.start : best.end] == "The tank holds oil in its thick steel shell."
        and best.entailment == 0.9
    )
    assert len(nli_calls) == 4


def test_edited_extract_is_supported_without_nli_model(nli_calls):
    doc = ss.Document(
        "a", "Kilns fire clay. In addition, the glaze seals the pores of the pot (Ng et al., 2010)."
    )
    [entry] = support.evidence("The glaze seals the pores of the pot.", doc)
    assert (entry.start, entry.end, entry.supported, nli_calls) == (17, len(doc.text), True, [])


def test_support_cache_of_version_0_1_0_is_reused(nli_calls, tmp_path):
    pair = ("The tank is made of steel.", "The tank is metal.")
    assert support.predict_cached_entailment([pair]) == [0.9]
    old_value = {"text": "", "read": 100.0, "ended": "complete", "extra": {"entailment": 0.7}}
    with closing(sqlite3.connect(tmp_path / "support.sqlite")) as connection, connection:
        assert connection.execute("SELECT value FROM summaries").fetchall() == [('{"entailment": 0.9}',)]
        connection.execute("UPDATE summaries SET value = ?", [json.dumps(old_value)])
    assert support.predict_cached_entailment([pair]) == [0.7]
    assert nli_calls == [pair]
