"""Convert lines to plain text: ligatures, drop caps, bullets and line-end hyphens."""

import re
import unicodedata

from steersum.documents.files import normalize_whitespace
from steersum.documents.hyphenation import Dehyphenator
from steersum.documents.readers.pdf.labels import BULLET_PATTERN
from steersum.documents.readers.pdf.layout import Line, Page
from steersum.documents.readers.pdf.lines import DROP_CAP_MARK

LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
UNPRINTABLE_PATTERN = re.compile(
    r"[\x00-\x1f\x7f-\x9f\xad\u200b\ue000-\uf8ff\ufeff\ufffe\uffff]|\ufffd(?!\d)"
)
# An undecodable glyph before a number is often a minus sign, so it is shown and not silently dropped.
UNKNOWN_SIGN_PATTERN = re.compile(r"[\x00-\x1f\ue000-\uf8ff](?=\d)")
DROP_CAP_PATTERN = re.compile(rf"(\w){DROP_CAP_MARK}(\w*)")


class TextFormatter:
    """Formats the paragraphs of one document, whose `pages` supply the vocabulary."""

    def __init__(self, pages: list[Page]) -> None:
        line_texts = [line.text for page in pages for line in page.lines if DROP_CAP_MARK not in line.text]
        is_ocr = 2 * sum(page.is_ocr for page in pages) > len(pages)
        self.dehyphenator = Dehyphenator(
            "\n".join(line_texts).translate(LIGATURES), has_missing_hyphens=is_ocr
        )

    def format_paragraph(self, lines: list[Line]) -> str:
        text = self.dehyphenator.join_lines([line.text.translate(LIGATURES) for line in lines])
        text = DROP_CAP_PATTERN.sub(self._join_drop_cap, text)
        text = UNKNOWN_SIGN_PATTERN.sub("\ufffd", text)
        if bullet := BULLET_PATTERN.match(text):
            text = text[bullet.end() :]
        # PDFium reports some characters outside the Basic Multilingual Plane as two surrogates.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        return normalize_whitespace(UNPRINTABLE_PATTERN.sub("", text))

    def format_paragraphs(self, paragraphs: list[list[Line]]) -> str:
        return "\n".join(filter(None, map(self.format_paragraph, paragraphs)))

    def _join_drop_cap(self, match: re.Match[str]) -> str:
        initial, rest = match.groups()
        is_word = self.dehyphenator.is_word
        is_separate_word = initial in "AI" and is_word(rest) and not is_word(initial + rest)
        return f"{initial} {rest}" if is_separate_word else initial + rest
