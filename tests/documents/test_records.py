"""Column matching, and the layouts of data sets and database exports."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steersum.documents.loading import load
from tests.documents.file_factories import PROSE, load_with_errors, write_file


def test_load_reads_arxiv_release(tmp_path, caplog):
    paper = {
        "article_id": "0704.1000",
        "article_text": ["a pump .", "it turns .", "it stops ."],
        "abstract_text": ["<S> we pump . </S>", "<S> it works . </S>"],
        "section_names": ["introduction", "conclusion"],
        "sections": [["a pump .", "it turns ."], ["it stops ."]],
    }
    empty = paper | {"article_id": "void", "article_text": [""], "sections": [[""]], "section_names": [""]}
    [doc] = load(write_file(tmp_path / "test.txt", [empty, paper]))
    assert (doc.id, doc.references) == ("0704.1000", ("we pump . it works .",))
    assert doc.text == "introduction\na pump . it turns .\nconclusion\nit stops ."
    assert "'void' has no prose" in caplog.text


def test_load_reads_elife_release_like_hub_copy(tmp_path):
    release = {
        "id": "e1",
        "title": "Pumps",
        "sections": [["A pump.", "It turns."], ["It stops."]],
        "headings": ["Introduction", "Results"],
        "abstract": ["We pump.", "It works."],
        "summary": ["Pumps help.", "A lot."],
    }
    hub = {
        "article": "We pump. It works.\nA pump. It turns.\nIt stops.",
        "section_headings": "Abstract\nIntroduction\nResults",
        "summary": "Pumps help. A lot.",
    }
    for rows in ([release], [hub]):
        [doc] = load(write_file(tmp_path / "val.json", json.dumps(rows, indent=1)))
        assert doc.text == "Abstract\nWe pump. It works.\nIntroduction\nA pump. It turns.\nResults\nIt stops."
        assert (doc.references, doc.meta["abstract"]) == (("Pumps help. A lot.",), "We pump. It works.")


def test_load_merges_mup_rows(tmp_path):
    table = "paper_id,paper_name,text,summary\np,P,It pumps.,One.\nq,Q,It flows.,Two.\np,P,It pumps.,Three.\n"
    [doc] = load(write_file(tmp_path / "validation_complete.csv", table), limit=1)
    assert (doc.id, doc.title, doc.references) == ("p", "P", ("One.", "Three."))


VALUES = st.recursive(st.none() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=4)


KEYS = "id text article article_text sections section_names section_headings headings summary paper_id date"


@given(row=st.dictionaries(st.sampled_from(KEYS.split()), VALUES, min_size=1))
def test_load_converts_or_refuses_any_record(tmp_path_factory, row):
    (path := tmp_path_factory.getbasetemp() / "record.jsonl").write_text(json.dumps(row))
    errors = []
    assert len(load(path, on_error=lambda _, error: errors.append(str(error)))) + len(errors) == 1
    assert all(re.search("no text column|no prose|is empty|could each be", error) for error in errors)


@pytest.mark.parametrize(
    ("header", "option"),
    [("body,description,note", "text_column"), ("text,summary,abstract", "reference_column")],
)
def test_load_refuses_two_candidate_columns(load_bytes, header, option):
    table = f"{header}\nThe pump runs.,It is quiet.,It is new.\n"
    with pytest.raises(ValueError, match=f"the columns '.+' and '.+' could each be .*`{option}`"):
        load_bytes("a.csv", table)
    [doc] = load_bytes("a.csv", table, **{option: header.split(",")[1]})
    assert "It is quiet." in (doc.text, *doc.references)


@pytest.mark.parametrize(
    "bibliography",
    [
        "Ames T., On valves, (1999); Berg U., On seals, (2004)",
        "1. Ames T, Berg U. Wear of rubber seals in deep wells. J Pumps. 2004;12:3-9.",
        "10.1234/abc; 10.1234/def",
        "REF-2041",
        ["Ames, T. (1999). On valves. Leeds.", "Berg, U. (2004). On seals. York."],
        [{"key": "r1", "DOI": "10.1234/abc"}],
    ],
)
def test_load_never_takes_bibliography_for_reference(load_bytes, bibliography):
    row = {"text": PROSE, "References": bibliography}
    assert load_bytes("a.json", json.dumps(row))[0].references == ()
    assert load_bytes("a.json", json.dumps(row | {"Abstract": "It works."}))[0].references == ("It works.",)


def test_load_keeps_summary_that_cites_authors(load_bytes):
    summary = "The authors repeat the trial of Ames et al. (1999) and find that the seals last twice as long."
    assert load_bytes("a.json", json.dumps({"text": PROSE, "reference": summary}))[0].references == (summary,)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (
            "The dog&#39;s bowl &amp; lid.\nR&D; a &parameter; &lt;5 g.",
            "The dog's bowl & lid.\nR&D; a &parameter; <5 g.",
        ),
        (
            "<jats:title>Abstract</jats:title><jats:p>If a<b it runs.</jats:p><jats:p>It stops.</jats:p>",
            "If a<b it runs.\nIt stops.",
        ),
        (
            "Seals\nThe <i>new</i> seal held 10<sup>5</sup> l of CO<inf>2</inf>.",
            "Seals\nThe new seal held 10^5 l of CO2.",
        ),
        ("Parsing\nThe tag <p> opens and </p> closes.", "Parsing\nThe tag <p> opens and </p> closes."),
    ],
)
def test_load_removes_markup_from_cells(load_bytes, cell, expected):
    assert load_bytes("a.json", json.dumps({"text": cell}))[0].text == expected
    assert load_bytes("a.json", json.dumps({"text": PROSE, "abstract": cell}))[0].references == (expected,)


@pytest.mark.parametrize(
    "template",
    [
        "{} © 2030 Invented Press B.V. All rights reserved.",
        "{} (C) 2030 Invented Ltd.",
        "{} Copyright © 2030 by the authors.",
        "{} Crown Copyright (c) 2030 Published by Invented Ltd.",
        "© 2030 Invented Press B.V. {}",
        "© 2030, The Author(s), under exclusive licence to Invented GmbH.{}",
        "© 2030 Invented Ltd{}",
    ],
)
def test_load_removes_copyright_notice_from_abstract(load_bytes, template):
    abstract = "Copyright law covers (c) music and Pumpsoft© code. We review it."
    row = {"EID": "2-s2.0-1", "Abstract": template.format(abstract)}
    assert load_bytes("a.json", json.dumps(row))[0].text == abstract
    assert load_bytes("a.json", json.dumps(row | {"Full text": PROSE}))[0].references == (abstract,)


def test_load_treats_abstract_placeholder_as_missing(tmp_path):
    table = f'Title,DOI,Abstract,References,EID\nA,,{PROSE},"Ames T., (1999)",e1\n'
    table += "B,10.1/b,[No abstract available],,e2\n"
    ids, [error] = load_with_errors(write_file(tmp_path / "scopus.csv", table))
    assert ids == ["e1"]
    assert "'10.1/b' has no prose" in error
    [doc] = load(write_file(tmp_path / "a.jsonl", [{"text": PROSE, "abstract": "No abstract available."}]))
    assert doc.references == ()


@pytest.mark.parametrize("placeholder", ["N/A", "NA", "n.a.", "Not available", "null"])
def test_missing_value_marker_is_no_reference(load_bytes, placeholder):
    [doc] = load_bytes("a.csv", f"text,abstract\n{PROSE},{placeholder}\n")
    assert doc.references == ()


def test_load_reads_lens_patent_export(load_bytes):
    header = "#,Display Key,Lens ID,Publication Date,Application Date,Earliest Priority Date,Title,"
    header += "Abstract,Applicants,CPC Classifications,IPCR Classifications"
    row = f"1,US 123 B2,000-1,2020-01-07,2018-02-03,2017-04-05,Pump,{PROSE},A LTD;;B AG,F04B1/00,F04B43/12"
    [doc] = load_bytes("lens.csv", f"{header}\n{row}\n")
    assert (doc.id, doc.title, doc.text, doc.references) == ("US123B2", "Pump", PROSE, ())
    assert doc.meta["abstract"] == PROSE
    fields = ("date", "filing_date", "priority_date", "assignee", "class")
    assert [doc.meta[field] for field in fields] == [
        "2020-01-07",
        "2018-02-03",
        "2017-04-05",
        "A LTD; B AG",
        "F04B43/12",
    ]


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("a.txt", f'\ufeffPT\tTI\tID\tAB\tPY\tUT\nJ\t"Dry" pumps\tSEALS\t{PROSE}\t2030\tWOS:1\t\n'),
        (
            "a.csv",
            "Article Title,Abstract,Publication Date,Publication Year,UT (Unique WOS ID)\n"
            f'"""Dry"" pumps",{PROSE},MAR 3,2030,WOS:1\n',
        ),
    ],
)
def test_load_reads_web_of_science_table(load_bytes, name, table):
    [doc] = load_bytes(name, table)
    assert (doc.id, doc.title, doc.text, doc.meta["date"]) == ("WOS:1", '"Dry" pumps', PROSE, "2030")
    assert "abstract" not in doc.meta


