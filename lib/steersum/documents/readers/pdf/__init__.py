"""PDF reader: infer the structure of a paper or patent from the positions and fonts of its text."""

import re
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from statistics import mean
from typing import IO

import pypdfium2 as pdfium

from steersum.documents.columns import ColumnNames
from steersum.documents.files import ReaderResults, read_bytes_limited
from steersum.documents.readers.pdf import limits, patent
from steersum.documents.readers.pdf.columns import sort_reading_order
from steersum.documents.readers.pdf.labels import CAPTION_PATTERN
from steersum.documents.readers.pdf.layout import Page
from steersum.documents.readers.pdf.margins import remove_repeated_lines
from steersum.documents.readers.pdf.pages import read_page
from steersum.documents.readers.pdf.paper import parse_paper

MAX_UNREAD_PAGE_RATIO = 2 / 3
MAX_UNREAD_PAGE_CHARACTERS = 200  # of stray text, beside running headers and stamps


def read_pdf(file: IO[bytes], column_names: ColumnNames) -> ReaderResults:
    """Yield the one document in `file`. `meta` lists and estimates the pages that have no text layer."""
    pages, metadata_title = _read_pages(read_bytes_limited(file))
    is_patent = bool(pages) and patent.has_patent_front_page(pages)
    first_text_page = patent.find_description_start(pages) if is_patent else 0
    front_page_text = " ".join(line.text for page in pages[:1] for line in page.lines)
    running_lines = remove_repeated_lines(pages[first_text_page:])
    for page in pages:
        page.lines = sort_reading_order(page.lines)

    text_pages = pages[first_text_page:]
    unread_numbers = [
        number for number, page in enumerate(text_pages, first_text_page + 1) if _is_unread(page)
    ]
    page_lengths = [_count_characters(page) for page in text_pages if page.lines and not _is_unread(page)]
    if is_patent and not text_pages and not any(page.is_graphic for page in pages[1:]):
        raise ValueError("it has a patent's front page but no description.")
    if not page_lengths or len(unread_numbers) > MAX_UNREAD_PAGE_RATIO * len(text_pages):
        raise ValueError("its pages hold no text, as in a scan. Run OCR on it first.")

    if is_patent:
        # A drawing sheet has a header, so a page with no text at all may be part of the description.
        front_pages = enumerate(pages[:first_text_page], 1)
        unread_numbers[:0] = [number for number, page in front_pages if page.is_graphic and not page.lines]
        document = patent.parse_patent(pages, first_text_page, front_page_text)
    else:
        document = parse_paper(pages, running_lines, metadata_title)
    if unread_numbers:
        estimated_length = round(len(unread_numbers) * mean(page_lengths))
        unread_meta = {
            "unread_characters": document.meta.get("unread_characters", 0) + estimated_length,
            "warnings": [_format_unread_warning(unread_numbers)],
        }
        document = replace(document, meta={**document.meta, **unread_meta})
    yield document


def _read_pages(data: bytes) -> tuple[list[Page], str]:
    """Return the pages of the PDF `data`, and the title in its metadata."""
    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if re.search("password|security", str(error), re.IGNORECASE):
            raise ValueError("it is encrypted. Save a copy without the password.") from None
        raise
    with closing(pdf):
        limits.check_streams(data)
        limits.check_pages(pdf)
        pages = []
        for page_index in range(len(pdf)):
            with closing(pdf[page_index]) as pdf_page:
                pages.append(read_page(pdf_page, page_index))
        return pages, pdf.get_metadata_value("Title")


def _count_characters(page: Page) -> int:
    return sum(len(line.text) for line in page.lines)


def _is_unread(page: Page) -> bool:
    has_caption = any(CAPTION_PATTERN.match(line.text) for line in page.lines)
    return page.is_graphic and not has_caption and _count_characters(page) < MAX_UNREAD_PAGE_CHARACTERS


def _format_unread_warning(page_numbers: list[int]) -> str:
    ranges = []
    for _, pairs in groupby(enumerate(page_numbers), key=lambda pair: pair[1] - pair[0]):
        first, *others = (number for _, number in pairs)
        ranges.append(f"{first}-{others[-1]}" if others else str(first))
    noun = "page" if len(page_numbers) == 1 else "pages"
    return (
        f"No text could be read from {noun} {', '.join(ranges)}. Run OCR on the file to include scanned text."
    )
