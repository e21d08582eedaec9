"""JATS, TEI and USPTO XML."""

import io
import zipfile

import pytest

from steersum.documents import files
from tests.documents.file_factories import JATS, PROSE, make_patent


def test_read_jats_separates_body_from_abstracts_and_letters(load_bytes):
    [doc] = load_bytes("a.nxml", JATS)
    assert (doc.id, doc.title, doc.text) == ("a", "On pumps", "Results\nThe α pump moves H2O at v knots.")
    assert doc.references == ("Pumps help.", "We pump. It works.")
    assert doc.meta == {"abstract": "We pump. It works.", "date": "2020-06-03", "unread_characters": 35}


def test_read_xml_expands_no_entity(load_bytes, tmp_path):
    (tmp_path / "other").write_text("private")
    entities = f'<!ENTITY a SYSTEM "{(tmp_path / "other").as_uri()}"><!ENTITY b "inner">'
    [doc] = load_bytes(
        "a.xml", f"<!DOCTYPE article [{entities}]><article><body>It &a; &b; pumps.</body></article>"
    )
    assert doc.text == "It pumps."


def test_read_uspto_separates_fields(load_bytes):
    [doc] = load_bytes("a.xml", make_patent(123))
    assert (doc.id, doc.title, doc.references) == ("US123B2", "Pump", ("A pump.",))
    assert doc.text == "FIELD\nFIG. 1 shows a pump 10."
    assert doc.meta == {
        "date": "2015-01-06",
        "filing_date": "2012-01-01",
        "priority_date": "2012-01-01",
        "unread_characters": 3,
        "assignee": "Owner A; Owner B",
        "class": "F04B 43/12",
        "first_claim": "2. A pump comprising: a rotor.",
        "claims": "1. (canceled)\n2. A pump comprising: a rotor.",
        "abstract": "A pump.",
    }


def test_read_xml_continues_after_malformed_entry(load_bytes):
    bulk = make_patent(1, "design") + make_patent(2)[:900] + "".join(map(make_patent, range(3, 400)))
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("ipg.xml", bulk)
    errors = []
    docs = load_bytes("a.zip", data.getvalue(), on_error=lambda name, error: errors.append(str(error)))
    assert [doc.id for doc in docs] == [f"US{n}B2" for n in range(3, 400)]
    assert [error[:26] for error in errors] == ["US1B2 is a design patent, ", "entry 2 is not well-formed"]


def test_read_uspto_skips_design_patent(load_bytes, caplog):
    assert [doc.id for doc in load_bytes("a.xml", make_patent(1, "design") + make_patent(2))] == ["US2B2"]
    assert "US1B2 is a design patent" in caplog.text


def test_read_uspto_finds_earliest_priority_date(load_bytes):
    related = """<priority-claims><priority-claim><date>20110301</date></priority-claim></priority-claims>
    <us-related-documents><continuation><relation><parent-doc><document-id><date>20100607</date></document-id>
    </parent-doc></relation></continuation>
    <related-publication><document-id><date>20090101</date></document-id></related-publication>
    </us-related-documents>"""
    [doc] = load_bytes("a.xml", make_patent(1, related=related))
    assert (doc.meta["filing_date"], doc.meta["priority_date"]) == ("2012-01-01", "2010-06-07")


@pytest.mark.parametrize("abstract_type", ["main", "Abstract", "short"])
def test_read_jats_accepts_any_abstract_type(load_bytes, abstract_type):
    abstracts = '<abstract abstract-type="graphical"><p>A long picture.</p></abstract>'
    abstracts += f'<abstract abstract-type="{abstract_type}">It works.</abstract>'
    article = (
        f"<article><front><article-meta>{abstracts}</article-meta></front><body>{PROSE}</body></article>"
    )
    assert load_bytes("a.xml", article)[0].references == ("It works.",)


def test_read_jats_counts_boxed_caption_and_keeps_boxed_prose(load_bytes):
    boxes = "<boxed-text><p>A pump at dusk</p><p><inline-graphic/></p></boxed-text>"
    boxes += "<boxed-text><p>Seals wear.</p></boxed-text>"
    [doc] = load_bytes("a.xml", f"<article><body>{boxes}</body></article>")
    assert (doc.text, doc.meta["unread_characters"]) == ("Seals wear.", len("A pump at dusk"))


def test_read_xml_finds_each_article_in_oai_envelope(load_bytes, monkeypatch):
    monkeypatch.setattr(files, "MAX_XML_NODES", 10_000)  # of one article, not of the file
    article = f'<article xmlns="urn:jats"><body><p>{PROSE * 50}</p></body></article>'
    records = f"<record><header>oai:1</header><metadata>{article}</metadata></record>" * 1000
    docs = load_bytes("a.xml", f'<OAI-PMH xmlns="urn:oai"><ListRecords>{records}</ListRecords></OAI-PMH>')
    assert [doc.text for doc in docs] == [PROSE * 50] * 1000


def test_read_xml_accepts_doctype_without_space(load_bytes):
    [doc] = load_bytes(
        "a.xml", f'<!DOCTYPE article PUBLIC"-//A" "a.dtd"><article><body>{PROSE}</body></article>'
    )
    assert doc.text == PROSE


def test_read_tei_separates_body_from_abstract_and_bibliography(load_bytes):
    [doc] = load_bytes(
        "a.tei.xml",
        """<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt><title>On seals</title>
        </titleStmt><sourceDesc><idno type="DOI">10.1/s</idno></sourceDesc></fileDesc><profileDesc><abstract>
        <div><head>Aim</head><p>Seals last.</p></div></abstract></profileDesc></teiHeader><text><body>
        <div><head n="1">Methods</head>
        <p><s>Ten ran in 2018<ref type="bibr">4</ref>.</s><s>One leaked.</s></p>
        </div><figure><figDesc>A seal.</figDesc></figure></body><back><listBibl>A book.</listBibl></back>
        </text></TEI>""",
    )
    assert (doc.title, doc.references) == ("On seals", ("Seals last.",))
    assert doc.text == "Methods\nTen ran in 2018 [4]. One leaked."
    assert doc.meta == {"abstract": "Seals last.", "doi": "10.1/s", "unread_characters": len("A seal.")}
