"""Group lines in reading order into blocks, and classify the blocks."""

import re
from collections import Counter, defaultdict
from itertools import pairwise
from statistics import median

from steersum.documents.readers.pdf import labels
from steersum.documents.readers.pdf.layout import (
    FUNCTION_WORD_PATTERN,
    Block,
    Line,
    Style,
    has_terminal_punctuation,
    is_same_size,
)

MAX_HEADING_WORDS = 25
MAX_OPEN_BLOCKS = 3  # A line can continue a block that a marginal note interrupts.
UNFINISHED_LINE_PATTERN = re.compile(r"(?:[-,]|\b(?:of|and|the|in|for|to|with|on|an?))$")


def find_body_style(lines: list[Line]) -> Style:
    """Return the style with the most function words before the bibliography. Tables have few of them."""
    weights = Counter[Style]()
    for line in lines:
        if weights.total() > 200 and labels.BIBLIOGRAPHY_PATTERN.match(line.text):
            break
        weights[line.style_counts.most_common(1)[0][0]] += len(FUNCTION_WORD_PATTERN.findall(line.text))
    return weights.most_common(1)[0][0]


def group_blocks(lines: list[Line], body_style: Style) -> list[Block]:
    """Split `lines` at each style change, vertical gap, indent, short line and column break."""
    pitches = _measure_line_pitches(lines)
    groups: list[list[Line]] = []
    for line in lines:
        open_groups = reversed(groups[-MAX_OPEN_BLOCKS:])
        group = next((group for group in open_groups if group[-1].has_horizontal_overlap(line)), None)
        if group and _is_same_block(group, line, pitches, body_style):
            group.append(line)
        else:
            groups.append([line])
    body_widths = [line.width for line in lines if body_style in line.style_counts]
    column_width = sorted(body_widths)[len(body_widths) * 2 // 3]
    blocks = [Block(group) for group in groups]
    for block in blocks:
        block.is_heading = _is_heading(block, body_style, column_width)
    return blocks


def _measure_line_pitches(lines: list[Line]) -> dict[float, float]:
    """Return the usual distance between the baselines of a paragraph, for each font size."""
    distances = defaultdict[float, list[float]](list)
    for upper, lower in pairwise(lines):
        is_wrapped = len(upper.text) > 25 and not has_terminal_punctuation(upper.text)
        if is_wrapped and upper.size == lower.size and upper.is_directly_above(lower, 3.2):
            distances[upper.size].append(lower.baseline - upper.baseline)
    return {size: median(values) for size, values in distances.items()}


def _is_same_block(group: list[Line], line: Line, pitches: dict[float, float], body_style: Style) -> bool:
    previous = group[-1]
    size = max(previous.size, line.size)
    pitch = max(pitches.get(size, 1.25 * size), 1.1 * size)
    if not previous.is_directly_above(line, 1.3 * pitch / size):
        return False
    is_ended = has_terminal_punctuation(previous.text)
    has_common_style = not previous.style_counts.keys().isdisjoint(line.style_counts)
    if not is_same_size(previous.size, line.size):
        # Inline mathematics can change the dominant size of a line in the middle of a sentence.
        return body_style in previous.style_counts and body_style in line.style_counts and not is_ended
    if len(group) == 1 and _is_standalone_label(previous.text) and not line.text[0].islower():
        return False
    if size > 1.3 * body_style.size:  # a title, whose lines are short and may be in italics
        return not labels.SECTION_NUMBER_PATTERN.match(line.text)
    if labels.BULLET_PATTERN.match(line.text) or labels.KEYWORDS_PATTERN.match(line.text):
        return False
    width = max(other.width for other in (*group[-2:], line))
    is_short = previous.width < 0.7 * width
    if line.text[0].islower():
        return not (is_short and previous.left > line.left + 3 * size)  # "where", after a display formula
    if UNFINISHED_LINE_PATTERN.search(previous.text) and not is_short:
        return True
    if not has_common_style or (is_short and not UNFINISHED_LINE_PATTERN.search(previous.text)):
        return False
    if not is_ended:
        return True
    is_indented = line.left - previous.left > 0.5 * size
    is_hanging_indent = len(group) == 1 and previous.right > line.right - size and not is_short
    has_room = max(other.right for other in (*group[-2:], line)) - previous.right > 7 * size
    has_extra_space = line.baseline - previous.baseline > 1.15 * pitch
    return not ((is_indented and not is_hanging_indent) or has_room or has_extra_space)


def _is_standalone_label(text: str) -> bool:
    patterns = (labels.ARTICLE_TYPE_PATTERN, labels.BIBLIOGRAPHY_PATTERN, labels.INTRODUCTION_PATTERN)
    return len(text) < 40 and any(pattern.match(text) for pattern in patterns)


def _is_heading(block: Block, body_style: Style, column_width: float) -> bool:
    text = block.text
    if len(text.split()) > MAX_HEADING_WORDS or len(block.lines) > 4 or not re.search(r"[^\W\d_]{3}", text):
        return False
    if re.search(r"[,;-]$|=", text) or re.match(r"[a-z]+\b", text) or labels.BULLET_PATTERN.match(text):
        return False
    if any(line.cell_count > 1 for line in block.lines):
        return False
    has_distinct_style = block.style_counts[body_style] < 0.3 * block.style_counts.total()
    if has_terminal_punctuation(text) and not text.endswith("?"):
        return has_distinct_style and block.word_count <= 6 and block.size >= body_style.size
    is_short_line = len(block.lines) == 1 and block.width < 0.85 * column_width
    if has_distinct_style or text.isupper():
        return True
    return is_short_line and not text.endswith("?") and not UNFINISHED_LINE_PATTERN.search(text)


def is_aside(block: Block) -> bool:
    """Return whether `block` is a notice, a keyword list, a caption or a statement such as funding."""
    patterns = (
        labels.NOTICE_PATTERN,
        labels.KEYWORDS_PATTERN,
        labels.CAPTION_PATTERN,
        labels.STATEMENT_PATTERN,
    )
    is_licence = block.word_count < 120 and labels.LICENCE_PATTERN.search(block.text)
    return bool(is_licence) or any(pattern.match(block.text) for pattern in patterns)


def is_body_paragraph(block: Block, body_style: Style) -> bool:
    return block.style == body_style and block.is_prose and block.word_count >= 20 and not is_aside(block)


def find_introduction(blocks: list[Block], start: int) -> int | None:
    indices = range(start, len(blocks))
    return next((index for index in indices if labels.INTRODUCTION_PATTERN.match(blocks[index].text)), None)
