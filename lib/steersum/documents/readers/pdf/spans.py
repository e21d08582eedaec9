"""Read the positioned, styled spans of a page from PDFium."""

import cmath
import ctypes
import math
import re
import unicodedata
from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_api

from steersum.documents.readers.pdf.layout import Span, Style

LINE_END_HYPHEN = "\x02"  # PDFium's code for it
DELETED = "\0"  # replaces a character, so that the indices of the others remain valid
WORD_PATTERN = re.compile(r"[^\s\0\x02][^\s\x02]*\x02?|\x02")
MIXED_WORD_PATTERN = re.compile(r"[\d*∗†‡§]|\bm[gmlLM]")  # a superscript, or the prefix micro
COMBINING_ACCENTS = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
ACCENT_PATTERN = re.compile(f"[{''.join(COMBINING_ACCENTS)}]")
# TeX's bitmap fonts have no map to Unicode, so PDFium reports their codes in the OT1 or T1 encoding.
TEX_GLYPHS = dict(zip("\x0b\x0c\x0e\x0f\x1b\x1c\x1d\x1e\x1f\x10\x11\x15\x16", "ﬀﬁﬃﬄﬀﬁﬂﬃﬄ“”–—", strict=True))
TEX_GLYPH_PATTERN = re.compile(f"[{''.join(TEX_GLYPHS)}](?:(?<=\\w\\w.)|(?=\\w\\w))")
ANGLE_STEP = 15  # degrees; coarse enough to absorb the skew of a scan


class Appearance(NamedTuple):
    """What all characters of a PDF text object share."""

    style: Style
    lightness: float
    rotation: complex  # multiplies a point on the page to make the text upright


def _decode_tex_glyphs(text: str) -> str:
    return TEX_GLYPH_PATTERN.sub(lambda match: TEX_GLYPHS[match[0]], text)


