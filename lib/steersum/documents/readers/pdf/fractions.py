"""Rewrite a stacked inline fraction as `1/4`, so that its numerator is not read as an exponent."""

from dataclasses import replace

from steersum.documents.readers.pdf.layout import Span

# As fractions of the line's font size.
MAX_SCRIPT_SIZE = 0.92
MIN_BASELINE_SHIFT = 0.18
MAX_CENTER_OFFSET = 0.06
MIN_WORD_GAP = 0.25


def merge_fractions(run: list[Span], size: float, baseline: float) -> list[Span]:
    """Return `run` with one span on `baseline` for each numerator and denominator."""
    spans = list(run)
    for index in reversed(range(len(run) - 1)):
        numerator, denominator = run[index], run[index + 1]
        if not _is_stacked(numerator, denominator, size, baseline):
            continue
        left, right = min(numerator.left, denominator.left), max(numerator.right, denominator.right)
        preceding_text = run[index - 1].text if index else ""
        if index and left - run[index - 1].right > MIN_WORD_GAP * size:
            preceding_text = " "
        is_next_adjacent = index + 2 < len(run) and run[index + 2].left - right < MIN_WORD_GAP * size
        is_script_pair = preceding_text[-1:].isalpha() or preceding_text.endswith((")", "]"))
        is_isotope_prefix = is_next_adjacent and run[index + 2].text[:1].isupper()
        if is_script_pair or is_isotope_prefix:
            continue
        if is_next_adjacent:  # A factor needs a space, as in "1/2 mv", and punctuation has none.
            next_span = spans[index + 2]
            spans[index + 2] = replace(next_span, has_leading_space=next_span.text[:1].isalnum())
        spans[index : index + 2] = [
            replace(
                numerator,
                text=f"{numerator.text}/{denominator.text}",
                left=left,
                right=right,
                baseline=baseline,
                style=numerator.style._replace(size=size),
                has_leading_space=preceding_text == " " or preceding_text[-1:].isdigit(),
            )
        ]
    return spans


def _is_stacked(upper: Span, lower: Span, size: float, baseline: float) -> bool:
    """Return whether two small spans are centred on each other, above and below `baseline`."""
    if upper.style.size >= MAX_SCRIPT_SIZE * size or lower.style.size >= MAX_SCRIPT_SIZE * size:
        return False
    center_offset = abs(upper.left + upper.right - lower.left - lower.right) / 2
    baseline_shift = min(baseline - upper.baseline, lower.baseline - baseline)
    return (
        center_offset < MAX_CENTER_OFFSET * size
        and baseline_shift > MIN_BASELINE_SHIFT * size
        and (upper.text + lower.text).isalnum()
    )
