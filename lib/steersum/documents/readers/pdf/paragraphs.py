"""Select the headings and paragraphs of a paper's body, and merge paragraphs that floats interrupt."""

import re
from collections import Counter
from collections.abc import Iterator

from steersum.documents.readers.pdf import labels
from steersum.documents.readers.pdf.layout import (
    OCR_FONT,
    Block,
    Line,
    Style,
    has_terminal_punctuation,
    is_same_size,
)

MIN_BODY_STYLE_SHARE = 0.2  # of the prose, for a second style to count as body text
MIN_BODY_STYLE_WORDS = 150
MAX_CONSECUTIVE_HEADINGS = 3


def select_paragraphs(blocks: list[Block], body_style: Style) -> list[list[Line]]:
    """Return the lines of each heading and paragraph in `blocks`."""
    paragraphs: list[list[Line]] = []
    previous = None
    for headings, block in _select_text_blocks(blocks, body_style):
        if previous and _is_continuation(previous, block, bool(headings)):
            paragraphs[-1] += block.lines  # The headings in between are the labels of a figure.
        else:
            paragraphs += [list(item.lines) for item in (*headings, block)]
        previous = block
    return paragraphs


def _select_text_blocks(blocks: list[Block], body_style: Style) -> Iterator[tuple[list[Block], Block]]:
    """Yield each block of body text with its headings, skipping captions, tables, notes and formulas."""
    body_styles = _find_body_styles(blocks, body_style)
    section_style = body_style  # Methods and appendices can be set smaller than the rest.
    headings: list[Block] = []
    previous = None  # the latest block of body text
    is_adjacent = False  # whether nothing was skipped since `previous`
    for block in blocks:
        if _is_float_or_notice(block, previous if is_adjacent else None, body_style):
            headings = [heading for heading in headings if _is_section_heading(heading, body_style)]
            is_adjacent = False
            continue
        if block.is_heading and not (is_adjacent and previous and _is_last_line(previous, block)):
            if block.max_size > 0.8 * body_style.size:
                headings = [*headings, block][-MAX_CONSECUTIVE_HEADINGS:]
            continue
        headings = _select_attached_headings(headings, block, body_style)
        if headings and _is_section_opening(headings[-1], block, body_style):
            section_style = block.style
        is_long_paragraph = block.is_prose and len(block.lines) > 3
        is_body = _has_style(block, body_style) or _has_style(block, section_style)
        is_body = (
            is_body or block.style.font == OCR_FONT or (is_long_paragraph and block.style in body_styles)
        )
        if is_body or (is_adjacent and previous and _is_inset(previous, block)):
            yield headings, block
            if block.style == body_style and block.is_prose:
                section_style = body_style
            previous, is_adjacent = block, True
        else:
            is_adjacent = False
        headings = []


def _find_body_styles(blocks: list[Block], body_style: Style) -> set[Style]:
    """Return the other styles of running text: those with much of the prose, or with a page of their own."""
    paragraphs = [block for block in blocks if block.is_prose and len(block.lines) > 2]
    body_pages = {block.page_index for block in paragraphs if block.style == body_style}
    word_counts, own_page_word_counts = Counter[Style](), Counter[Style]()
    for block in paragraphs:
        word_counts[block.style] += block.word_count
        if block.page_index not in body_pages and block.size > 0.92 * body_style.size:
            own_page_word_counts[block.style] += block.word_count
    min_count = max(MIN_BODY_STYLE_WORDS, MIN_BODY_STYLE_SHARE * word_counts.total())
    styles = {style for style, count in word_counts.items() if count >= min_count}
    styles |= {style for style, count in own_page_word_counts.items() if count >= MIN_BODY_STYLE_WORDS}
    return styles - {block.style for block in blocks if labels.CAPTION_PATTERN.match(block.text)}


def _has_style(block: Block, style: Style) -> bool:
    matching_count = sum(
        count
        for other, count in block.style_counts.items()
        if other.font == style.font and is_same_size(other.size, style.size)
    )
    return matching_count > 0.15 * block.style_counts.total()


