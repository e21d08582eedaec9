import gzip
import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import steersum as ss
from steersum.documents.prose import extract_prose_sentences
from steersum.documents.sections import (
    remove_front_matter,
    sections,
    without_summary,
)

PATENT = """CROSS-REFERENCE TO RELATED APPLICATIONS
This case follows an earlier one.
BACKGROUND OF THE INVENTION
1. Field of the Invention
[0001] The invention relates to kettles.
2. Description of the Related Art
[0002] Kettles boil dry. One is in U.S. Pat. No. 1,234,567, which is incorporated by reference.
{summary}
Technical Problem
A dry kettle burns.
SOLUTION TO PROBLEM
A float cuts the power.
First Embodiment
The float is cork.
BRIEF DESCRIPTION OF THE DRAWINGS
FIG. 1 is a side view.
DETAILED DESCRIPTION
The kettle 10 holds a float 12.
Results
It never burned. Changes may be made without departing from the spirit of the invention."""
NAMES = ["SUMMARY", "Brief Summary", "3. Summary of the Invention", "DISCLOSURE OF THE INVENTION:"]
NAMES += ["Brief Description of the Invention", "## Summary", "OBJECTS AND SUMMARY", "[0003] SUMMARY"]
TEXT = PATENT.format(summary="SUMMARY")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\n\n"])
def test_without_summary_removes_subsections(name, newline):
    text = PATENT.format(summary=name).replace("\n", newline)
    kinds = ["references", "background", "field", "related art", *["summary"] * 4, "drawings"]
    assert [section.kind for section in sections(text)] == [*kinds, "description", "description"]
    remaining_text = without_summary(ss.Document("p", text)).text
    assert (
        remaining_text == text[: text.index(name)] + text[text.index("BRIEF DESCRIPTION OF THE DRAWINGS") :]
    )


def test_summarize_reads_summary_section():
    rows = ss.summarize(TEXT, intent=ss.Intent(sentences=20), store=None)
    assert "A float cuts the power." in rows.summary[0]


def test_without_summary_keeps_only_description():
    doc = ss.Document("p", "BACKGROUND\nKettles burn.\nDISCLOSURE OF THE INVENTION\nA float helps.")
    assert without_summary(doc) == doc


def test_prose_excludes_headings_numbers_and_boilerplate():
    sentences = extract_prose_sentences(TEXT)
    assert [s.text for s in sentences[:3]] == [
        "The invention relates to kettles.",
        "Kettles boil dry.",
        "A dry kettle burns.",
    ]
    assert sentences[-1].text == "It never burned."
    assert all(TEXT[s.start : s.end] == s.text for s in sentences)


def test_prose_excludes_list_fragment():
    piece = "Closing and securing the lid of the kettle, so that no steam can escape while it is boiling; and"
    assert [s.text for s in extract_prose_sentences(f"The kettle boils.\n\n{piece}\n\nIt clicks.")] == [
        "The kettle boils.",
        "It clicks.",
    ]


def test_sections_of_paper():
    text = (
        "Abstract\nWe boil.\n1 Introduction\nWater is wet.\n2 Materials and methods\nWe heat it.\n"
        "Choice of the kettle\nIt is steel.\n3 Results\nIt boils.\n"
        "4 Summary\nHeat works.\nReferences\nRoe, 1990."
    )
    kinds = ["abstract", "introduction", "methods", "methods", "results", "conclusion", "back matter"]
    assert [section.kind for section in sections(text)] == kinds
    assert remove_front_matter(ss.Document("p", text)).text.startswith("1 Introduction")
    assert extract_prose_sentences(text)[-1].text == "Heat works."


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from([*TEXT.split("\n"), "", " ", "[0004]", "**", "- "]) | st.text(max_size=9)).map(
        "\n".join
    )
)
def test_sections_cover_any_text(text):
    assert "".join(text[section.start : section.end] for section in sections(text)) == text
    assert all(s.text == " ".join(text[s.start : s.end].split()) != "" for s in extract_prose_sentences(text))


def test_uppercase_headings_match_corpus_labels(shared):
    with gzip.open(shared / "corpora" / "patents" / "validation.jsonl.gz") as file:
        docs = [json.loads(line) for line in file]
    expected = Counter((d["id"], h) for d in docs for h in d["headings"] if h.isupper())
    detected = Counter((d["id"], s.heading) for d in docs for s in sections(d["text"]) if s.heading.isupper())
    assert (expected & detected).total() >= 0.95 * max(expected.total(), detected.total())


def extract_texts(text):
    return [sentence.text for sentence in extract_prose_sentences(text)]


@pytest.mark.parametrize(
    "heading", ["Funding", "Acknowledgements", "CROSS-REFERENCE TO RELATED APPLICATIONS"]
)
@pytest.mark.parametrize("separator", ["\n", "\n\n"])
def test_statement_section_ends_before_body_text(heading, separator):
    lines = [
        "We built a kiln.",
        heading,
        "A guild paid.",
        "We thank the masons.",
        "It fired well. No brick broke.",
    ]
    assert extract_texts(separator.join(lines)) == ["We built a kiln.", "It fired well.", "No brick broke."]


def test_bibliography_is_excluded_whole():
    text = "We built a kiln.\nReferences\nKilns of the north.\nBricks and how to fire them."
    assert extract_texts(text) == ["We built a kiln."]


@pytest.mark.parametrize("opening", ["We studied ferries.", "The present invention relates to ferries."])
def test_prose_that_resembles_boilerplate_is_kept(opening):
    sentences = [opening, "Boats departing from the pier ran late.", "Government support kept fares low."]
    assert extract_texts(" ".join(sentences)) == sentences


def test_patent_boilerplate_is_prose_in_a_paper():
    sentences = ["We studied ferries.", "Storms limit the scope of the timetable."]
    assert extract_texts(" ".join(sentences)) == sentences


@pytest.mark.parametrize("markers", [["-", "-"], ["•", "•"], ["1.", "2."], ["1)", "2)"]])
def test_list_items_without_full_stop_are_prose(markers):
    text = f"We fired bricks.\n\n{markers[0]} Cracks fell by half\n{markers[1]} Costs rose\n\nThe kiln stood."
    assert extract_texts(text) == ["We fired bricks.", "Cracks fell by half", "Costs rose", "The kiln stood."]


def test_text_without_full_stops_keeps_short_lines():
    lines = [f"Batch {number} cracked" for number in "ABCDEF"] + [
        "The last kiln " + "ran on and " * 8 + "stopped"
    ]
    assert set(extract_texts("\n\n".join(lines))) >= {*lines[:3], lines[-1]}


def test_numbered_headings_with_a_bar():
    text = "1 | Introduction\nKilns crack.\n2 | Case Presentation\nOne did."
    assert [section.kind for section in sections(text)] == ["introduction", "results"]
