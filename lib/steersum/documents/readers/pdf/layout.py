"""The units of page layout: spans, lines, blocks and pages.

Coordinates are in points, after rotating the page's text upright; `baseline` increases down the page.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

OCR_FONT = "OCR"  # stands for the fonts of an OCR layer, which do not reflect the printed ones
SIZE_TOLERANCE = 0.04  # Captions and footnotes can be only 5% smaller than the body.
TERMINAL_PUNCTUATION_PATTERN = re.compile(r"[.!?:][\"'”’)\]]*(\s?\[[\d,–\- ]+\])?$")
FUNCTION_WORD_PATTERN = re.compile(
    r"\b(?:[Tt]he|[Aa]n?|of|to|[Ii]n|and|that|[Tt]his|[Tt]hese|is|are|was|were|be|[Ww]e|[Ii]t|as|by|with"
    r"|for|from|which|not|ha[sd]|have|can|at|on|or)\b(?!\.)"
)


class Style(NamedTuple):
    size: float
    font: str


@dataclass(slots=True)
class Span:
    """A word, or the part of a word that has one size and baseline."""

    text: str
    left: float
    right: float
    baseline: float
    style: Style
    lightness: float  # of the fill colour on white paper, from 0 (black) to 1 (white)
    has_leading_space: bool


@dataclass(slots=True)
class Line:
    text: str
    left: float
    right: float
    baseline: float
    size: float  # of most characters
    style_counts: Counter[Style]  # characters per style
    page_index: int
    cell_count: int = 1  # runs of text separated by wide gaps, as in a table row

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def center(self) -> float:
        return (self.left + self.right) / 2

    def has_horizontal_overlap(self, other: Line) -> bool:
        return self.left < other.right and other.left < self.right

    def is_directly_above(self, other: Line, max_distance: float) -> bool:
        """Return whether `other` is in the same column and at most `max_distance` font sizes lower."""
        distance = other.baseline - self.baseline
        is_near = 0 < distance < max_distance * max(self.size, other.size)
        return is_near and self.page_index == other.page_index and self.has_horizontal_overlap(other)


@dataclass
class Page:
    lines: list[Line]
    top: float
    height: float
    is_ocr: bool = False
    is_graphic: bool = False  # mostly an image or undecodable glyphs, which may hold text


@dataclass
class Block:
    """A paragraph, heading, caption or other run of lines within one column."""

    lines: list[Line]
    is_heading: bool = field(default=False, kw_only=True)

    @cached_property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @cached_property
    def style_counts(self) -> Counter[Style]:
        return count_styles(self.lines)

    @cached_property
    def style(self) -> Style:
        return self.style_counts.most_common(1)[0][0]

    @cached_property
    def word_count(self) -> int:
        return len(re.findall(r"\b[^\W\d_]{2,}\b", self.text))

    @cached_property
    def is_prose(self) -> bool:
        """Whether the block has sentences, unlike a list of names, addresses or table cells."""
        function_word_count = len(FUNCTION_WORD_PATTERN.findall(self.text))
        lowercase_word_count = len(re.findall(r"\b[a-z]{2,}\b", self.text))
        has_grammar = function_word_count >= 0.1 * self.word_count
        return self.word_count >= 8 and has_grammar and lowercase_word_count > 0.55 * self.word_count

    @property
    def size(self) -> float:
        return self.style.size

    @cached_property
    def max_size(self) -> float:
        """The size of the capitals in a heading that is set in small capitals."""
        return max(style.size for style in self.style_counts)

    @property
    def page_index(self) -> int:
        return self.lines[0].page_index

    @property
    def left(self) -> float:
        return min(line.left for line in self.lines)

    @property
    def width(self) -> float:
        return max(line.right for line in self.lines) - self.left


def count_styles(lines: Iterable[Line]) -> Counter[Style]:
    style_counts = Counter[Style]()
    for line in lines:
        style_counts.update(line.style_counts)
    return style_counts


def is_same_size(size: float, other_size: float) -> bool:
    return abs(size - other_size) <= SIZE_TOLERANCE * max(size, other_size)


def has_terminal_punctuation(text: str) -> bool:
    return bool(TERMINAL_PUNCTUATION_PATTERN.search(text[-30:]))


def keep_letters(text: str) -> str:
    """Return the letters of `text` in lower case, for comparisons that ignore spacing and numbering."""
    return re.sub(r"[\W\d_]+", "", text).lower()
