"""Characters and lines: superscripts, accents, drop caps, watermarks and line numbers."""

import pytest

from tests.documents.readers.pdf.factories import PARAGRAPH, make_column, make_paragraph, read_pages


def read_line(operators):
    return read_pages([f"BT /regular 10 Tf 60 600 Td {operators} ET"]).text


@pytest.mark.parametrize(
    ("before", "raised", "after", "expected"),
    [
        ("We grew 10", "6", " cells in a dish.", "We grew 10^6 cells in a dish."),
        ("It fell to 10", "-3", "/s at night.", "It fell to 10^-3/s at night."),
        ("The plot has 40 m", "2", " of grass.", "The plot has 40 m^2 of grass."),
        ("It rusts in rivers", "14", ", and it sinks.", "It rusts in rivers [14], and it sinks."),
        ("It has run since 1998", "5", ". It hums.", "It has run since 1998 [5]. It hums."),
        ("The pump is old.", "2,7", " It hums.", "The pump is old [2,7]. It hums."),
        ("We dated it by ", "14", "C in the wood.", "We dated it by 14C in the wood."),
    ],
)
def test_superscript_does_not_fuse_with_its_base(before, raised, after, expected):
    assert (
        read_line(f"({before}) Tj /regular 7 Tf 4 Ts ({raised}) Tj /regular 10 Tf 0 Ts ({after}) Tj")
        == expected
    )


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("The flow fell by ", " in the dry year.", "The flow fell by 3/8 in the dry year."),
        ("The pipe has a bore of 2", " inches.", "The pipe has a bore of 2 3/8 inches."),
        ("The share of the pumps was ", ". It rose.", "The share of the pumps was 3/8. It rose."),
        ("The variance is x", " in the dry year.", None),
        ("The tank holds ", "He in the dry year.", None),
    ],
)
def test_stacked_digits_are_a_fraction_unless_they_are_scripts(before, after, expected):
    stacked_digits = "/regular 7 Tf 4 Ts (3) Tj -3.4 Ts [556 (8)] TJ /regular 10 Tf 0 Ts"
    text = read_line(f"({before}) Tj {stacked_digits} ({after}) Tj")
    assert text == expected if expected else "3/8" not in text


def test_separate_accent_glyph_is_composed():
    operators = (
        r"[(The proof of G) -111 (\310) 444 (odel was read in the caf) -111 (\302) 444 (e at noon.)] TJ"
    )
    assert read_line(operators) == "The proof of Gödel was read in the café at noon."


def test_unmapped_tex_ligature_is_decoded():
    assert (
        read_line(r"(The \034rst pump is e\036cient in the sun.) Tj")
        == "The first pump is efficient in the sun."
    )


def test_micro_sign_from_a_greek_font_is_restored():
    operators = "(The dose was 5 ) Tj /serif 10 Tf (m) Tj /regular 10 Tf (g and not 5 mg a day.) Tj"
    assert read_line(operators) == "The dose was 5 µg and not 5 mg a day."


@pytest.mark.parametrize(
    ("initial", "rest", "expected"),
    [
        ("R", "ivers carry", "Rivers carry"),
        ("A", "river carries", "A river carries"),
        ("A", "ll rivers carry", "All rivers carry"),
    ],
)
def test_drop_cap_joins_its_paragraph(initial, rest, expected):
    lines = make_column(
        84, 600, f"{rest} sand from the hills down to the", "sea, where the tide spreads it along the"
    )
    page = [(60, 588, 28, initial), *lines, (60, 576, 10, "shore and builds the dunes that guard the town.")]
    assert read_pages(page).text == (
        f"{expected} sand from the hills down to the sea, where the tide spreads it along the shore and"
        " builds the dunes that guard the town."
    )


@pytest.mark.parametrize(
    ("watermark", "page_count"),
    [
        (["q 0.8 g", (120, 585, 32, "UNCORRECTED PROOF"), "Q"], 1),
        (["q 1 0.7 0.7 rg", (120, 588, 10, "This is a copy for the use of the reviewers."), "Q"], 1),
        (["q 0.7 0.7 -0.7 0.7 100 500 cm", (0, 0, 40, "Do not copy"), "Q"], 1),
        ([(120, 585, 32, "UNCORRECTED PROOF")], 2),
    ],
    ids=["grey", "pink at body size", "diagonal", "black and repeated"],
)
def test_watermark_is_dropped(watermark, page_count):
    document = read_pages(*[watermark + make_paragraph(60, 600)] * page_count)
    assert (document.title, document.text) == ("", "\n".join([PARAGRAPH] * page_count))


def test_clipped_text_of_a_cropped_figure_is_dropped():
    form = make_paragraph(60, 606, "An older draft of the page lies outside of the frame of the figure. " * 3)
    page = [*make_paragraph(60, 600), "q 60 100 400 200 re W n /Figure Do Q"]
    assert read_pages(page, form=form).text == PARAGRAPH


def test_page_that_is_wrapped_in_a_form_is_read():
    assert read_pages(["q 0.9 0 0 0.9 20 20 cm /Figure Do Q"], form=make_paragraph(60, 600)).text == PARAGRAPH


def test_rotated_page_is_read():
    assert read_pages(["0 1 -1 0 700 0 cm", *make_paragraph(60, 600)]).text == PARAGRAPH


def test_line_numbers_are_dropped():
    lines = [
        "We pumped water from a deep well for",
        "12 days and nights without any pause",
        "and the pump never ran dry at all.",
    ]
    numbers = [(48, 600 - 12 * index, 6, 7 + index) for index in range(3)]
    assert read_pages(make_column(60, 600, *lines) + numbers).text == " ".join(lines)
