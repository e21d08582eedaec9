"""Patent publications: the front page's fields, and the columns of the description."""

import textwrap

import pytest

from steersum.documents.loading import load
from tests.documents.readers.pdf.factories import (
    ABSTRACT,
    PARAGRAPH,
    SCANNED_PAGE,
    make_column,
    make_paragraph,
    read_pages,
)

CLAIMS = ["1. A pump comprising a rotor.", "2. The pump of claim 1, with a panel."]


def make_front_page(number):
    page = [(60, 730, 18, "(12) United States Patent"), (330, 730, 10, f"(10) Patent No.: {number}")]
    page += [(330, 712, 10, "(45) Date of Patent: Mar. 3, 2015")]
    page += make_column(60, 680, "(54) SOLAR PUMP FOR DEEP", "WELLS")
    page += [
        (60, 640, 10, "(72) Inventor: Ann Author, Reno (US)"),
        (60, 620, 10, "(73) Assignee: Wells, Inc., Reno (US)"),
    ]
    page += [(60, 600, 10, "(22) Filed: Jun. 7, 2012"), (330, 680, 10, "(57) ABSTRACT")]
    return [*page, *make_paragraph(330, 660, ABSTRACT, width=48), (360, 570, 10, "2 Claims, 1 Drawing Sheet")]


def make_description_page():
    left_lines = ["SOLAR PUMP FOR DEEP WELLS", "", "BACKGROUND", "", *textwrap.wrap(f"{PARAGRAPH} " * 2, 48)]
    right_lines = [
        "SUMMARY",
        "",
        *textwrap.wrap(f"[0002] {PARAGRAPH}", 48),
        "",
        "What is claimed is:",
        *CLAIMS,
    ]
    page = make_column(64, 700, *left_lines) + make_column(312, 700, *right_lines)
    page += [(294, 712 - 12 * number, 7, number) for number in (5, 10, 15)]
    page += [(260, 750, 10, "US 9,876,543 B2"), (170, 730, 10, "1"), (420, 730, 10, "2")]
    return sorted(page, key=lambda item: (-item[1], item[0]))  # OCR emits rows across both columns


@pytest.mark.parametrize("render_mode", ["0 Tr", "3 Tr"], ids=["typeset", "OCR"])
def test_patent_has_its_fields_and_columns(render_mode):
    drawing_page = [*SCANNED_PAGE, (200, 750, 10, "Sheet 1 of 1")]
    pages = [make_front_page("US 9,876,543 B2"), drawing_page, make_description_page()]
    document = read_pages(*([render_mode, *page] for page in pages))
    assert (document.id, document.title) == ("US9876543B2", "SOLAR PUMP FOR DEEP WELLS")
    assert document.text == f"BACKGROUND\n{PARAGRAPH} {PARAGRAPH}\nSUMMARY\n{PARAGRAPH}"
    assert document.references == (ABSTRACT,)
    assert document.meta == {
        "date": "2015-03-03",
        "filing_date": "2012-06-07",
        "assignee": "Wells, Inc.",
        "first_claim": CLAIMS[0],
        "claims": "\n".join(CLAIMS),
        "abstract": ABSTRACT,
    }


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        ("US 2015/0012345 A1", "US20150012345A1"),
        ("EP 1 234 567 B1", "EP1234567B1"),
        ("5,123,456", "US5123456A"),
    ],
)
def test_publication_number_is_the_id(number, expected):
    assert read_pages(make_front_page(number), make_description_page()).id == expected


def test_reference_numerals_do_not_end_the_abstract():
    lines = ["A pump (10) has a rotor", "(12) and a panel (14).", "The rotor (12) is quiet."]
    front_page = [item for item in make_front_page("EP 1 234 567 A1") if item[0] < 300 or item[1] > 700]
    front_page += make_column(60, 500, f"(57) {lines[0]}", *lines[1:])
    assert read_pages(front_page, make_description_page()).meta["abstract"] == " ".join(lines)


def test_scanned_description_page_is_named():
    pages = [make_front_page("US 9,876,543 B2"), SCANNED_PAGE, make_description_page(), SCANNED_PAGE]
    document = read_pages(*pages)
    assert "pages 2, 4." in document.meta["warnings"][0]


def test_front_page_without_a_description_is_refused_as_such():
    with pytest.raises(ValueError, match="front page"):
        read_pages(make_front_page("US 9,876,543 B2"))


def test_granted_patent_with_ocr_layer(shared):
    [document] = load(shared / "pdf/patents/US10541622.pdf")
    assert (document.id, document.title) == ("US10541622B2", "ELECTRIC MOTOR DRIVE DEVICE")
    headings = ["TECHNICAL FIELD", "BACKGROUND ART", "SUMMARY OF THE INVENTION", "DESCRIPTION OF EMBODIMENTS"]
    assert [line for line in document.text.splitlines() if line in headings] == headings
    assert document.meta["abstract"].endswith("inverter.")
    assert document.meta["first_claim"].startswith("1. An electric")
    assert "10,541,622" not in document.text
