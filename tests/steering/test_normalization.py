import pytest

from steersum.documents.words import tokenize_content_words
from steersum.steering.normalization import (
    convert_to_third_person,
    expand_abbreviations,
    find_abbreviations,
    normalize_passage,
    select_longest_sentence,
)
from steersum.steering.plain_words import PLAIN_WORDS, replace_complex_words


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("However, snails climb (Doe et al., 2011; Figure 2A).", "Snails climb."),
        (
            "Here we show that heat shock protein (HSP) rose (n = 12).",
            "We show that heat shock protein (HSP) rose.",
        ),
        (
            "the de - identified data @xcite , in replacement , are few .",
            "The de-identified data, in replacement, are few.",
        ),
        ("mRNA levels fell", "mRNA levels fell."),
    ],
)
def test_normalize_passage(source, expected):
    assert normalize_passage(source) == expected


def test_abbreviations_expand_from_definitions():
    text = "Microtubules (MTs) are microtubules. They bind a nucleic acid (NA) in water (PBS)."
    long_forms = find_abbreviations(text)
    assert long_forms == {"MT": "microtubule", "NA": "nucleic acid"}
    assert (
        expand_abbreviations("MTs bind an NA (NA) in PBS.", long_forms)
        == "Microtubules bind a nucleic acid in PBS."
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Numerous snails are unable to generate an additional shell.",
            "Many snails cannot make an extra shell.",
        ),
        ("In order to feed, an entire colony utilizes mRNA.", "To feed, a whole colony uses mRNA."),
        ("mRNA is required for it.", "mRNA is needed for it."),
        ("NASA subsequently left.", "NASA later left."),
        ("The more numerous self-generated waves are viable.", None),
        ("Tubes inhibited the flow.", None),  # a keyword
    ],
)
def test_replace_complex_words_preserves_grammar_and_keywords(text, expected):
    assert replace_complex_words(text, tokenize_content_words("inhibition")) == (expected or text)


def test_replace_complex_words_is_idempotent():
    texts = [f"It is {replacement} here." for replacement in PLAIN_WORDS.values()]
    assert [replace_complex_words(text, set()) for text in texts] == texts


def test_third_person_names_authors_once():
    assert (
        convert_to_third_person("We think our trap works.", "researchers")
        == "The researchers think their trap works."
    )
    assert (
        convert_to_third_person("Our results hold in the US.", "researchers") == "The results hold in the US."
    )
    generic_our = convert_to_third_person("Our ancestors shaped our sample.", "researchers")
    assert generic_our == "Human ancestors shaped the researchers' sample."


def test_select_longest_sentence():
    text = "It is published elsewhere. it is clear that tubes age."
    assert select_longest_sentence(text) == "It is clear that tubes age."
