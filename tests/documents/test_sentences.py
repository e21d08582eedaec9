import json
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steersum.documents.sentences import find_sentence_spans, join_sentences, split_sentences
from steersum.documents.words import count_words, tokenize_stems

CASES = [
    ["A clutch is known from U.S. Pat. No. 7,654,321.", "It slips."],
    ["In FIG. 2A, the cam 14 lifts.", "FIGS. 3 and 4 show the rod 16."],
    ["Light gases, i.e. helium or neon, escape.", "Argon stays."],
    ["Roe et al. (2003) weighed it, as did Poe et al.", "The mass was 0.25 g."],
    ["The wire is made of Cu.", "It was held at 80 °C.", "Nothing melted."],
    ["The sign read “no entry.”", "Was it true?", "Yes!"],
    ["B. subtilis was a gift from J. R. Roe in St. Louis.", "Mice lacked vitamin D.", "Bones bent."],
    ["The promoter was cut.", "p53 levels rose.", "tRNA did not."],
    ["It was noted early.[3-5]", "Nobody knew why.12,13", "We do."],
    ["see eq . 4 and ref . @xcite , e.g. for e . coli .", "we fit it ."],
    ["Насос качает воду.", "Клапан закрыт."],
    ["It is known from No. WO 2004/123456 and No. DE 44 12 345.", "Suppl. Table S2 and Fig. A list more."],
    ["The magnet is made of Co.", "Cooling hardens it at 20 Pa.", "Nothing from Acme Co. Ltd. is used."],
    ["1. Pumps move water.", "2. Valves stop it."],
]


@pytest.mark.parametrize("sentences", CASES)
@pytest.mark.parametrize("separator", [" ", "\n", "  \r\n"])
def test_split_sentences_at_terminators(sentences, separator):
    assert split_sentences(separator.join(sentences)) == sentences


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("The rod warms the\nOhm cell slowly.", ["The rod warms the Ohm cell slowly."]),
        ("Results\nThe rod warms.", ["Results", "The rod warms."]),
        ("## Aim\nto warm it\n\n- one\n- two", ["## Aim", "to warm it", "- one", "- two"]),
        ("It has:\na rod;\na cell.", ["It has: a rod; a cell."]),
        ("It works.\n\n---\n\nIt does.", ["It works. ---", "It does."]),
        ("水泵送水。阀门关闭。", ["水泵送水。", "阀门关闭。"]),
        (
            "The seal burst.The tank emptied.Water ran out.",
            ["The seal burst.", "The tank emptied.", "Water ran out."],
        ),
        ("Call torch.Tensor or java.util.List here.", ["Call torch.Tensor or java.util.List here."]),
        ("The kiln is fired with\n\ndry oak.\n\nIt cools.", ["The kiln is fired with dry oak.", "It cools."]),
        (
            "The win-\nter was well-\nknown in pre-\nand post-\nwar IL-\n6 work.",
            ["The winter was well-known in pre- and postwar IL-6 work."],
        ),
        (" \n", []),
    ],
)
def test_split_sentences_at_line_breaks(text, sentences):
    assert split_sentences(text) == sentences


def test_wrapped_line_continues_before_proper_noun():
    text = "Every sample from the spring went through\nFourier analysis before anyone looked."
    assert len(split_sentences(text)) == 1


@pytest.mark.parametrize("newline", ["\n", "\n\n", "\r\n\r\n"])
@pytest.mark.parametrize("width", [40, 55, 72])
def test_wrapped_text_splits_like_clean_text(newline, width):
    sentences = [
        "The brick kiln stands on a low hill above the slow river that crosses northern Flanders in winter.",
        "Every batch that the masons fired there during the wet spring passed a strict inspection.",
        "Nothing cracked while the wind blew from the east, although the roof leaked twice.",
    ]
    assert split_sentences(newline.join(textwrap.wrap(" ".join(sentences), width))) == sentences


def test_shared_cases(shared):
    for line in (shared / "cases" / "sentences.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        assert split_sentences(case["text"]) == case["sentences"]


PIECES = st.sampled_from(
    [*'.?!。 \n\r\t\xa0\x1c"()[]*#-,:aA1é', "Fig", "et al", "e.g", "The", "[12]", ". ", "word"]
)


@settings(max_examples=500)
@given(st.lists(PIECES, max_size=40).map("".join) | st.text())
def test_spans_cover_every_character_in_order(text):
    spans = find_sentence_spans(text)
    assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(text.split())
    assert all(text[start:end] == text[start:end].strip() != "" for start, end in spans)


def test_count_words():
    assert count_words("A well-known fit , of 2.5 ( % ) — да _") == 6


@given(
    st.lists(
        st.sampled_from(["Running", "ponies", "it's", "3.5", "a_b", "X-rays", "(", "dying"])
        | st.text(st.characters(max_codepoint=127))
    ).map(" ".join)
)
def test_tokenize_stems_matches_rouge_score(text):
    peer = pytest.importorskip("rouge_score.tokenizers")
    assert tokenize_stems(text) == peer.DefaultTokenizer(use_stemmer=True).tokenize(text)
    assert tokenize_stems(f"{text} é") == [*tokenize_stems(text), "é"]


def test_tokenize_stems_keeps_other_scripts():
    assert tokenize_stems("Насос, α-helices and the driver’s") == [
        "насос",
        "α",
        "helic",
        "and",
        "the",
        "driver",
        "s",
    ]


def test_join_sentences_round_trips():
    sentences = ["It binds MHC Class I.", "Cancer cells hide.", "An item with no stop", "They grow."]
    assert split_sentences(join_sentences(sentences)) == sentences
    assert join_sentences(sentences).count("\n\n") == 2
    lowercase_sentences = ["an item that has no stop", "another one follows it"]
    assert split_sentences(join_sentences(lowercase_sentences)) == lowercase_sentences