class SpanExtractor:
    """Wraps PDFium's per-character calls, which dominate the reader's time, around reusable buffers."""

    def __init__(self, text_page: pdfium.PdfTextPage, hidden_objects: set[bytes]) -> None:
        self.text_page = text_page
        self.hidden_objects = hidden_objects
        self.appearances: dict[bytes, Appearance] = {}  # by the address of a text object
        self.handle = text_page.raw
        self.character_count = text_page.count_chars()
        self.origin = (ctypes.c_double(), ctypes.c_double())
        self.color = tuple(ctypes.c_uint() for _ in "rgba")
        self.matrix = pdfium_api.FS_MATRIX()
        self.box = pdfium_api.FS_RECTF()
        self.font_name = ctypes.create_string_buffer(256)

    def extract_spans(self) -> tuple[list[Span], complex]:
        """Return the spans in the dominant text direction, and the rotation that makes them upright.

        Text in other directions, such as a diagonal watermark or a stamp along the edge, is dropped.
        """
        text = self._merge_accents(_decode_tex_glyphs(self._read_text()))
        spans_by_rotation = defaultdict[complex, list[Span]](list)
        for word in WORD_PATTERN.finditer(text):
            first, last = word.start(), word.start() + len(word[0].rstrip(DELETED)) - 1
            address = self._get_object_address(first)
            if address in self.hidden_objects:
                continue
            runs = [(first, last)]
            if address != self._get_object_address(last):
                runs = self._split_word(text, first, last)
            for start, end in runs:
                run_address = address if start == first else self._get_object_address(start)
                style, lightness, rotation = self._get_appearance(start, run_address)
                origin = self._get_origin(start) * rotation
                run_text = text[start : end + 1].replace(DELETED, "").replace(LINE_END_HYPHEN, "-")
                right = self._get_right_edge(end, rotation)
                span = Span(run_text, origin.real, right, -origin.imag, style, lightness, start == first)
                spans_by_rotation[rotation].append(span)
        if not spans_by_rotation:
            return [], 1
        rotation = max(
            spans_by_rotation, key=lambda key: sum(len(span.text) for span in spans_by_rotation[key])
        )
        return spans_by_rotation[rotation], rotation

    def is_text_invisible(self) -> bool:
        """Return whether most of the text is not painted, as in the OCR layer of a scan."""
        sample_indices = range(0, self.character_count, max(1, self.character_count // 20))
        text_objects = (pdfium_api.FPDFText_GetTextObject(self.handle, index) for index in sample_indices)
        modes = [pdfium_api.FPDFTextObj_GetTextRenderMode(item) for item in text_objects if item]
        return 2 * modes.count(pdfium_api.FPDF_TEXTRENDERMODE_INVISIBLE) > len(modes)

    def _read_text(self) -> str:
        text = self.text_page.get_text_range(errors="surrogatepass")
        if len(text) == self.character_count:
            return text.replace("\ufffe", LINE_END_HYPHEN).replace(DELETED, "\ufffd")
        # The bulk call omits some characters, so that its indices differ from those of the other calls.
        codes = [pdfium_api.FPDFText_GetUnicode(self.handle, index) for index in range(self.character_count)]
        return "".join([chr(code) if 0 < code <= 0x10FFFF else "\ufffd" for code in codes])

    def _merge_accents(self, text: str) -> str:
        """Merge each accent that is a glyph of its own, as in TeX, with the letter that it is drawn over."""
        characters = list(text)
        for accent in ACCENT_PATTERN.finditer(text):
            accent_index = accent.start()
            letter_index = self._find_accented_letter(text, accent_index)
            if letter_index is None:
                continue
            letter = text[letter_index].replace("ı", "i")
            composed = unicodedata.normalize("NFC", letter + COMBINING_ACCENTS[accent[0]])
            characters[letter_index] = composed[0]
            characters[accent_index] = DELETED
            for index in range(min(accent_index, letter_index) + 1, max(accent_index, letter_index)):
                if text[index].isspace():
                    characters[index] = DELETED
        return "".join(characters)

    def _find_accented_letter(self, text: str, accent_index: int) -> int | None:
        pdfium_api.FPDFText_GetLooseCharBox(self.handle, accent_index, self.box)
        center_x, center_y = (self.box.left + self.box.right) / 2, (self.box.top + self.box.bottom) / 2
        for offset in (1, -1, 2, -2, 3, -3):
            index = accent_index + offset
            if 0 <= index < len(text) and text[index].isalpha() and text[index] not in COMBINING_ACCENTS:
                pdfium_api.FPDFText_GetLooseCharBox(self.handle, index, self.box)
                is_same_line = abs(center_y - self.box.top) < self.box.top - self.box.bottom
                if self.box.left < center_x < self.box.right and is_same_line:
                    return index
        return None

    def _split_word(self, text: str, first: int, last: int) -> list[tuple[int, int]]:
        """Return the first and last index of each run of the word that has one baseline and style."""

        def get_run_key(index: int) -> tuple[int, Style]:
            style, _, rotation = self._get_appearance(index, self._get_object_address(index))
            return round((self._get_origin(index) * rotation).imag), style

        # For speed, a word is examined character by character only if it is likely to have several runs.
        if not MIXED_WORD_PATTERN.search(text, first, last + 1) and get_run_key(first) == get_run_key(last):
            return [(first, last)]
        indices = (index for index in range(first, last + 1) if text[index] != DELETED)
        runs = [list(run) for _, run in groupby(indices, get_run_key)]
        return [(run[0], run[-1]) for run in runs]

    def _get_object_address(self, index: int) -> bytes:
        return bytes(pdfium_api.FPDFText_GetTextObject(self.handle, index))

    def _get_origin(self, index: int) -> complex:
        x, y = self.origin
        pdfium_api.FPDFText_GetCharOrigin(self.handle, index, x, y)
        return complex(x.value, y.value)

    def _get_right_edge(self, index: int, rotation: complex) -> float:
        box = self.box
        pdfium_api.FPDFText_GetLooseCharBox(self.handle, index, box)
        corners = (complex(box.left, box.bottom) * rotation, complex(box.right, box.top) * rotation)
        return max(corners[0].real, corners[1].real)

    def _get_appearance(self, index: int, address: bytes) -> Appearance:
        if address not in self.appearances:
            self.appearances[address] = self._read_appearance(index)
        return self.appearances[address]

    def _read_appearance(self, index: int) -> Appearance:
        matrix = self.matrix
        pdfium_api.FPDFText_GetMatrix(self.handle, index, matrix)
        scale = math.hypot(matrix.c, matrix.d)
        size = round(abs(pdfium_api.FPDFText_GetFontSize(self.handle, index)) * scale, 1)
        self.font_name.value = b""
        pdfium_api.FPDFText_GetFontInfo(self.handle, index, self.font_name, len(self.font_name), None)
        font = self.font_name.value.decode("latin-1")
        if font[6:7] == "+":  # a subset tag, which can differ between pages
            font = font[7:]
        angle = round(math.degrees(math.atan2(matrix.b, matrix.a)) / ANGLE_STEP) * ANGLE_STEP % 360
        rotation = cmath.rect(1, -math.radians(angle))
        return Appearance(Style(max(size, 0.1), font), self._get_lightness(index), rotation)

    def _get_lightness(self, index: int) -> float:
        if not pdfium_api.FPDFText_GetFillColor(self.handle, index, *self.color):
            return 0
        red, green, blue, alpha = self.color
        darkness = 1 - min(red.value, green.value, blue.value) / 255
        return 1 - darkness * alpha.value / 255
