"""Separate a paper's front matter from its body."""

from dataclasses import dataclass
from itertools import takewhile

from steersum.documents.readers.pdf.abstract import find_abstract
from steersum.documents.readers.pdf.blocks import find_introduction, is_aside, is_body_paragraph
from steersum.documents.readers.pdf.layout import Block, Line, Style, keep_letters
from steersum.documents.readers.pdf.title import find_title, is_author_list

MAX_FRONT_PAGES = 4  # A cover sheet and a graphical abstract can precede the title page.


@dataclass
class FrontMatter:
    title: list[Line]
    abstract: list[Block]
    body: list[Block]  # the blocks that follow the front matter


def split_front_matter(
    blocks: list[Block], body_style: Style, metadata_title: str, running_lines: list[Line]
) -> FrontMatter:
    """Separate the title and abstract from the body, and drop authors, affiliations and sidebars."""
    last_front_page = blocks[0].page_index + MAX_FRONT_PAGES
    front_blocks = list(takewhile(lambda block: block.page_index < last_front_page, blocks))
    title = find_title(front_blocks, body_style, metadata_title, running_lines)
    abstract, body_start = find_abstract(front_blocks, title, body_style)
    introduction_index = find_introduction(front_blocks, body_start)
    # The body can start before the introduction, with untitled paragraphs or a summary for lay readers.
    preceding_blocks = blocks[body_start:introduction_index]
    has_preamble = any(is_body_paragraph(block, body_style) for block in preceding_blocks)
    if introduction_index is not None and not has_preamble:
        body_start = introduction_index
    elif title:
        body_start = _skip_byline(blocks, body_start, title, body_style)
    title_letters = keep_letters(title.text) if title else None
    body = [block for block in blocks[body_start:] if keep_letters(block.text) != title_letters]
    return FrontMatter(title.lines if title else [], abstract, body)


def _skip_byline(blocks: list[Block], start: int, title: Block, body_style: Style) -> int:
    """Return the index of the first paragraph of the body from `start` on, or of its heading."""
    for index in range(start, len(blocks)):
        block = blocks[index]
        is_sentence = block.is_prose or (
            block.text.endswith(".") and not is_author_list(block) and start == 0
        )
        if block is title or not is_sentence or is_aside(block) or block.size < 0.96 * body_style.size:
            continue
        previous = blocks[index - 1] if index > start else None
        has_heading = (
            previous and previous.is_heading and previous is not title and not is_author_list(previous)
        )
        return index - 1 if has_heading else index
    return start
