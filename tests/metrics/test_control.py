import pytest
from rouge_score.rouge_scorer import RougeScorer

import steersum as ss
from steersum.metrics.control import is_first_person
from tests.metrics.helpers import score_summary


@pytest.mark.parametrize(
    ("sentence", "first"),
    [
        ("We won.", True),
        ("here , our model wins .", True),
        ("“We’ve won.”", True),
        ("Weeds grow, well.", False),
        ("Then we won.", False),
        ("Ours won.", False),
    ],
)
def test_is_first_person(sentence, first):
    assert is_first_person(sentence) is first


def test_first_person_counts_each_sentence_once():
    assert score_summary("We built it, our way.").first_person == 100


@pytest.mark.parametrize(
    ("summary", "ended", "count", "error"),
    [
        ("It turns. It then", "cut", 1, 1),
        ("It turns. It stops. It then", "cut", 2, 1),
        ("It", "cut", 0, 2),
        ("It turns. It weighs 2.", "cut", 1, 1),
        ("It turns. Ng et al.", "cut", 1, 1),
        ("It turns. It “stops.”", "cut", 2, 0),
        ("It turns. It stops", "complete", 2, 0),
    ],
)
def test_truncated_fragment_is_not_counted_as_sentence(summary, ended, count, error):
    row = score_summary(summary, sentences=2, ended=ended)
    assert (row.n_sentences, row.sentence_error) == (count, error)


def test_target_argument_overrides_row_columns():
    columns = {"sentences": 3, "keywords": ("pumping", "heat flow")}
    row = score_summary("Pumps move heat.", **columns)
    assert (row.sentence_error, row.keyword_recall) == (2, pytest.approx(200 / 3))
    row = score_summary("Pumps move heat.", target={"a": ss.Intent(sentences=1, keywords="oil")}, **columns)
    assert (row.sentence_error, row.keyword_recall, row.sentences) == (0, 0, 3)
    with pytest.raises(ValueError, match="no Intent for the document 'a'"):
        score_summary("Pumps.", target={"b": ss.Intent()})


@pytest.mark.parametrize(
    ("keywords", "summary", "expected"),
    [
        ("IFN-β", "IFN-γ rose.", 0),
        ("IFN-β", "IFN-beta rose.", 100),
        ("C++, kilns", "Vitamin C and a kiln.", 50),
        ("1,4-dioxane", "We added 1,4-dioxane.", 100),
        ("клапан", "Клапан закрыт.", 100),
    ],
)
def test_keyword_recall_keeps_symbols(keywords, summary, expected):
    assert score_summary(summary, keywords=keywords).keyword_recall == expected


def test_keyword_recall_of_words_equals_rouge1_recall():
    keywords, summary = "pumps, pumping, heat-resistant, cas9, flow rate", "Cas9 pumps resist the heat."
    expected = RougeScorer(["rouge1"], use_stemmer=True).score(keywords, summary)["rouge1"].recall
    assert score_summary(summary, keywords=keywords).keyword_recall == pytest.approx(100 * expected)
