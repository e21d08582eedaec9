"""Find a paper's title on its first page."""

import re
from itertools import takewhile

from steersum.documents.readers.pdf import labels
from steersum.documents.readers.pdf.layout import (
    Block,
    Line,
    Style,
    keep_letters,
)

MAX_TITLE_WORDS = 50
JOURNAL_NAME_PATTERN = re.compile(
    r"(?i)\b(?:journal|proceedings|transactions) (?:of|on)\b|\bjournal$|www\.|https?:"
)
NON_TITLE_PATTERNS = (
    labels.ARTICLE_TYPE_PATTERN,
    labels.INTRODUCTION_PATTERN,
    labels.NOTICE_PATTERN,
    labels.FIRST_SECTION_PATTERN,
    re.compile(r"(?i)(?:abstract|summary|(?:table of )?contents)$"),
)


def find_title(
    blocks: list[Block], body_style: Style, metadata_title: str, running_lines: list[Line]
) -> Block | None:
    """Return the most prominent block of the first page that is not a masthead or a list of authors."""
    metadata_letters = keep_letters(metadata_title) if len(metadata_title.split()) > 2 else ""
    # A journal's name recurs beside a volume or page number.
    citation_lines = {keep_letters(line.text) for line in running_lines if re.search(r"\d", line.text)}

    def score_title(block: Block) -> float:
        letters, words = keep_letters(block.text), block.text.split()
        score = block.lines[0].size * min(1, 0.6 + 0.08 * len(words))
        if len(words) <= 8 and any(letters in line for line in citation_lines):
            score *= 0.7
        if JOURNAL_NAME_PATTERN.search(block.text) or is_author_list(block):
            score *= 0.7
        if metadata_letters and letters.startswith(metadata_letters[:40]):
            score *= 1.3
        return score

    candidates: list[Block] = []
    for index, block in enumerate(takewhile(lambda block: block.page_index == blocks[0].page_index, blocks)):
        if candidates and (
            labels.INTRODUCTION_PATTERN.match(block.text) or labels.ABSTRACT_PATTERN.fullmatch(block.text)
        ):
            break
        is_large = block.lines[0].size > 1.15 * body_style.size
        is_bold_opening = (
            index < 3 and block.is_heading and block.word_count > 3 and block.style != body_style
        )
        is_label = any(pattern.match(block.text) for pattern in NON_TITLE_PATTERNS)
        is_prominent = is_large or (is_bold_opening and block.size >= body_style.size)
        if is_prominent and not is_label and 0 < block.word_count <= MAX_TITLE_WORDS:
            candidates.append(block)
    return max(candidates, key=score_title, default=None)


def is_author_list(block: Block) -> bool:
    text = re.sub(r"\[[^\]]*\]", "", block.text).replace(" and ", ", ").replace(" & ", ", ")
    words = re.findall(r"[^\W\d_]{2,}", text)
    is_list = len(words) >= 4 and text.count(",") >= len(words) / 4
    return is_list and all(word[0].isupper() for word in words)
