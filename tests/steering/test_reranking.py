from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steersum import Intent
from steersum.metrics.readability import fkgl
from steersum.steering.candidates import CandidateScorer, RewriteOutput, estimate_faithfulness
from steersum.steering.planning import Slot
from steersum.steering.prompts import RewriteRequest
from steersum.steering.reranking import compute_grade_error, select_candidates
from steersum.steering.summary_builder import SummaryBuilder

PASSAGE = "The pump moved 40 litres of water through the Vx7 valve."
SCORER = CandidateScorer(PASSAGE)


def make_slot(passage, follows_previous=False, priority=0):
    return Slot(passage, (0, len(passage)), (), False, follows_previous, priority)


def make_candidate(text, logprob, scorer=SCORER, keywords=(), **slot_fields):
    return scorer.score_candidate(
        make_slot(text, **slot_fields), keywords, RewriteOutput(text, logprob, 0.99)
    )


def select_two_slots(candidates):
    selection = select_candidates([[candidate] for candidate in candidates], Intent(sentences=2), 2)
    return [index for index, candidate in enumerate(selection) if candidate]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The pump sent 40 litres through the Vx7 valve.", True),
        ("The pump sent 50 litres through the Vx7 valve.", False),
        ("The pump sent 40 litres through the ATP valve.", False),
        ("The pump sent water through the (Vx7 valve.", False),
        ("The pump sent the watter through the valve.", False),
        ("We sent the water through the valve.", False),
        ("The passage says that a pump moves water.", False),
        ("The pump was described by Doe et al.", False),
        ("The pump sent the water to Paris through a valve.", False),
        ("The pump ran. Water came through it.", False),
    ],
)
def test_is_valid_candidate(text, expected):
    assert SCORER.is_valid_candidate(text, RewriteRequest(PASSAGE)) == expected


def test_estimate_faithfulness_is_monotonic():
    inputs = [(-900, 0.9), (-20, 0.9), (-20, 1.0), (-5, 1.0)]
    probabilities = [estimate_faithfulness(logprob, entailment) for logprob, entailment in inputs]
    assert probabilities == sorted(set(probabilities)) and probabilities[0] > 0 and probabilities[-1] < 1


def test_select_candidates_follows_keywords_grade_and_length():
    complex_text = "Considerable quantities of water were subsequently transported."
    simple_text = "The pump sent a lot of water—on its way."
    long_text = "The pump sent a lot of the water on its long way down to the old valve."
    texts = [complex_text, simple_text, long_text]
    scorer = CandidateScorer(" ".join([PASSAGE, *texts]))
    pool = [make_candidate(text, -0.5, scorer, ["valves"]) for text in texts]
    for intent, expected in [
        (Intent(keywords="valves"), long_text),
        (Intent(grade=20), complex_text),
        (Intent(grade=1), simple_text),
        (Intent(words=16), long_text),
        (Intent(words=7), complex_text),
    ]:
        assert select_candidates([pool], intent, 1)[0].text == expected
    assert compute_grade_error(pool, Intent(grade=5)) == pytest.approx(fkgl(" ".join(texts)) - 5)


@pytest.mark.parametrize(("second_logprob", "expected"), [(-10, [0, 1]), (-50, [0, 2])])
def test_spare_slot_replaces_slot_with_improbable_rewrite(second_logprob, expected):
    candidates = [
        make_candidate("Snails climb walls at night.", -10, priority=0),
        make_candidate("Frogs sing in wet weather.", second_logprob, priority=1),
        make_candidate("Moths fly to lamps in May.", -10, priority=2),
    ]
    assert select_two_slots(candidates) == expected


def test_select_candidates_keeps_antecedent_of_anaphora():
    candidates = [
        make_candidate("Snails climb walls at night.", -12),
        make_candidate("They rest under leaves by day.", -5, follows_previous=True),
        make_candidate("Moths fly to lamps in May.", -9),
    ]
    assert select_two_slots(candidates) == [0, 1]


def test_short_list_keyword_forces_its_passage_into_summary():
    simple_text = "The pump sent a lot of water on its way."
    complex_text = (
        "Considerable depletion, "
        + "notwithstanding innumerable experimental complications, " * 3
        + "ensued."
    )
    intent = Intent(sentences=1, grade=3, keywords=["depletion", *"bcdefghijk"])
    planner = SimpleNamespace(plan_slots=lambda *_: [make_slot(simple_text), make_slot(complex_text)])
    builder = SummaryBuilder(intent, planner, CandidateScorer(f"{simple_text} {complex_text}"), 1)
    builder.rerank_candidates({}, list)
    assert [candidate.text for candidate in builder.selected_candidates] == [simple_text]
    assert builder.build_summary().text == complex_text


def test_select_candidates_prefers_lower_token_nll():
    candidate = make_candidate(PASSAGE, -10)
    pool = [replace(candidate, token_nlls=[5.0] * 9), replace(candidate, token_nlls=[3.0] * 12)]
    assert select_candidates([pool], Intent(), 1) == pool[1:]


@given(st.integers(1, 8), st.lists(st.lists(st.floats(-60, 0), min_size=1, max_size=3), max_size=10))
def test_selection_has_requested_length_or_every_slot(sentence_count, logprobs):
    pools = [[make_candidate(PASSAGE, logprob) for logprob in pool] for pool in logprobs]
    selection = select_candidates(pools, Intent(sentences=sentence_count, grade=9), sentence_count)
    assert sum(map(bool, selection)) == min(sentence_count, len(pools))
    assert all(
        candidate is None or candidate in pool for candidate, pool in zip(selection, pools, strict=True)
    )