def _is_float_or_notice(block: Block, previous: Block | None, body_style: Style) -> bool:
    """Return whether `block` is a caption, table, display formula or publisher's notice."""
    text = block.text
    if labels.CAPTION_PATTERN.match(text):
        # "...as shown in" can end one column, and "Figure 2. The" start the next.
        is_pointer = (
            previous and re.search(r"\b(?:in|see)$", previous.text) and not re.match(r"\D+\d+:", text)
        )
        return not (is_pointer and block.lines[0].style_counts.keys() == {body_style})
    if labels.FOOTNOTE_PATTERN.match(text) and block.size < 0.96 * body_style.size:
        return True
    if labels.NOTICE_PATTERN.match(text) or labels.KEYWORDS_PATTERN.match(text):
        is_mid_sentence = previous and not has_terminal_punctuation(previous.text) and text[0].islower()
        return not is_mid_sentence
    if block.page_index < 2 and block.word_count < 120 and labels.LICENCE_PATTERN.search(text):
        return True
    if previous and _is_last_line(previous, block):
        return False
    table_row_count = sum(line.cell_count > 1 for line in block.lines)
    is_table = 2 * table_row_count > len(block.lines)
    letter_count = sum(map(len, re.findall(r"\b[^\W\d_]{3,}\b", text)))
    is_symbolic = letter_count < 0.35 * len(text.replace(" ", ""))
    if is_table:
        return not (block.is_prose and has_terminal_punctuation(text))
    lowercase_word_count = len(re.findall(r"\b[a-z]{3,}\b", text))
    is_dense_text = lowercase_word_count >= 6 and len(block.lines) > 1  # results with many statistics
    if block.is_prose or is_dense_text or _is_sentence(block) or text.startswith("where"):
        return False
    has_few_words = lowercase_word_count < 3
    is_fragment = has_few_words and not block.is_heading and not re.search(r"[a-z]{3}[.:;,]$", text)
    return is_symbolic or "=" in text or (is_fragment and not labels.LIST_ITEM_PATTERN.match(text))


def _is_sentence(block: Block) -> bool:
    return has_terminal_punctuation(block.text) and len(re.findall(r"\b[a-z]{2,}\b", block.text)) >= 3


def _is_last_line(previous: Block, block: Block) -> bool:
    """Return whether the short `block` ends the sentence that `previous` leaves open."""
    is_open = previous.is_prose and not has_terminal_punctuation(previous.text)
    has_common_style = previous.style in block.style_counts
    is_cell = block.lines[0].cell_count > 1
    is_centered = block.page_index == previous.page_index and 20 < block.left - previous.left < previous.width
    return is_open and has_common_style and block.text.endswith(".") and not is_cell and not is_centered


def _is_section_heading(heading: Block, body_style: Style) -> bool:
    """Return whether `heading` is certain to be one, so that a float may separate it from its text."""
    is_larger = heading.size > 1.1 * body_style.size and heading.text[:1].isalnum() and not heading.is_prose
    return is_larger or bool(labels.SECTION_NUMBER_PATTERN.match(heading.text))


def _select_attached_headings(headings: list[Block], block: Block, body_style: Style) -> list[Block]:
    """Return the last of `headings` that lead to `block`. The others are labels in figures and tables."""
    attached: list[Block] = []
    following = block
    for heading in reversed(headings):
        upper, lower = heading.lines[-1], following.lines[0]
        is_new_column = lower.page_index > upper.page_index or lower.baseline < upper.baseline
        is_near = (
            upper.page_index == lower.page_index and 0 < lower.baseline - upper.baseline < 5 * upper.size
        )
        is_at_column_end = is_new_column and heading.size >= body_style.size and heading.style != body_style
        if not (is_near or is_at_column_end or _is_section_heading(heading, body_style)):
            break
        attached.insert(0, heading)
        following = heading
    return attached


def _is_section_opening(heading: Block, block: Block, body_style: Style) -> bool:
    """Return whether `block` is the first paragraph of a section, and so shows the section's style."""
    is_paragraph = block.is_prose and block.word_count > 20 and block.size > 0.75 * body_style.size
    if is_same_size(block.size, body_style.size):
        return is_paragraph and heading.style != block.style
    is_section_heading = any(
        pattern.match(heading.text)
        for pattern in (labels.SUPPLEMENT_PATTERN, labels.SECTION_NUMBER_PATTERN, labels.INTRODUCTION_PATTERN)
    )
    is_prominent = heading.size >= body_style.size and heading.style != body_style and heading.page_index > 0
    return is_paragraph and (is_section_heading or is_prominent)


def _is_inset(previous: Block, block: Block) -> bool:
    """Return whether `block` is a quotation, theorem or list that has its own style within the body."""
    if block.style == previous.style:
        return block.is_prose
    if not previous.lines[-1].is_directly_above(block.lines[0], 3):
        return False
    if is_same_size(block.size, previous.size):
        return True
    is_introduced = previous.text.endswith(":")
    is_indented = block.left > previous.left + 0.5 * block.size
    is_footnote = re.match(r"[\d*∗†‡]", block.text)
    is_legible = 0.75 * previous.size < block.size < 1.1 * previous.size
    return is_legible and block.is_prose and (is_introduced or (is_indented and not is_footnote))


def _is_continuation(previous: Block, block: Block, has_heading: bool) -> bool:
    if labels.LIST_ITEM_PATTERN.match(block.text) or not is_same_size(previous.size, block.size):
        return False
    starts_in_lower_case = re.match(r"[a-z]+\b", block.text)
    if has_terminal_punctuation(previous.text):
        return bool(starts_in_lower_case) and not has_heading
    upper, lower = previous.lines[-1], block.lines[0]
    is_full_line = upper.width > 0.8 * max(previous.width, min(lower.width, previous.width))
    return bool(starts_in_lower_case) or (is_full_line and not has_heading)
