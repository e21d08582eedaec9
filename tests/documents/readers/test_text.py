"""Plain text, Markdown and tagged exports."""

import pytest

from tests.documents.file_factories import PROSE, load_with_errors, write_file


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_read_text_detects_encoding(load_bytes, encoding):
    [doc] = load_bytes("a.txt", "Café \r\nIt’s\xa0“quiet”.\r\n".encode(encoding))
    assert doc.text == "Café\nIt’s “quiet”."


def test_read_markdown_removes_markup(load_bytes):
    source = "# On pumps\n## Methods\nThe *pump*\n[turns](a.html).![A pump](a.png)\n\n"
    source += "|a|b|\n|-|-|\n|1|2|\n\n- It stops."
    for text in (source, source.replace("# On pumps", '--- \ntitle: "On pumps"\n---')):
        [doc] = load_bytes("a.md", text)
        assert (doc.title, doc.text) == ("On pumps", "Methods\nThe pump turns.\n- It stops.")


def test_typeset_fraction_keeps_its_value(load_bytes):
    source = "A 5<sup>1</sup>/<sub>2</sub> inch pipe is <sup>3</sup>⁄<sub>4</sub> full at 2 m<sup>3</sup>/s."
    assert load_bytes("a.md", source)[0].text == "A 5 1/2 inch pipe is 3/4 full at 2 m^3/s."


def test_read_markdown_keeps_prose_in_html(load_bytes):
    source = "<div><p>It pumps.</p><p>It hums.</p><table><tr><td>1</table></div>\n\n<!-- A note. -->\n\n"
    source += "It turns<br>and stops.[^1]\n\n$$\nx = 1\n$$\n\n[^1]: A long footnote.\n"
    assert load_bytes("a.md", source)[0].text == "It pumps.\nIt hums.\nIt turns and stops.\nx = 1"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("The dose was 5 µg at 80 °C.", "cp1252"),
        ("The gap was ±3 × 10 Å wide.", "cp1252"),
        ("Клапан закрывает трубу, когда вода уходит из колодца.", "cp1251"),
        (PROSE, "utf-16-le"),
    ],
)
def test_read_text_keeps_signs_and_scripts(load_bytes, text, encoding):
    assert load_bytes("a.txt", text.encode(encoding))[0].text == text


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "We grew 10<sup>9</sup> cells in *flat* 5*6*7 cm trays.",
            "We grew 10^9 cells in flat 5*6*7 cm trays.",
        ),
        ("It runs if load<max and a<b or c>2 holds.", "It runs if load<max and a<b or c>2 holds."),
        (
            r"It costs $5 or $6 at $10^{-3}$ bar and $\frac{1}{2}$ load.",
            "It costs $5 or $6 at 10^-3 bar and 1/2 load.",
        ),
        (
            "It ran.\n\n    Then both seals failed.\n\nSo:\n\n    x = f(1);",
            "It ran.\nThen both seals failed.\nSo:",
        ),
        ("1. Noise fell\n2. Cost rose\n   - by half", "- Noise fell\n- Cost rose\n- by half"),
        ("| Site | Result |\n|-|-|\n| A | Both seals failed. |", "Both seals failed."),
        ("The dose was ~~50~~ 5 mg.", "The dose was 5 mg."),
    ],
)
def test_read_markdown_keeps_values_and_prose(load_bytes, source, expected):
    assert load_bytes("a.md", source)[0].text == expected


def test_read_markdown_counts_what_it_leaves_out(load_bytes):
    [doc] = load_bytes("a.md", "It ran.[^a]\n\n```\nrun()\n```\n\n|k|\n|-|\n|42|\n\n[^a]: For a day.")
    assert doc.meta["unread_characters"] == len("run()" + "k" + "42" + "For a day.")


@pytest.mark.parametrize(
    ("name", "template"),
    [("a.txt", "{}"), ("a.md", "{}"), ("a.csv", "text\n{}"), ("a.xml", "<article><body>{}</body></article>")],
)
def test_load_composes_accents(load_bytes, name, template):
    assert load_bytes(name, template.format("The cafe\u0301 opens."))[0].text == "The caf\u00e9 opens."


RIS_RECORD = """TY  - JOUR
T1  - Seals in
wet sand
AU  - Ames, T.
PY  - 2030
DO  - {id}
AB  - Pumps move water.
AB  - Valves stop
the flow. © 2030 Invented Ltd.
ER  -
"""
MEDLINE_RECORD = """PMID- {id}
DP  - 2030
TI  - Seals in
      wet sand
AB  - Pumps move water. Valves stop
      the flow.
CI  - Copyright 2030.
FAU - Ames, Tom
"""
WEB_OF_SCIENCE_RECORD = """PT J
AU Ames, T
   Berg, U
TI Seals in
   wet sand
AB Pumps move water. Valves stop
   the flow.
PY 2030
UT {id}
ER
"""


@pytest.mark.parametrize(
    ("suffix", "preamble", "record"),
    [
        (".ris", "Provider: A library\n\n", RIS_RECORD),
        (".nbib", "\n", MEDLINE_RECORD),
        (".ciw", "FN Clarivate Analytics Web of Science\nVR 1.0\n", WEB_OF_SCIENCE_RECORD),
    ],
    ids=["ris", "medline", "web-of-science"],
)
def test_read_tagged_yields_one_document_per_record(load_bytes, suffix, preamble, record):
    export_text = preamble + "\n".join(record.format(id=number) for number in (11, 12))
    for name, encoding in ((f"a{suffix}", "utf-8-sig"), ("a.txt", "utf-16")):
        docs = load_bytes(name, export_text.replace("\n", "\r\n").encode(encoding))
        fields = [(doc.id, doc.title, doc.text, doc.meta["date"]) for doc in docs]
        assert fields == [(doc_id, "Seals in wet sand", PROSE, "2030") for doc_id in ("11", "12")]


def test_read_tagged_reports_empty_and_truncated_records(tmp_path):
    records = "TY  - JOUR\nDO  - 1\nER  -\n" + RIS_RECORD.format(id=2) + RIS_RECORD.format(id=3)[:-30]
    ids, errors = load_with_errors(write_file(tmp_path / "a.ris", records))
    assert ids == ["2"]
    assert "'1' has no prose" in errors[0]
    assert "record 3 is cut off" in errors[1]
