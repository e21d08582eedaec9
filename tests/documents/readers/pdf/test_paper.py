"""The structure of a paper: reading order, title, abstract, and what is not body text."""

import io

import pytest

from steersum.documents.readers.pdf import read_pdf
from tests.documents.readers.pdf.factories import (
    ABSTRACT,
    PARAGRAPH,
    make_paragraph,
    make_two_column_paper,
    read_pages,
)

TITLE = "A solar pump for farms in dry regions"
HEADER = [(200, 700, 16, TITLE, "bold"), (200, 680, 11, "Ann Author, Bo Writer and Cy Third")]
BODY = [(200, 440, 12, "Introduction", "bold"), *make_paragraph(200, 420), *make_paragraph(200, 360)]
BODY_TEXT = f"Introduction\n{PARAGRAPH}\n{PARAGRAPH}"
ASIDE = "The bars show the mean of the flow in each of the weeks, and the lines show the range of it."
CITATION = "1. Smith, J. A. The flow of water in the pipes of a farm. Pumps 3, 4-9 (2001)."


def test_columns_are_ordered_and_running_headers_dropped():
    [document] = read_pdf(io.BytesIO(make_two_column_paper()), {})
    assert document.title == "A quiet pump for dry fields"
    assert document.text.splitlines() == [
        "1 Introduction",
        "Pumps move water from the wells to the dry fields, and every rotary pump needs a mechanism that is"
        " oil-free. Our design is also oil-free, and it runs for a year on the power of one small solar panel"
        " that stands beside it. We tested the pump on twelve farms during the summer, and none of them"
        " broke. The farmers told us that they would like to keep the pump for good.",
        "A Proofs",
        "The proof is short and we leave it out.",
    ]


def test_three_columns_are_ordered():
    texts = [PARAGRAPH.replace("twelve", count) for count in ("two", "six", "ten")]
    columns = [make_paragraph(x, 600, text, width=34) for x, text in zip((30, 215, 400), texts, strict=True)]
    assert read_pages(columns[2] + columns[0] + columns[1]).text == "\n".join(texts)


def test_bibliography_below_two_columns_does_not_hide_the_right_column():
    page = make_paragraph(40, 700, width=50) + make_paragraph(320, 700, ABSTRACT, width=50)
    page += [(40, 590, 11, "References", "bold")]
    page += make_paragraph(40, 575, CITATION, 55, size=8) + make_paragraph(320, 590, CITATION * 2, 55, size=8)
    assert read_pages(page).text == f"{PARAGRAPH}\n{ABSTRACT}"


@pytest.mark.parametrize(
    "masthead",
    [(200, 720, 16, "Case Report"), (200, 740, 20, "Journal of Rural Engineering"), (200, 740, 22, "Water")],
)
def test_title_is_not_the_article_type_or_the_journal(masthead):
    assert read_pages([masthead, *HEADER, *BODY]).title == TITLE


def test_metadata_title_is_ignored_unless_the_page_shows_it():
    assert read_pages(HEADER + BODY, trailer="/Info<</Title(Microsoft Word - final draft)>>").title == TITLE


@pytest.mark.parametrize(
    "abstract_items",
    [
        [(200, 640, 12, "Abstract", "bold"), *make_paragraph(200, 620, ABSTRACT)],
        [(200, 640, 9, "a b s t r a c t"), *make_paragraph(200, 620, ABSTRACT, size=9)],
        make_paragraph(200, 640, f"Abstract: {ABSTRACT}"),
        make_paragraph(200, 640, ABSTRACT, width=70, font="bold"),
        make_paragraph(200, 640, f"Background: {ABSTRACT[:73]}", size=9)
        + make_paragraph(200, 612, f"Results: {ABSTRACT[74:]}", size=9),
    ],
    ids=["heading", "spaced letters", "run-in", "unlabelled", "structured"],
)
def test_abstract_is_a_reference_and_not_in_text(abstract_items):
    keywords = (200, 540, 10, "Keywords: pumps, wells, farms")
    document = read_pages([*HEADER, *abstract_items, keywords, *BODY])
    assert document.meta == {"abstract": ABSTRACT}
    assert (document.references, document.text) == ((ABSTRACT,), BODY_TEXT)


