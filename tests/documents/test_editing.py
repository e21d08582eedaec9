import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steersum.documents.citations import contains_citation, remove_citations
from steersum.documents.editing import edit_sentence


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Moss grows (Roe et al., 2003; van der Poe and Ng, 2010a, b).", "Moss grows."),
        ("Moss grows (reviewed in Roe 2003) in shade [3, 5-7].", "Moss grows in shade."),
        ("Moss grows [1], [2] fast (Figure 2A–C, Figure 3—figure supplement 1).", "Moss grows fast."),
        ("moss grows @xcite in shade ( see fig . 2 ) .", "moss grows in shade ."),
        ("Loss fell (not significantly; Table 2).", "Loss fell (not significantly)."),
        ("Loss fell (Figure 2B, p = 0.4).", "Loss fell (p = 0.4)."),
        ("Loss fell (only in rats, Roe et al., 2003).", "Loss fell (only in rats)."),
    ],
)
def test_remove_citations_keeps_other_content(text, expected):
    assert remove_citations(text) == expected
    assert contains_citation(text) and not contains_citation(expected)


@pytest.mark.parametrize(
    "text",
    [
        "Cells grow in [0, 1] (n = 2000).",
        "The stay was 4 [3-6] days along the [111] axis of x[1].",
        "We use the solver of [12], as in (Roe, 2003).",
        "The flood (March 2010) hit the table (a steel one).",
        "The ring (see Figure 2 for an exception) is flat.",
        "Moss grows (but see Roe, 2003).",
    ],
)
def test_remove_citations_keeps_brackets_that_carry_meaning(text):
    assert remove_citations(text) == text


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("In one embodiment, the kiln has a flue.", "The kiln has a flue."),
        ("According to an aspect of the invention, a kiln is provided.", "A kiln is provided."),
        ("In some embodiments, the flue may be lined.", "The flue may be lined."),
        ("In another aspect, the invention provides a brick.", "The invention provides a brick."),
        ("In addition, as shown in FIG. 3, the flue bends.", "The flue bends."),
        ("As shown in FIGS. 3 and 4, the flue bends left.", "The flue bends left."),
        ("The flue, as shown in FIG. 3, bends left.", "The flue bends left."),
        ("Conclusions: The flue bends left.", "The flue bends left."),
        ("However, mRNA levels fell by half.", "mRNA levels fell by half."),
        ("In some embodiments, the flue is steel.", None),
        ("In another embodiment, the flue is clay.", None),
        ("In one embodiment, the kiln has no flue.", None),
        ("In some embodiments, the invention does not use a flue.", None),
        ("The pins are arranged as shown in FIG. 3.", None),
        ("Otherwise, the kiln stays shut.", None),
        ("However hot it gets, the kiln stays shut.", None),
        ("Thus far, no kiln has cracked.", None),
    ],
)
def test_edit_sentence_deletes_only_where_meaning_survives(sentence, expected):
    assert edit_sentence(sentence) == (expected or sentence)


FRAGMENTS = [
    "However,",
    "In one embodiment,",
    "not",
    "kilns",
    "(",
    ")",
    "[3]",
    ";",
    "Fig. 2",
    "Roe, 2003",
    ",",
]


@given(st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=12).map(" ".join))
def test_edited_words_are_a_subsequence_with_every_negation(sentence):
    edited_sentence = edit_sentence(sentence)
    source_words = iter(re.findall(r"\w+", sentence.lower()))
    assert all(word in source_words for word in re.findall(r"\w+", edited_sentence.lower()))
    assert edited_sentence.lower().count("not") == sentence.count("not")
