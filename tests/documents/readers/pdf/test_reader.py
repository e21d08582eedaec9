"""The PDF reader's entry point: unread pages, refusals and real files."""

import io
import re
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steersum.documents import files
from steersum.documents.loading import load
from steersum.documents.readers.pdf import limits, read_pdf
from tests.documents.readers.pdf.factories import (
    PARAGRAPH,
    SCANNED_PAGE,
    make_paragraph,
    make_pdf,
    read_pages,
)

TEXT_PAGE = make_paragraph(60, 600)


def test_scanned_pages_are_named_and_estimated():
    document = read_pages(TEXT_PAGE, SCANNED_PAGE, SCANNED_PAGE, TEXT_PAGE, SCANNED_PAGE)
    [warning] = document.meta["warnings"]
    assert "pages 2-3, 5." in warning
    assert document.meta["unread_characters"] == pytest.approx(3 * len(PARAGRAPH), rel=0.05)


def test_blank_pages_and_captioned_figures_are_not_unread():
    figure_page = [*SCANNED_PAGE, (60, 150, 8, "Figure 1. The pump.")]
    assert read_pages(TEXT_PAGE, [], figure_page).meta == {"unread_characters": len("Figure 1. The pump.")}


@pytest.mark.parametrize(
    "pages",
    [
        [[]],
        [[*SCANNED_PAGE, (60, 20, 8, "Downloaded from a library")]] * 3,
        [TEXT_PAGE, *[SCANNED_PAGE] * 5],
    ],
    ids=["blank", "stamped", "cover sheet"],
)
def test_scan_is_refused(pages):
    with pytest.raises(ValueError, match="scan"):
        read_pages(*pages)


def test_encrypted_file_is_refused():
    key = f"<{'ab' * 32}>"
    trailer = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O{key}/U{key}>>"
    with pytest.raises(ValueError, match="encrypted"):
        read_pages(TEXT_PAGE, trailer=trailer)


def test_page_count_is_limited(monkeypatch):
    monkeypatch.setattr(files, "MAX_PAGES", 1)
    with pytest.raises(ValueError, match="2 pages"):
        read_pages(TEXT_PAGE, TEXT_PAGE)


def test_page_length_is_limited(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAGE_CHARACTERS", 100)
    with pytest.raises(ValueError, match="limit of 100 characters"):
        read_pages(TEXT_PAGE)


def test_text_length_is_limited_before_layout_analysis(monkeypatch):
    monkeypatch.setattr(files, "MAX_CHARACTERS", 2_000)
    monkeypatch.setattr(limits, "SAMPLE_CHARACTERS", 500)
    assert read_pages(*[TEXT_PAGE] * 6).text.count(PARAGRAPH) == 6
    with pytest.raises(ValueError, match="limit of 2,000 characters"):
        read_pages(*[TEXT_PAGE] * 9)


def make_compressed_stream(content, entries=b""):
    return b"1 0 obj <<%b/Filter/FlateDecode>>stream\n%b\nendstream" % (entries, zlib.compress(content))


def test_check_streams_limits_content_but_not_images(monkeypatch):
    monkeypatch.setattr(limits, "MAX_STREAM_BYTES", 1 << 20)
    content = b" " * (2 << 20)
    limits.check_streams(make_compressed_stream(content, b"/Subtype/Image"))
    with pytest.raises(ValueError, match="limit of 1 MB"):
        limits.check_streams(make_compressed_stream(content))


def test_check_streams_counts_only_strings_that_are_shown():
    string = b"(%b)" % (b"a" * 1000)
    limits.check_streams(make_compressed_stream(b"/F 9 Tf\n" + string * 2000))
    with pytest.raises(ValueError, match="a page has more"):
        limits.check_streams(make_compressed_stream(b"/F 9 Tf\n" + (string + b" Tj\n") * 2000))


TOKENS = [
    "Pumps",
    "turn.",
    "mech-",
    "7",
    "W",
    "References",
    "Abstract",
    "Introduction",
    "=",
    "\\001",
    "\\310",
]
TOKENS += ["(54)", "(57)", "(72) Inventor", "Funding:", "Fig. 1.", "the pump of a farm is in the well"]
TEXTS = st.lists(st.sampled_from(TOKENS), max_size=8).map(" ".join)
ITEMS = st.tuples(st.integers(0, 600), st.integers(0, 800), st.integers(0, 30), TEXTS)


@given(pages=st.lists(st.lists(ITEMS, max_size=15), min_size=1, max_size=3))
def test_any_layout_gives_one_document_or_a_refusal(pages):
    try:
        [document] = read_pdf(io.BytesIO(make_pdf(*pages)), {})
    except ValueError as error:
        assert "scan" in str(error)
    else:
        assert all(line.isprintable() for line in document.text.split("\n"))


@pytest.mark.parametrize(
    ("name", "title", "first_heading"),
    [("N18-3011", "Construction of the", "1 Introduction"), ("0046d83a", "Multi-contact", "Background")],
)
def test_published_paper_has_only_its_body_in_text(shared, name, title, first_heading):
    [document] = load(shared / "files/pdf" / f"{name}.pdf")
    assert document.title.startswith(title)
    assert document.text.startswith(f"{first_heading}\n")
    assert len(document.meta["abstract"]) > 500
    assert len(document.text) > 20_000
    assert not re.search(
        r"Page \d of|Proceedings of|doi:|\nReferences|\w- (?!or )|\nFig\w*\.? \d", document.text
    )
