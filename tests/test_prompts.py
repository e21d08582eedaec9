import pytest

from steersum import Intent
from steersum.prompts import build_instruction, build_prompt, count_used_characters
from steersum.settings import PromptSettings


@pytest.mark.parametrize(
    ("intent", "expected"),
    [
        (Intent(), "Write a summary of the article above."),
        (Intent(kind="abstract", sentences=1), "Write an abstract of the article above in 1 sentence."),
        (Intent(kind="lay summary", words=90), "Write a lay summary of the article above in 90 words."),
        (Intent(sentences=14, person="third"), "Write a summary of the article above in 14 sentences."),
        (
            Intent(sentences=6, person="first", keywords="heat, flow,"),
            "Write a summary of the article above in 6 sentences."
            " Focus on the following keywords: heat, flow."
            ' Write in first person "we" when applicable.',
        ),
    ],
)
def test_default_prompt_matches_paper(intent, expected):
    assert build_instruction(intent) == expected
    assert build_prompt("Text.", intent) == f"Article: Text.\n{expected}"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"sentence": 3}, "Did you mean 'sentences'"),
        ({"sentences": 0}, "sentences=0"),
        ({"sentences": 2, "words": 40}, "not both"),
        ({"keywords": [1]}, "list of strings"),
    ],
)
def test_intent_rejects_invalid_fields(fields, message):
    with pytest.raises(ValueError, match=message):
        Intent(**fields)


def test_keyword_string_keeps_comma_between_digits():
    assert Intent(keywords="2,4-dinitrophenol, heat").keywords == ("2,4-dinitrophenol", "heat")


def parse_template(value):
    return PromptSettings(prompt_template=value).prompt_template


def test_template_receives_text_title_and_intent():
    template = parse_template("{{ title }}|{{ text }}|{{ keywords }}|{{ grade }}|{% if words %}x{% endif %}")
    prompt = build_prompt("Body.", Intent(keywords=["heat", "flow"], grade=9), template, "Pumps")
    assert prompt == "Pumps|Body.|heat, flow|9|"


def test_unset_field_is_false_and_none():
    source = (
        "{{ text }} {{ words is none }} {{ person == 'first' }} {{ words or 5 }} {{ words | default(6) }}"
    )
    assert build_prompt("Body.", Intent(), parse_template(source)) == "Body. True False 5 6"


def test_field_gives_same_text_through_concatenation_and_filters():
    source = "{{ text ~ keywords ~ ' at ' ~ grade }} {{ keywords | upper }} {{ keywords | join('/') }}"
    prompt = build_prompt("On ", Intent(keywords=["clay", "kiln"], grade=9), parse_template(source))
    assert prompt == "On clay, kiln at 9 CLAY, KILN clay/kiln"


def test_unset_field_is_rejected_inside_a_container():
    with pytest.raises(ValueError, match="does not set words"):
        build_prompt("Body.", Intent(), parse_template("{{ text }} {{ {'length': words} }}"))


def test_document_text_is_not_evaluated_as_template():
    text = "{{ 7 * 7 }} {% if %} {# note #} {text} <b>&"
    assert build_prompt(text, Intent(), parse_template("{{ title }}: {{ text }}"), text) == f"{text}: {text}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_template_file_is_decoded_as_saved(encoding, tmp_path):
    path = tmp_path / "my prompt.jinja"
    path.write_bytes("Résumé of the café study:\r\n{{ text }}\r\n".encode(encoding))
    for value in (path, str(path)):
        assert build_prompt("Body.", Intent(), parse_template(value)) == "Résumé of the café study:\nBody."


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("missing.jinja", "cannot read this template file"),
        ("Summarise {text} briefly", "contains {{ text }}"),
        ("{{ text }} in {{ sentence }}", "Did you mean 'sentences'"),
        ("{{ text }}\n{% if words %}", "invalid Jinja syntax on line 2"),
        ("{{ text }} {{ [1, 2] | random }}", "No filter named 'random'"),
        ("{{ text }} {% include 'other.jinja' %}", "no loader"),
        ("{{ text }} in {{ sentences }} sentences", "does not set sentences"),
        ("{{ text }} {{ 'in ' ~ words }}", "does not set words"),
        ("{{ text }} {{ person | upper }}", "does not set person"),
        (3, "expected the path"),
    ],
)
def test_invalid_template_is_rejected(value, message):
    with pytest.raises(ValueError, match=message):
        PromptSettings(prompt_template=value).validate_templates(Intent())


@pytest.mark.parametrize(("source", "expected"), [("{{ text }}", 100), ("Go: {{ text[:30] }}", 30)])
def test_used_characters_follow_template_slice(source, expected):
    assert count_used_characters("abcdefghij" * 10, Intent(), parse_template(source), "") == expected