def test_first_paragraph_is_not_taken_for_an_abstract():
    document = read_pages(HEADER + make_paragraph(200, 640, ABSTRACT) + make_paragraph(200, 580))
    assert (document.references, document.text) == ((), f"{ABSTRACT}\n{PARAGRAPH}")


def test_abstract_without_a_body_is_the_text():
    document = read_pages(HEADER + make_paragraph(200, 640, f"Abstract: {ABSTRACT}"))
    assert (document.references, document.text) == ((), ABSTRACT)


@pytest.mark.parametrize(
    "items",
    [
        make_paragraph(30, 430, ASIDE, width=32, size=8),
        make_paragraph(30, 430, f"Cite this article: Author A. 2020 {TITLE}.", width=28),
        make_paragraph(200, 280, "This is an open access article under the terms of a licence that is free."),
        make_paragraph(200, 280, f"Figure 2. {ASIDE}"),
        make_paragraph(200, 200, ASIDE, size=8),
        [
            (x, y, 10, cell)
            for y in (280, 268, 256)
            for x, cell in ((200, "Deep well"), (330, "12.5"), (420, "dry"))
        ],
        [(300, 290, 10, "q = 2 k h"), (540, 290, 10, "(1)")],
        [(200, 280, 12, "Acknowledgements", "bold"), *make_paragraph(200, 260, ASIDE)],
        make_paragraph(200, 280, f"Funding: {ASIDE}"),
        [(200, 280, 12, "References", "bold"), *make_paragraph(200, 260, CITATION)],
        make_paragraph(200, 280, CITATION),
    ],
    ids=[
        "sidebar",
        "citation notice",
        "licence",
        "caption",
        "footnote",
        "table",
        "formula",
        "acknowledgements",
        "run-in statement",
        "bibliography",
        "untitled bibliography",
    ],
)
def test_non_body_text_is_dropped(items):
    assert read_pages(HEADER + BODY + items).text == BODY_TEXT


@pytest.mark.parametrize(
    "text",
    [
        "Published in 2010, the first survey of the wells found that half of them were dry.",
        "Keywords included pump, well and farm, and we searched for each of them in turn.",
        "Table 2 shows that the flow was highest in the spring, when the wells were full.",
        "Funding for the repair of the pumps came from the farmers, who shared the cost.",
        "Failure rose with depth (OR = 1.4, CI 1.1-1.9), sand (OR = 2.0, CI 1.2-3.1), heat"
        " (OR = 1.2, CI 1.0-1.5), age (OR = 1.1, CI 1.0-1.3), salt (OR = 3.2, CI 2.0-4.4)",
    ],
)
def test_prose_that_resembles_non_body_text_is_kept(text):
    assert read_pages(HEADER + BODY + make_paragraph(200, 290, text)).text == f"{BODY_TEXT}\n{text}"


def test_note_under_a_table_does_not_end_the_body():
    note = (200, 290, 8, "Abbreviations: PV, photovoltaic.")
    document = read_pages([*HEADER, *BODY, note, *make_paragraph(200, 250, ASIDE)])
    assert document.text == f"{BODY_TEXT}\n{ASIDE}"


def test_smaller_methods_after_the_bibliography_are_kept():
    page = [(60, 700, 12, "References", "bold"), *make_paragraph(60, 680, CITATION, size=8)]
    page += [(60, 640, 12, "Methods", "bold"), *make_paragraph(60, 620, ABSTRACT, size=8)]
    assert read_pages(HEADER + BODY, page).text == f"{BODY_TEXT}\nMethods\n{ABSTRACT}"


def test_smaller_block_quotation_is_kept():
    quotation = make_paragraph(220, 305, ASIDE, size=9, font="serif")
    assert read_pages(HEADER + BODY + quotation).text == f"{BODY_TEXT}\n{ASIDE}"
