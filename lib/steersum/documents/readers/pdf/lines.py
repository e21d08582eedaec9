"""Assemble the spans of a page into lines, without watermarks and line numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from steersum.documents.notation import SYMBOL_FONT, mark_superscript, resolve_marks
from steersum.documents.readers.pdf.fractions import merge_fractions
from steersum.documents.readers.pdf.layout import Line, Span, Style, is_same_size

DROP_CAP_MARK = "\x03"  # follows a drop cap until the vocabulary shows whether it is a word of its own
MIN_WATERMARK_LIGHTNESS = 0.6
MAX_LABEL_WORDS = 6  # of white text that is a heading on a coloured banner
MAX_DROP_CAPS = 20  # per page
PRIVATE_USE_SYMBOLS = {code: character for code, character in SYMBOL_FONT.items() if code >= 0xF000}
UNIT_PATTERN = re.compile(r"(?:[gmlLMs]|mol)(?![A-Za-z])")
OCR_SPACE_PATTERN = re.compile(r" (?=[,.;:!?)\]])|(?<=[(\[]) |(?<=\w) (?=[-/] ?\w)")


def build_lines(spans: list[Span], page_index: int, is_ocr: bool) -> list[Line]:
    """Return the runs of adjacent `spans` that share a baseline, in the order of drawing."""
    if not spans:
        return []
    spans = _remove_line_numbers(spans)
    _decode_symbol_fonts(spans)
    body_size = median(span.style.size for span in spans)
    has_light_body = median(span.lightness for span in spans) > MIN_WATERMARK_LIGHTNESS
    lines = [
        _make_line(run, page_index)
        for run in _group_adjacent_spans(spans)
        if has_light_body or not _is_watermark(run, body_size)
    ]
    lines = [line for line in lines if line.text]
    if is_ocr:
        for line in lines:
            line.text = re.sub(r"(?<=\w[-/]) (?!and |or )", "", OCR_SPACE_PATTERN.sub("", line.text))
    return _attach_drop_caps(lines, body_size)


def _remove_line_numbers(spans: list[Span]) -> list[Span]:
    """Drop columns of numbers that count up by 1 or 5 in a margin or gutter that text does not cross."""
    numbers_by_position = defaultdict[int, list[Span]](list)
    for span in spans:
        if span.text.isdecimal() and len(span.text) <= 5 and span.has_leading_space:
            position = round((span.left + span.right) / 12)
            for neighbor in (position - 1, position, position + 1):
                numbers_by_position[neighbor].append(span)
    for numbers in sorted(numbers_by_position.values(), key=len, reverse=True)[:12]:
        numbers.sort(key=lambda span: span.baseline)
        steps = [int(lower.text) - int(upper.text) for upper, lower in pairwise(numbers)]
        if max(steps.count(1), steps.count(5)) < max(2, len(steps) / 2):
            continue
        center = median((span.left + span.right) / 2 for span in numbers)
        crossing_count = sum(span.left < center < span.right and len(span.text) > 4 for span in spans)
        if crossing_count <= max(3, len(numbers) / 4):
            # OCR misreads some of the numbers as letters, so any short span in the column is dropped.
            number_ids = set(map(id, numbers))
            spans = [
                span
                for span in spans
                if id(span) not in number_ids
                and not (len(span.text) <= 2 and span.left < center < span.right)
            ] or spans
    return spans


def _group_adjacent_spans(spans: list[Span]) -> Iterator[list[Span]]:
    run = [spans[0]]
    anchor = spans[0]  # the latest span of the run that is not a subscript or superscript
    for previous, span in pairwise(spans):
        smaller_size, size = sorted((anchor.style.size, span.style.size))
        is_same_row = abs(span.baseline - anchor.baseline) < 0.6 * size
        is_near = -2 * size < span.left - previous.right < size
        is_same_layer = abs(span.lightness - previous.lightness) < MIN_WATERMARK_LIGHTNESS
        if is_same_row and is_near and is_same_layer and size < 2.3 * smaller_size:
            run.append(span)
            if span.style.size >= 0.9 * anchor.style.size:
                anchor = span
        else:
            yield run
            run, anchor = [span], span
    yield run


def _is_watermark(run: list[Span], body_size: float) -> bool:
    lightness = min(span.lightness for span in run)
    is_banner_label = lightness > 0.98 and len(run) <= MAX_LABEL_WORDS
    is_title = run[0].style.size > body_size and len(run) > MAX_LABEL_WORDS and lightness > 0.98
    return lightness > MIN_WATERMARK_LIGHTNESS and not (is_banner_label or is_title)


def _make_line(run: list[Span], page_index: int) -> Line:
    style_counts = Counter[Style]()
    for span in run:
        style_counts[span.style] += len(span.text)
    # Small capitals and long subscripts can outnumber the characters that have the line's true size.
    min_count = style_counts.total() / 4
    sizes = [style.size for style, count in style_counts.items() if count >= min_count]
    size = max(sizes, default=style_counts.most_common(1)[0][0].size)
    baseline = median(span.baseline for span in run if span.style.size == size)
    text = _join_spans(merge_fractions(run, size, baseline), size, baseline)
    return Line(text, run[0].left, max(span.right for span in run), baseline, size, style_counts, page_index)


def _join_spans(run: list[Span], size: float, baseline: float) -> str:
    """Return the text of `run`, with exponents after a caret and raised citation numbers in brackets."""

    def is_raised(span: Span) -> bool:
        return span.style.size < 0.92 * size and baseline - span.baseline > 0.18 * size

    pieces: list[str] = []
    groups = [(is_superscript, list(group)) for is_superscript, group in groupby(run, is_raised)]
    previous = run[0]
    for group_index, (is_superscript, group) in enumerate(groups):
        if not is_superscript:
            for span in group:
                pieces.append(f" {span.text}" if _is_word_start(previous, span, size) else span.text)
                previous = span
            continue
        raised_text = "".join(span.text for span in group)
        next_span = groups[group_index + 1][1][0] if group_index + 1 < len(groups) else None
        is_detached = not pieces or not _is_touching(previous, group[0], size)
        previous = group[-1]
        is_prefix = next_span and _is_touching(previous, next_span, size) and next_span.text[0].isalpha()
        if is_detached and is_prefix:  # the mass number of an isotope, or the mark that opens a footnote
            pieces.append(f" {raised_text}")
        else:
            pieces.append(mark_superscript(raised_text))
    return resolve_marks("".join(pieces)).strip()


def _is_touching(previous: Span, span: Span, size: float) -> bool:
    return span.left - previous.right < 0.12 * size


def _is_word_start(previous: Span, span: Span, size: float) -> bool:
    """Correct PDFium's word breaks, which it adds at some baseline shifts and omits at some font changes."""
    if not span.has_leading_space:
        is_wide_gap = span.left - previous.right > 0.18 * size
        return is_wide_gap and span.text[0].isalpha()
    is_beside_script = min(previous.style.size, span.style.size) < 0.92 * size
    return not (is_beside_script and _is_touching(previous, span, size))


