"""Convert the pages of a paper, or of any PDF that is not a patent, to a `Document`."""

import re

from steersum.documents.document import Document
from steersum.documents.files import remove_empty_values
from steersum.documents.readers.pdf.back_matter import remove_back_matter
from steersum.documents.readers.pdf.blocks import find_body_style, group_blocks, is_aside
from steersum.documents.readers.pdf.front_matter import split_front_matter
from steersum.documents.readers.pdf.labels import CAPTION_PATTERN
from steersum.documents.readers.pdf.layout import Block, Line, Page
from steersum.documents.readers.pdf.paragraphs import select_paragraphs
from steersum.documents.readers.pdf.text import TextFormatter

TITLE_NOTE_PATTERN = re.compile(r" \[[^\]]{15,}\]$|[*∗†‡☆]+$")  # a bracketed note or a footnote mark
COPYRIGHT_SUFFIX_PATTERN = re.compile(r"(?<=\.) (?:Copyright )?(?:©|\(C\) \d{4}).{0,300}$")


def parse_paper(pages: list[Page], running_lines: list[Line], metadata_title: str) -> Document:
    """Return the paper, with its abstract in `meta` and `references` and not in `text`, as for JATS."""
    lines = [line for page in pages for line in page.lines]
    body_style = find_body_style(lines)
    blocks = group_blocks(lines, body_style)
    front_matter = split_front_matter(blocks, body_style, metadata_title, running_lines)
    body_blocks = list(remove_back_matter(front_matter.body, body_style))

    formatter = TextFormatter(pages)
    title = TITLE_NOTE_PATTERN.sub("", formatter.format_paragraph(front_matter.title))
    paragraphs = select_paragraphs(body_blocks, body_style)
    text = formatter.format_paragraphs(paragraphs)
    abstract = formatter.format_paragraph([line for block in front_matter.abstract for line in block.lines])
    abstract = COPYRIGHT_SUFFIX_PATTERN.sub("", abstract)
    if not text:  # The abstract of a conference talk is the whole document.
        text, abstract = abstract, ""
    meta = {"abstract": abstract, "unread_characters": _count_unread_characters(body_blocks, paragraphs)}
    references = (abstract,) if abstract else ()
    return Document("", text, title, references, remove_empty_values(meta))


def _count_unread_characters(blocks: list[Block], paragraphs: list[list[Line]]) -> int:
    """Return the length of the captions, notes and other prose of the body that `paragraphs` leave out."""
    selected_ids = {id(line) for lines in paragraphs for line in lines}
    dropped_blocks = [block for block in blocks if id(block.lines[0]) not in selected_ids]
    return sum(
        len(block.text)
        for block in dropped_blocks
        if CAPTION_PATTERN.match(block.text) or (block.is_prose and not is_aside(block))
    )
