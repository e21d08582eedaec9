import pytest
from hypothesis import given
from hypothesis import strategies as st

import steersum as ss
from steersum.documents.editing import edit_sentence
from steersum.documents.sentences import normalize_sentence
from steersum.extractive.cohesion import has_defect, refers_back
from steersum.extractive.methods import extract_verbatim_text

FIELD = "The present invention relates to kettles that switch off before they boil dry."
PROBLEM = "Known kettles have the drawback that their element burns out when the water has gone."
SOLUTION = (
    "A kettle comprises a vessel, a cork float inside the vessel and a switch that the float holds closed."
)
BENEFIT = "An advantage of the invention is that the life of the element is increased at low cost."
PATENT = ss.Document(
    "patent",
    f"""FIELD
{FIELD}
BACKGROUND
Kettles heat water for tea. One kettle is shown in U.S. Pat. No. 1,234,567. However, k{PROBLEM[1:]}
SUMMARY
In one embodiment, a{SOLUTION[1:]} A fourth object is a quiet lid.
{BENEFIT}
DETAILED DESCRIPTION
FIG. 1 shows the kettle with its float and switch. The kettle has {"a float and a switch and " * 14}a lid.
The rod is brass. It never rusts.""",
    "Kettle that cannot boil dry",
)
TOPIC = "Here we examine how shade affects the growth of moss on roofs."
FINDING = "We found that shade doubled the growth of moss on clay roofs."
PAPER = ss.Document(
    "paper",
    f"""Introduction
Moss covers many roofs (Roe et al., 2003). Poe et al. (2010) weighed it. {TOPIC}
Results
Figure 2 shows the growth of moss in shade. Slate stayed bare [4]. This surprised the owners.
Discussion
{FINDING[:-1]} (Figure 3). Cite this article as Moss Letters 12.""",
    "Shade doubles the growth of moss on roofs",
)


def summarize_one(doc, settings=None, **intent):
    return ss.summarize(doc, "ranker", ss.Intent(**intent), store=None, **settings or {}).iloc[0]


def assert_spans_locate_sentences(row, doc):
    sources = [normalize_sentence(doc.text[start:end]) for start, end in row.spans]
    assert ss.split_sentences(row.summary) == list(map(edit_sentence, sources))


@pytest.mark.parametrize(("doc", "expected"), [(PATENT, [FIELD, SOLUTION]), (PAPER, [TOPIC, FINDING])])
def test_summary_opens_with_subject_and_states_main_point(doc, expected):
    assert ss.split_sentences(summarize_one(doc, sentences=2).summary) == expected
    row = summarize_one(doc)
    assert row.summary.startswith(expected[0]) and expected[1] in row.summary
    assert_spans_locate_sentences(row, doc)


@pytest.mark.parametrize("doc", [PATENT, PAPER])
def test_default_summary_has_no_pointer_or_overlong_sentence(doc):
    summary = summarize_one(doc).summary
    for phrase in [
        "Pat.",
        "FIG",
        "Figure",
        "et al",
        "[4]",
        "embodiment",
        "Cite this",
        "a switch and a float",
    ]:
        assert phrase not in summary


def test_dependent_sentence_comes_with_its_antecedent():
    assert summarize_one(PAPER, sentences=2, keywords="owners").summary == (
        "Slate stayed bare. This surprised the owners."
    )
    assert "surprised" not in summarize_one(PAPER, sentences=1, keywords="owners").summary


def test_text_without_subject_statement_keeps_document_order():
    text = "A kiln was built. The kiln fired red bricks for the new town hall in a single week of May."
    assert summarize_one(ss.Document("d", text)).summary == text


def test_keyword_prefers_self_contained_sentence():
    assert summarize_one(PAPER, sentences=1, keywords="growth").summary == TOPIC


def test_stated_length_is_met_with_remaining_sentences():
    assert len(summarize_one(PAPER, sentences=8).spans) == 8


def test_verbatim_gives_unedited_sentences_in_document_order():
    row = summarize_one(PAPER, {"verbatim": True}, sentences=8)
    assert row.summary == " ".join(PAPER.text[start:end] for start, end in sorted(row.spans))
    assert row.summary == extract_verbatim_text(PAPER, "ranker", ss.Intent(sentences=8))


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("These kilns crack.", True),
        ("A fourth object is a quiet lid.", True),
        ("According to the ninth aspect, the lid is quiet.", True),
        ("Heat spreads through such bricks.", True),
        ("The kiln also has a door.", True),
        ("It is made of clay.", True),
        ("It is known that kilns crack.", False),
        ("This study tests kilns such as ours.", False),
        ("Next-generation kilns are small.", False),
    ],
)
def test_refers_back(sentence, expected):
    assert refers_back(sentence) is expected


@pytest.mark.parametrize(
    "sentence",
    ["The flue described above is hot.", "Example 12 is the kiln.", "Why do kilns crack?", "© Us."],
)
def test_has_defect(sentence):
    assert has_defect(sentence)


@given(
    st.lists(st.sampled_from([*PATENT.text.split("\n"), *PAPER.text.split("\n")]), min_size=1, max_size=8),
    st.integers(1, 4),
)
def test_any_arrangement_gives_located_sentences_within_length(lines, sentence_count):
    doc = ss.Document("d", "\n".join(lines))
    row = summarize_one(doc, sentences=sentence_count)
    assert 1 <= len(row.spans) <= sentence_count
    assert_spans_locate_sentences(row, doc)


def test_brief_fills_each_column():
    row = summarize_one(PATENT, kind="brief")
    assert row[["field", "problem", "solution", "benefit"]].tolist() == [FIELD, PROBLEM, SOLUTION, BENEFIT]
    assert_spans_locate_sentences(row, PATENT)


def test_brief_takes_problem_whose_antecedent_is_unusable():
    problem = "Such elements are costly to replace."
    text = f"BACKGROUND\nU.S. Pat. No. 1,234,567 shows an element. {problem}\nSUMMARY\n"
    text += f"In one embodiment, a{SOLUTION[1:]}"
    assert summarize_one(ss.Document("p", text), kind="brief").problem == problem


def test_default_length_omits_fillers_that_a_stated_length_takes():
    details = " ".join(
        f"The bracket {number} is welded to the strut {number + 1}." for number in range(10, 60, 2)
    )
    doc = ss.Document("p", f"{FIELD} {SOLUTION} {BENEFIT} {details}", PATENT.title)
    assert "bracket" not in summarize_one(doc).summary
    assert len(summarize_one(doc, sentences=5).spans) == 5


def test_brief_leaves_unstated_columns_empty():
    text = "SUMMARY\nThe invention provides a kettle. The kettle has a vessel 10 and a float 12."
    row = summarize_one(ss.Document("p", text), {"numerals": False}, kind="brief")
    assert row[["field", "problem", "benefit"]].tolist() == ["", "", ""]
    assert row.solution == "The invention provides a kettle. The kettle has a vessel and a float."


def test_brief_of_a_paper_fails_only_its_row():
    rows = ss.summarize([PAPER, PATENT], intent=ss.Intent(kind="brief"), store=None)
    assert rows.ended.tolist() == ["failed", "complete"]
    assert "requires a patent" in rows.error[0]