def _decode_symbol_fonts(spans: list[Span]) -> None:
    """Replace the codes of Greek fonts that have no map to Unicode, so that "µg" is not read as "mg"."""
    for span in spans:
        if "Symbol" in span.style.font:
            span.text = span.text.translate(PRIVATE_USE_SYMBOLS)
    for span, unit in pairwise(spans):
        is_prefix = span.text == "m" and not unit.has_leading_space and unit.style.font != span.style.font
        if is_prefix and is_same_size(span.style.size, unit.style.size) and UNIT_PATTERN.match(unit.text):
            span.text = "µ"


def _attach_drop_caps(lines: list[Line], body_size: float) -> list[Line]:
    """Prepend each large initial letter to the first of the lines that are indented around it."""
    initials = [
        line for line in lines if line.size > 1.7 * body_size and re.fullmatch(r"[“‘\"]?[A-Z]", line.text)
    ]
    for initial in initials[:MAX_DROP_CAPS]:
        indented_lines = [
            line
            for line in lines
            if line.size < 0.6 * initial.size
            and initial.left < line.left < initial.right + 1.5 * line.size
            and -0.5 * line.size < initial.baseline - line.baseline < 0.7 * initial.size
        ]
        if indented_lines:
            first_line = min(indented_lines, key=lambda line: line.baseline)
            first_line.text = initial.text + DROP_CAP_MARK + first_line.text
            for line in indented_lines:
                line.left = initial.left
            lines = [line for line in lines if line is not initial]
    return lines
