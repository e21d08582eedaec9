"""Convert a PDFium page to a `Page` of lines, and detect pages whose content is not text."""

import re
from collections import Counter
from contextlib import closing
from statistics import median

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_api

from steersum.documents.readers.pdf.clipping import find_clipped_text_objects
from steersum.documents.readers.pdf.layout import OCR_FONT, Page, Span, Style
from steersum.documents.readers.pdf.limits import check_page_length
from steersum.documents.readers.pdf.lines import build_lines
from steersum.documents.readers.pdf.spans import SpanExtractor

OCR_FONT_SIZE = 10.0
CHARACTER_WIDTH_RATIO = 0.45  # mean advance of a letter over the font size, in common text fonts
MAX_STAMP_CHARACTERS = 600  # of text added to a scanned page, such as a download notice
MIN_SCAN_AREA_RATIO = 0.5
MIN_OUTLINE_PATH_COUNT = 500  # on a page with no text, whose glyphs were converted to outlines
UNDECODABLE_PATTERN = re.compile(r"[\x00-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd-\uffff]")


def read_page(pdf_page: pdfium.PdfPage, page_index: int) -> Page:
    with closing(pdf_page.get_textpage()) as text_page:
        check_page_length(text_page.count_chars())
        extractor = SpanExtractor(text_page, find_clipped_text_objects(pdf_page))
        spans, rotation = extractor.extract_spans()
        is_ocr = bool(spans) and (extractor.is_text_invisible() or _is_text_under_scan(pdf_page, spans))
    left, bottom, right, top = pdf_page.get_bbox()
    edges = sorted(-(corner * rotation).imag for corner in (complex(left, bottom), complex(right, top)))
    text = "".join(span.text for span in spans)
    if len(UNDECODABLE_PATTERN.findall(text)) > 0.2 * len(text):  # the fonts have no map to Unicode
        return Page([], edges[0], edges[1] - edges[0], is_graphic=True)
    scale = _normalize_ocr_spans(spans) if is_ocr else 1
    is_graphic = not is_ocr and len(text) < MAX_STAMP_CHARACTERS and _is_graphic(pdf_page, bool(text))
    lines = build_lines(spans, page_index, is_ocr)
    return Page(lines, scale * edges[0], scale * (edges[1] - edges[0]), is_ocr, is_graphic)


def _is_text_under_scan(pdf_page: pdfium.PdfPage, spans: list[Span]) -> bool:
    """Return whether `spans` have the erratic sizes of OCR output, and an image covers the page."""
    [(_, max_count)] = Counter(span.style.size for span in spans).most_common(1)
    return max_count < 0.3 * len(spans) and _is_graphic(pdf_page, has_text=True)


def _normalize_ocr_spans(spans: list[Span]) -> float:
    """Scale the page so that its text has `OCR_FONT_SIZE`, and return the scale factor.

    OCR software fits a font size to each word or line, so only much larger sizes are meaningful.
    """
    character_width = median(abs(span.right - span.left) / len(span.text) for span in spans) or 1
    scale = OCR_FONT_SIZE * CHARACTER_WIDTH_RATIO / character_width
    median_size = median(span.style.size for span in spans)
    for span in spans:
        span.left, span.right, span.baseline = scale * span.left, scale * span.right, scale * span.baseline
        is_wide = span.right - span.left > 1.2 * OCR_FONT_SIZE * CHARACTER_WIDTH_RATIO * len(span.text)
        is_display_type = is_wide and span.style.size > 1.4 * median_size
        span.style = Style(1.6 * OCR_FONT_SIZE if is_display_type else OCR_FONT_SIZE, OCR_FONT)
        span.lightness = 0
    return scale


def _is_graphic(pdf_page: pdfium.PdfPage, has_text: bool) -> bool:
    image_area, path_count = 0.0, 0
    for page_object in pdf_page.get_objects():
        path_count += page_object.type == pdfium_api.FPDF_PAGEOBJ_PATH
        if page_object.type == pdfium_api.FPDF_PAGEOBJ_IMAGE:
            # The bounds of an image inside a form are in the form's coordinates.
            while page_object.container:
                page_object = page_object.container
            left, bottom, right, top = page_object.get_bounds()
            image_area += (right - left) * (top - bottom)
    width, height = pdf_page.get_size()
    is_outlined_text = not has_text and path_count > MIN_OUTLINE_PATH_COUNT
    return is_outlined_text or image_area > MIN_SCAN_AREA_RATIO * width * height