PARSE = {
    "abstract": [{"text": "We pump.", "section": "Abstract"}, {"text": "It works.", "section": "Abstract"}],
    "body_text": [
        {"text": "It turns.", "section": "Methods", "cite_spans": []},
        {"text": "It hums.", "section": "Methods", "cite_spans": []},
    ],
}
ANNOTATIONS = {
    "title": '[{"start": 0, "end": 5}]',
    "abstract": '[{"start": 6, "end": 24}]',
    "sectionheader": '[{"start": 25, "end": 32}]',
    "paragraph": '[{"start": 33, "end": 42}, {"start": "43", "end": "51"}]',
}
ANNOTATED_TEXT = "Pumps\nWe pump. It works.\nMethods\nIt turns.\nIt hums.\nA book."


@pytest.mark.parametrize(
    "paper",
    [
        {"paper_id": "7", "metadata": {"title": "Pumps"}, **PARSE},
        {"paper_id": "7", "title": "Pumps", "abstract": "We pump. It works.", "pdf_parse": PARSE},
        {"paper_id": "7", "metadata": {"title": "Pumps"}, "grobid_parse": PARSE, "latex_parse": None},
        {"corpusid": 7, "content": {"text": ANNOTATED_TEXT, "annotations": ANNOTATIONS}},
    ],
    ids=["cord-19", "doc2json", "s2orc-2019", "semantic-scholar-api"],
)
def test_load_reads_s2orc_layouts(load_bytes, paper):
    second_paper = json.dumps(paper).replace("7", "8")
    doc, _ = load_bytes("a.jsonl", f"{json.dumps(paper)}\n{second_paper}")
    assert (doc.id, doc.title, doc.references) == ("7", "Pumps", ("We pump. It works.",))
    assert doc.text == "Methods\nIt turns.\nIt hums."
    assert load_bytes("a.json", json.dumps(paper)) == [doc]


def test_load_renames_column_with_reserved_name(load_bytes):
    [doc] = load_bytes("a.csv", f"text,warnings\n{PROSE},Keep dry\n")
    assert doc.meta == {"warnings_column": "Keep dry"}
