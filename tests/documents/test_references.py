"""Removal of reference summaries from the text."""

import json

import pytest

from steersum.documents.document import Document
from steersum.documents.loading import remove_references

ABSTRACT = "A wind pump lifted well-water for a year. It needed no naïve repair."
BODY = "Introduction\nFarms need water. We tested two pumps."


def remove_from_text(text, reference=ABSTRACT):
    return remove_references(Document("a", text, references=[reference])).text


@pytest.mark.parametrize(
    "copy",
    [
        ABSTRACT,
        ABSTRACT.upper(),
        f"Abstract\n\n{ABSTRACT}",
        f"ABSTRACT: {ABSTRACT}",
        f"In one aspect, {ABSTRACT.lower()}",
        "a wind pump lif-\nted well water for a year . it needed no naive repair .",
        "Background: A wind pump lifted well–water for a year.\nResults: It needed no naïve repair.",
    ],
)
@pytest.mark.parametrize("template", ["{copy}\n{body}", "{body} {copy}", "{copy}\n{body}\n{copy}"])
def test_remove_references_removes_each_copy(copy, template):
    assert remove_from_text(template.format(copy=copy, body=BODY)) == BODY


@pytest.mark.parametrize(
    ("text", "reference"),
    [
        (f"{BODY} It needed no naïve repair.", ABSTRACT),
        ("The drawing shows a pump.", "A pump."),
        ("Pumps help farmers.", "Pumps help."),
        (BODY, "..."),
    ],
)
def test_remove_references_keeps_partial_overlap(text, reference):
    assert remove_from_text(text, reference) == text


def test_remove_references_handles_short_and_non_latin_references():
    assert remove_from_text(f"Pumps help. {BODY}", "Pumps help.") == BODY
    assert remove_from_text("Насос работает. Вода идёт.", "НАСОС РАБОТАЕТ") == "Вода идёт."


def test_remove_references_warns_when_text_is_only_the_reference():
    doc = remove_references(remove_references(Document("a", ABSTRACT, references=[ABSTRACT])))
    assert doc.text == ABSTRACT
    assert len(doc.meta["warnings"]) == 1


@pytest.mark.parametrize("seed", [None, 1])
def test_load_removes_abstract_only_if_it_is_the_reference(load_bytes, seed):
    row = json.dumps({"text": f"{ABSTRACT}\n{BODY}", "abstract": ABSTRACT, "digest": "Wind can lift water."})
    assert load_bytes("a.json", row, seed=seed)[0].text == BODY
    assert load_bytes("a.json", row, seed=seed, reference_column="digest")[0].text.startswith(ABSTRACT)
