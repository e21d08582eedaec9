"""Find a paper's abstract, with or without a label."""

import re
from dataclasses import replace
from statistics import median

from steersum.documents.readers.pdf import labels
from steersum.documents.readers.pdf.blocks import find_introduction, is_aside, is_body_paragraph
from steersum.documents.readers.pdf.layout import (
    Block,
    Style,
    has_terminal_punctuation,
    is_same_size,
)

MIN_ABSTRACT_WORDS = 40  # of an abstract without a label
MAX_ABSTRACT_WORDS = 700


def find_abstract(blocks: list[Block], title: Block | None, body_style: Style) -> tuple[list[Block], int]:
    """Return the paragraphs of the abstract and the index of the next block, or `([], 0)`."""
    abstract, end = _find_labelled_abstract(blocks, body_style)
    if not abstract and title:
        abstract, end = _find_unlabelled_abstract(blocks, title, body_style)
    if abstract and abstract[0].style != body_style:
        abstract += [block for block in blocks[end:] if _is_second_column(abstract[0], block)]
    return abstract, end


def _find_labelled_abstract(blocks: list[Block], body_style: Style) -> tuple[list[Block], int]:
    """Return the paragraphs under the label "Abstract" or "Summary", and the index of the next block."""
    for index, block in enumerate(blocks):
        label = labels.ABSTRACT_PATTERN.match(block.text)
        if not label:
            continue
        preceding_words = sum(
            other.word_count for other in blocks[:index] if is_body_paragraph(other, body_style)
        )
        has_body_started = find_introduction(blocks[:index], 0) is not None
        if label[0][0] == "S" and (has_body_started or preceding_words > 150):
            break  # a closing section
        opening = _remove_label(block, labels.ABSTRACT_PATTERN)
        if opening and not block.is_prose:
            continue  # a title that starts with the word
        if opening:
            return _collect_abstract(
                [*blocks[:index], opening, *blocks[index + 1 :]], index, None, body_style
            )
        return _collect_abstract(blocks, index + 1, block, body_style)
    return [], 0


def _find_unlabelled_abstract(
    blocks: list[Block], title: Block, body_style: Style
) -> tuple[list[Block], int]:
    """Return the longest run of prose on the title page that is set apart from the body by style or width."""
    introduction_index = find_introduction(blocks, 0)
    body_paragraphs = [block for block in blocks if is_body_paragraph(block, body_style)] or blocks
    column_width = median(block.width for block in body_paragraphs)
    left_margin = min(block.left for block in body_paragraphs)
    candidates = []
    for index, block in enumerate(blocks[:introduction_index]):
        is_below_title = block.lines[0].baseline > title.lines[-1].baseline
        if block.page_index != title.page_index or not is_below_title or is_aside(block):
            continue
        if (
            block.is_heading
            and labels.FIRST_SECTION_PATTERN.match(block.text)
            and block.max_size >= body_style.size
        ):
            break
        if not block.is_prose or len(block.lines) < 2 or block.size < 0.75 * body_style.size:
            continue
        is_inset = block.left > left_margin + block.size and block.left - left_margin < 0.25 * column_width
        is_set_apart = block.style != body_style or is_inset or block.width > 1.4 * column_width
        if is_set_apart or introduction_index is not None:
            candidates.append(_collect_abstract(blocks, index, None, body_style))
        if not is_set_apart:
            break
    abstract, end = max(candidates, key=lambda candidate: _count_words(candidate[0]), default=([], 0))
    return (abstract, end) if _count_words(abstract) >= MIN_ABSTRACT_WORDS else ([], 0)


def _collect_abstract(
    blocks: list[Block], start: int, heading: Block | None, body_style: Style
) -> tuple[list[Block], int]:
    """Return the paragraphs from `start` that share a style, without the labels of a structured abstract."""
    paragraphs: list[Block] = []
    end_indices: list[int] = []
    is_structured = False
    for index in range(start, len(blocks)):
        block = blocks[index]
        is_subheading = labels.ABSTRACT_LABEL_PATTERN.fullmatch(block.text)
        if labels.INTRODUCTION_PATTERN.match(block.text):
            has_heading_style = heading is not None and block.style == heading.style
            if paragraphs or has_heading_style or not is_subheading:
                break
        if is_subheading:
            if paragraphs and not is_structured:
                break
            is_structured = True
            continue
        has_label = bool(labels.ABSTRACT_LABEL_PATTERN.match(block.text))
        if not paragraphs:
            if is_aside(block) or not block.is_prose:
                continue
            is_structured = is_structured or has_label
        elif _is_interruption(paragraphs[-1], block):
            if _is_end_of_abstract(paragraphs[-1], block, is_structured):
                break
            continue  # a sidebar or a footer, after which the abstract may go on
        else:
            is_labelled = has_label or labels.ABSTRACT_LABEL_PATTERN.fullmatch(blocks[index - 1].text)
            if not ((is_structured and is_labelled) or _is_next_paragraph(paragraphs[-1], block, body_style)):
                break
        paragraphs.append(_remove_label(block, labels.ABSTRACT_LABEL_PATTERN) or block)
        end_indices.append(index + 1)
        if _count_words(paragraphs) > MAX_ABSTRACT_WORDS:  # no heading separates the abstract from the body
            return paragraphs[:1], end_indices[0]
    return paragraphs, max(end_indices, default=0)


def _is_interruption(previous: Block, block: Block) -> bool:
    is_same_style = is_same_size(block.size, previous.size) and previous.style in block.style_counts
    return not is_same_style or is_aside(block) or block.is_heading


def _is_end_of_abstract(previous: Block, interruption: Block, is_structured: bool) -> bool:
    is_adjacent = previous.lines[-1].is_directly_above(interruption.lines[0], 5)
    if is_adjacent and labels.KEYWORDS_PATTERN.match(interruption.text):
        return True
    is_section_start = interruption.is_heading and interruption.size >= previous.size
    return has_terminal_punctuation(previous.text) and (
        is_section_start or (is_adjacent and not is_structured)
    )


def _is_next_paragraph(previous: Block, block: Block, body_style: Style) -> bool:
    if not has_terminal_punctuation(previous.text):
        return True
    if block.page_index > previous.page_index:
        return block.style != body_style
    is_wider = block.width > previous.width + 2 * block.size or block.left < previous.left - 2 * block.size
    is_narrower = len(block.lines) > 2 and block.width < 0.7 * previous.width
    return previous.lines[-1].is_directly_above(block.lines[0], 3.2) and not (is_wider or is_narrower)


def _is_second_column(first: Block, block: Block) -> bool:
    """Return whether `block` continues the abstract beside its `first` block, after the body has started."""
    is_level = abs(block.lines[0].baseline - first.lines[0].baseline) < first.size
    return is_level and block.page_index == first.page_index and block.style == first.style and block.is_prose


def _remove_label(block: Block, pattern: re.Pattern[str]) -> Block | None:
    """Return `block` without the opening label that `pattern` matches, or None if nothing is left."""
    first_line, *other_lines = block.lines
    label = pattern.match(first_line.text)
    text = first_line.text[label.end() :] if label else first_line.text
    lines = [replace(first_line, text=text), *other_lines] if text else other_lines
    return Block(lines) if lines else None


def _count_words(blocks: list[Block]) -> int:
    return sum(block.word_count for block in blocks)
