import pytest

import steersum as ss
from steersum import Intent
from steersum.steering import method
from steersum.steering.candidates import RewriteOutput
from steersum.steering.logits_processors import SentenceRequest

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PAPER = ss.load("sample:papers")[0]
PASSAGE = "The pump moved 40 litres of water through the Vx7 valve."


def test_random_model_falls_back_to_copied_passages(tiny_chat):
    intents = [Intent(sentences=3, person="third"), Intent(sentences=2, person="first", guidance=1.5)]
    rows = ss.summarize(PAPER, "steered", intents, model=tiny_chat, candidates=1, without=["revision"])
    scores = ss.score(rows, [PAPER])
    assert scores.n_sentences.tolist() == scores.copied_sentences.tolist() == [3, 2]
    assert scores.first_person[0] == 0 < scores.first_person[1]


@pytest.mark.parametrize(
    ("text", "sentence_count"), [("", 0), (f"{PASSAGE} {PASSAGE} It leaked at night in the cold.", 2)]
)
def test_short_source_is_not_padded(tiny_chat, text, sentence_count):
    row = ss.summarize(text, "steered", Intent(sentences=9), model=tiny_chat, without=["revision"]).iloc[0]
    assert (len(ss.split_sentences(row.summary)), row.ended) == (sentence_count, "short source")


def test_tokenized_source_gives_complete_sentences(tiny_chat):
    text = (
        "the details of the trigger are published elsewhere.it is clear . the tubes are old(see ref . 3 .\n"
    )
    text += "ev ) events are seen on the mirrors . we fit the spectrum to a model with two parts ."
    row = ss.summarize(text, "steered", Intent(sentences=2), model=tiny_chat, without=["revision"]).iloc[0]
    assert len(ss.split_sentences(row.summary)) == 2
    assert row.summary.count("(") == row.summary.count(")")


@pytest.mark.parametrize(
    ("rewrite", "without", "is_selected"),
    [
        ("A pump sent 40 litres of water through its Vx7 valve.", [], True),
        ("The valve moved 40 litres of oil into the Vx7 pump.", [], False),
        ("The valve moved 40 litres of oil into the Vx7 pump.", ["checker"], True),
    ],
)
def test_checker_drops_rewrite_that_passage_does_not_entail(
    tiny_chat, monkeypatch, rewrite, without, is_selected
):
    def generate_fixed_rewrite(requests, settings):
        yield from ()
        return dict.fromkeys(requests, RewriteOutput(rewrite, -1.0))

    monkeypatch.setattr(method, "_generate_rewrites", generate_fixed_rewrite)
    rows = ss.summarize(PASSAGE, "steered", Intent(sentences=1), model=tiny_chat, without=without, store=None)
    assert rows.summary[0] == (rewrite if is_selected else PASSAGE)


def test_real_model_meets_intents_and_shares_rewrites(monkeypatch):
    rewrites = []

    def create_request(chat, features, rewrite, seed):
        rewrites.append(rewrite)
        return SentenceRequest(chat, features, rewrite, seed)

    monkeypatch.setattr(method, "SentenceRequest", create_request)
    keyword = max(PAPER.title.split(), key=len).lower()
    intents = [Intent(sentences=n, person="third", keywords=[keyword], kind="lay summary") for n in (3, 4)]
    scores = ss.score(ss.summarize(PAPER, "steered", intents, model=SMALL_MODEL, store=None), [PAPER])
    assert (
        scores[["sentence_error", "first_person", "keyword_recall"]].to_numpy().tolist() == [[0, 0, 100]] * 2
    )
    assert (scores.copied_sentences < scores.n_sentences).all()
    assert 0 < len({rewrite.passage for rewrite in rewrites}) < 14

    ss.summarize(PAPER, "steered", intents[0], model=SMALL_MODEL, store=None)
    assert len(rewrites) == len(set(rewrites))


@pytest.mark.parametrize(
    ("keyword", "expected"), [("TNF-alpha", "TNF-α"), ("C++", "C++"), ("heat pump", "heat pump")]
)
def test_keywords_match_as_phrases(tiny_chat, keyword, expected):
    text = (
        "The pump gave off heat while it fed vitamin C and TNF-γ to the cells in the tank."
        " Levels of TNF-α rose in the treated cells. The controller was written in C++ last year."
        " A heat pump warmed the room at night."
    )
    intent = Intent(sentences=1, keywords=[keyword, "C#"])
    row = ss.summarize(text, "steered", intent, model=tiny_chat, candidates=1, without=["revision"]).iloc[0]
    assert expected in row.summary and row.missing_keywords == ["C#"]


def test_new_ranker_weights_are_not_served_from_store(tiny_chat, monkeypatch):
    settings = {"model": tiny_chat, "candidates": 1, "without": ["revision", "checker"]}
    assert ss.summarize(PASSAGE, "steered", **settings).summary[0] == PASSAGE
    monkeypatch.setattr(method.SummaryBuilder, "build_summary", lambda _: method.Summary("Planned again."))
    assert ss.summarize(PASSAGE, "steered", **settings).summary[0] == PASSAGE
    monkeypatch.setattr(method, "compute_weights_hash", lambda: "retrained")
    assert ss.summarize(PASSAGE, "steered", **settings).summary[0] == "Planned again."
