import math
from itertools import pairwise

import numpy as np
import pytest
import sacrebleu
from hypothesis import example, given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenizers import DefaultTokenizer

import steersum as ss
from steersum.metrics import pair
from steersum.metrics.pair import ROUGE_VARIANTS
from tests.metrics.helpers import score_summary

WORDS = "pumps pumping moved water valves the of 2.5 flow-rate naïve it's generously dying".split()  # noqa: SIM905
sentences = st.lists(st.sampled_from(WORDS), min_size=1, max_size=12).map(
    lambda w: f"The {' '.join(w)} works."
)
texts = st.lists(sentences, min_size=1, max_size=4)


@given(texts, st.lists(texts, min_size=1, max_size=3))
def test_rouge_equals_rouge_score(summary, references):
    oracle = RougeScorer(ROUGE_VARIANTS, use_stemmer=True).score_multi(
        ["\n".join(r) for r in references], "\n".join(summary)
    )
    row = score_summary(" ".join(summary), *map(" ".join, references))
    assert [row[name] for name in ROUGE_VARIANTS] == pytest.approx(
        [100 * oracle[name].fmeasure for name in ROUGE_VARIANTS]
    )


def test_rouge_lsum_splits_sentences_without_newlines():
    row = score_summary("Fans cool chips. Fuses cut power.", "Fuses cut power. Fans cool chips.")
    assert (row.rougeL, row.rougeLsum) == (50, 100)


@pytest.mark.parametrize(
    "text", ["Насос качает воду. Клапан 2 закрыт.", "Η αντλία κινεί το νερό.", "水泵输送水。"]
)
def test_non_latin_text_is_scored(text):
    row = score_summary(text, text, source=text)
    assert [row[name] for name in [*ROUGE_VARIANTS, "coverage", "novel_bigrams"]] == [100] * 5 + [0]
    assert math.isnan(row.fkgl)


def test_non_latin_rouge_counts_words_as_well_as_digits():
    assert score_summary("Насос 2 качает воду.", "Кошка 2 ловит мышей.").rouge1 == 25


@given(texts, texts)
def test_novel_bigrams_equal_definition(summary, source):
    summary_bigrams, source_bigrams = (
        list(pairwise(DefaultTokenizer(True).tokenize(" ".join(t)))) for t in (summary, source)
    )
    expected = 100 * np.mean([bigram not in source_bigrams for bigram in summary_bigrams])
    assert score_summary(" ".join(summary), source=" ".join(source)).novel_bigrams == pytest.approx(expected)


def compute_fragments(summary, source):
    """Each letter is a word."""
    return pair.Pair(" ".join(summary), pair.Source(ss.Document("a", " ".join(source)), True)).fragments


@given(st.text("abc", max_size=60), st.text("abcd", max_size=40))
@example("aab", "aaab")
@example("abcbcabb", "abcabbcbca")
def test_fragments_are_greedy_and_longest(source, summary):
    expected, start = [], 0
    while start < len(summary):
        length = max(n for n in range(len(summary) - start + 1) if summary[start : start + n] in source)
        expected += [length] * (length > 0)
        start += max(length, 1)
    assert compute_fragments(summary, source) == expected


def test_fragments_of_a_long_repetitive_text():
    assert compute_fragments("a" * 60_000, "a" * 50_000) == [50_000, 10_000]


def test_coverage_density_and_repeats():
    row = score_summary("The pump moves oil uphill.", source="the pump moves water uphill")
    assert (row.coverage, row.density) == (80, 2)
    assert score_summary("a b c d e a b c d").repeated_4grams == pytest.approx(100 / 6)


@given(texts, st.lists(texts, min_size=1, max_size=2))
def test_bleu_and_chrf_equal_sacrebleu(summary, references):
    summary, references = " ".join(summary), list(map(" ".join, references))
    row = score_summary(summary, *references, metrics=["bleu", "chrf"])
    assert row.bleu == sacrebleu.sentence_bleu(summary, references).score
    assert row.chrf == sacrebleu.sentence_chrf(summary, references).score


def test_reference_metrics_are_missing_without_reference():
    assert score_summary("Kilns.", metrics="bleu,chrf,bertscore")[["bleu", "chrf", "bertscore"]].isna().all()
