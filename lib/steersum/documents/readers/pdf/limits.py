"""Reject oversized PDFs before PDFium or the layout analysis spends time and memory on them."""

import random
import re
import zlib
from contextlib import closing

import pypdfium2 as pdfium

from steersum.documents import files

MAX_STREAM_BYTES = 50 << 20  # of one page's or figure's drawing commands, decompressed
MAX_PAGE_CHARACTERS = 200_000
MAX_STREAM_CHARACTERS = 5 * MAX_PAGE_CHARACTERS  # allows for escapes, and for the error of the estimate
SAMPLE_CHARACTERS = 2_000_000  # on random pages, from which the length of the whole text is estimated
STREAM_PATTERN = re.compile(rb">>\s*stream\r?\n")
BINARY_STREAM_PATTERN = re.compile(
    rb"/Image\b|/EmbeddedFile|/Length1|/Subtype\s*/(?:Type1C|CIDFont|OpenType|U3D|PRC)"
)
# A string that an operator shows, or that is an element of the array for the operator TJ.
STRING_OPERAND_PATTERN = re.compile(
    rb"(\([^()]*+\)|<[0-9A-Fa-f]++>)(?=\s*+(?:Tj\s|'\s|\]\s*+TJ|-?[\d.]++\s*+[(<]))"
)


def check_streams(data: bytes) -> None:
    """Raise ValueError if a content stream in `data` is oversized, as PDFium parses each one whole."""
    for match in STREAM_PATTERN.finditer(data):
        header = data[max(0, match.start() - 1000) : match.start()].rpartition(b" obj")[2]
        end = data.find(b"endstream", match.end())
        if end < 0:
            return
        if BINARY_STREAM_PATTERN.search(header):
            continue
        content = data[match.end() : end]
        if b"/FlateDecode" in header:
            try:
                content = zlib.decompressobj().decompress(content, MAX_STREAM_BYTES + 1)
            except zlib.error:  # encrypted or damaged, which PDFium reports
                continue
        if len(content) > MAX_STREAM_BYTES:
            raise files.make_size_error("decompressed, a page", MAX_STREAM_BYTES)
        if len(content) > MAX_STREAM_CHARACTERS and re.search(rb"/\S{1,40} [\d.]{1,9} Tf\s", content):
            _check_text_operands(content)


def _check_text_operands(content: bytes) -> None:
    character_count = 0
    for operand in STRING_OPERAND_PATTERN.finditer(content):
        length = operand.end() - operand.start() - 2
        character_count += length // 4 if content[operand.start()] == ord("<") else length
        if character_count > MAX_STREAM_CHARACTERS:
            check_page_length(character_count)


def check_page_length(character_count: int) -> None:
    if character_count > MAX_PAGE_CHARACTERS:
        raise ValueError(f"a page has more than the limit of {MAX_PAGE_CHARACTERS:,} characters.")


def check_pages(pdf: pdfium.PdfDocument) -> None:
    """Raise ValueError if `pdf` has too many pages or characters."""
    if len(pdf) > files.MAX_PAGES:
        raise ValueError(f"its {len(pdf):,} pages are more than the limit of {files.MAX_PAGES:,}.")
    if len(pdf) * MAX_PAGE_CHARACTERS <= files.MAX_CHARACTERS:
        return  # `read_page` checks each page, which spares a short document a second parse
    total_count = 0
    page_indices = random.Random(0).sample(range(len(pdf)), len(pdf))
    for sample_size, page_index in enumerate(page_indices, 1):
        with closing(pdf[page_index]) as page:
            character_count = page.get_textpage().count_chars()
        check_page_length(character_count)
        total_count += character_count
        if total_count > SAMPLE_CHARACTERS:  # Counting up to the limit would take several seconds.
            files.check_length(total_count * len(pdf) // sample_size)
