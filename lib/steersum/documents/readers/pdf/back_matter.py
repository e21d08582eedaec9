"""Remove a paper's bibliography, its statements on funding and authorship, and appended peer reviews."""

import re
from collections.abc import Iterator
from itertools import accumulate

from steersum.documents.readers.pdf import labels
from steersum.documents.readers.pdf.layout import Block, Style, is_same_size

END_RATIO = 0.85  # of the words before the bibliography, after which an ambiguous heading is back matter
YEAR_PATTERN = re.compile(r"\b(?:19|20)\d\d[a-z]?\b")


def remove_back_matter(blocks: list[Block], body_style: Style) -> Iterator[Block]:
    """Yield the blocks of the body, and of any methods or appendices that follow the bibliography."""
    end_index = _find_closing_part(blocks, body_style)
    section_heading = None  # of the back matter section that is being skipped
    statement = None
    is_bibliography = False
    for index, block in enumerate(blocks):
        if labels.PEER_REVIEW_PATTERN.match(block.text) and is_bibliography:
            return
        if index > 0 and labels.BIBLIOGRAPHY_PATTERN.match(block.text) and _has_citations(blocks, index):
            section_heading, is_bibliography = block, True
        elif _is_statement(block, is_near_end=index >= end_index or section_heading is not None):
            # A statement in a sidebar or a note under a table must not end the body that it interrupts.
            is_section = block.is_heading and block.max_size >= 0.9 * body_style.size
            if is_section and (index >= end_index or block.page_index > 1):
                section_heading = block
            statement = block
        elif section_heading is None:
            is_statement_text = statement and statement.is_heading and statement is blocks[index - 1]
            if not (is_statement_text or (index >= end_index and _is_citation(block))):
                yield block
        elif _is_new_section(blocks, index, section_heading, is_bibliography, body_style):
            section_heading, is_bibliography = None, False
            yield block


def _find_closing_part(blocks: list[Block], body_style: Style) -> int:
    """Return the index of the block at which `END_RATIO` of the body's words have passed."""
    word_counts: list[int] = []
    for block in blocks:
        if labels.BIBLIOGRAPHY_PATTERN.match(block.text) and sum(word_counts) > 300:
            break
        word_counts.append(block.word_count if block.is_prose and block.style == body_style else 0)
    total = sum(word_counts)
    threshold = max(min(END_RATIO * total, total - 300), total / 2)
    return next((index + 1 for index, count in enumerate(accumulate(word_counts)) if count >= threshold), 0)


def _has_citations(blocks: list[Block], heading_index: int) -> bool:
    """Return whether years follow the heading, which could also be a table's column or a contents entry."""
    is_in_table = blocks[heading_index].lines[0].cell_count > 1
    following_blocks = blocks[heading_index + 1 : heading_index + 9]
    return not is_in_table and any(YEAR_PATTERN.search(block.text) for block in following_blocks)


def _is_statement(block: Block, is_near_end: bool) -> bool:
    match = labels.STATEMENT_PATTERN.match(block.text)
    if not match and is_near_end:
        match = labels.AMBIGUOUS_STATEMENT_PATTERN.match(block.text)
    if not match:
        return False
    is_run_in_heading = match[0].endswith((":", ".", "—")) or len(block.lines[0].style_counts) > 1
    return match.end() == len(block.text) or (is_run_in_heading and not block.is_heading)


def _is_citation(block: Block) -> bool:
    return bool(labels.CITATION_PATTERN.match(block.text) and YEAR_PATTERN.search(block.text))


def _is_new_section(
    blocks: list[Block], index: int, section_heading: Block, is_bibliography: bool, body_style: Style
) -> bool:
    block = blocks[index]
    if not block.is_heading or block.max_size < 0.8 * body_style.size:
        return False
    if labels.SUPPLEMENT_PATTERN.match(block.text):
        return True
    if is_bibliography and block.style == body_style:
        return False
    is_subheading = block.max_size < 0.96 * section_heading.max_size
    if is_subheading and not labels.SECTION_NUMBER_PATTERN.match(block.text):
        return False
    paragraph = next((other for other in blocks[index + 1 : index + 4] if not other.is_heading), None)
    if paragraph is None or not paragraph.is_prose or _is_citation(paragraph):
        return False
    return is_same_size(paragraph.size, body_style.size)
