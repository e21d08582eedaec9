"""Alignment, views, greedy selection and DANCER's assembly, none of which needs a model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

import steersum as ss
from steersum.documents.sections import without_summary
from steersum.trained import dancer, factorsum
from steersum.trained.alignment import (
    align_reference,
    compute_rouge_matrix,
    find_closest_sentences,
    get_section_texts,
)
from steersum.trained.training import make_examples
from steersum.trained.training_config import TrainingConfig

PATENT = ss.Document(
    "pump",
    "TECHNICAL FIELD\nThis relates to pumps for deep wells.\nBACKGROUND\nOld pumps leak at the shaft.\n"
    "SUMMARY OF THE INVENTION\nA pump for wells. A ring seals the shaft. A spring holds the ring.\n"
    "BRIEF DESCRIPTION OF THE DRAWINGS\nFIG. 1 is a side view.\n"
    "DETAILED DESCRIPTION\nA rubber ring seals the long shaft.\nA steel spring holds the ring in place.",
    references="A ring seals the shaft. A pump for wells. A spring holds the ring. Zebras graze.",
)
tokens = st.lists(st.sampled_from(["pump", "ring", "shaft", "well", "seal"]), max_size=12)
token_lists = st.lists(tokens, min_size=1, max_size=5)


def list_examples(doc, system, **options):
    return list(make_examples([doc], TrainingConfig(data="unread", system=system, **options)))


@given(token_lists, token_lists)
def test_rouge_matrix_equals_rouge_score(sentences, paragraphs):
    sentences, paragraphs = list(map(" ".join, sentences)), list(map(" ".join, paragraphs))
    scorer = RougeScorer(["rougeL"], use_stemmer=True)
    matrix = compute_rouge_matrix(sentences, paragraphs, ["rougeL"], "recall")
    for sentence, row in zip(sentences, matrix, strict=True):
        assert row == pytest.approx([scorer.score(sentence, text)["rougeL"].recall for text in paragraphs])


@given(tokens, token_lists)
def test_closest_sentence_equals_rouge_score(query, sentences):
    query, sentences = " ".join(query), [" ".join(sentence) for sentence in sentences]
    scorer = RougeScorer(["rouge1", "rouge2"], use_stemmer=True)
    scores = [sum(score.fmeasure for score in scorer.score(query, text).values()) for text in sentences]
    assert scores[find_closest_sentences([query], sentences)[0]] == pytest.approx(max(scores))


def test_sentences_align_with_sections_and_keep_their_order():
    assert align_reference(without_summary(PATENT)) == {
        "field": ["A pump for wells."],
        "background": [],
        "drawings": [],
        "description": ["A ring seals the shaft.", "A spring holds the ring."],
    }


def test_text_without_headings_is_one_section():
    assert get_section_texts("Pumps move water.\nValves stop it.") == {
        "other": "Pumps move water.\nValves stop it."
    }


def test_section_type_token_precedes_text():
    assert (
        list_examples(PATENT, "dancer", section_types=True)[0].source
        == "<field>This relates to pumps for deep wells."
    )


def test_view_target_has_aligned_reference_sentences():
    animals = [f"{colour} {animal}" for colour in ("red", "blue") for animal in "fox owl eel ant bee".split()]  # noqa: SIM905
    doc = ss.Document(
        "zoo", " ".join(f"We saw a {t} there." for t in animals), references="A red owl. A blue ant."
    )
    examples = list_examples(doc, "factorsum", views=40)
    assert len(examples) == 40 and examples == list_examples(doc, "factorsum", views=40)
    for source, target, _ in examples:
        assert len(ss.split_sentences(source)) == 2
        assert target == " ".join(f"A {animal}." for animal in ("red owl", "blue ant") if animal in source)


CANDIDATES = [
    "Valves stop the flow.",
    "Cats sleep all day.",
    "Pumps move the water uphill.",
    "Pumps move the water upward.",
]
GUIDANCE = "Pumps move water uphill. Then valves stop its flow."


def test_select_sentences_meets_budget_in_guidance_order():
    assert factorsum.select_sentences(CANDIDATES, GUIDANCE, ss.Intent(sentences=2)) == (
        [CANDIDATES[2], CANDIDATES[0]],
        False,
    )
    assert factorsum.select_sentences(CANDIDATES, GUIDANCE, ss.Intent(words=5)) == ([CANDIDATES[2]], False)


def test_select_sentences_skips_near_duplicates_and_reports_exhaustion():
    selected, is_exhausted = factorsum.select_sentences(CANDIDATES, GUIDANCE, ss.Intent(sentences=4))
    assert is_exhausted and CANDIDATES[2] in selected and CANDIDATES[3] not in selected
    assert factorsum.select_sentences([], GUIDANCE, ss.Intent(sentences=4)) == ([], True)


@pytest.mark.parametrize(
    ("sections", "text"),
    [("all", "field drawings description"), ("preselection", "field description"), (1, "description"),
     (2, "description field"), (9, "description field drawings")],
)  # fmt: skip
def test_assemble_section_choices(sections, text):
    parts = {
        kind: {"summary": kind, "read": 10, "ended": "complete"}
        for kind in ("field", "drawings", "description")
    }
    summary = dancer.assemble(parts, sections, {"field": 0.2, "drawings": 0.01, "description": 0.9})
    assert (summary.text, summary.read) == (text, 10 * len(text.split()))


def test_summary_section_ranks_first_at_inference():
    assert dancer.select_section_kinds(list(get_section_texts(PATENT.text)), 2, {"description": 0.9}) == [
        "summary",
        "description",
    ]
