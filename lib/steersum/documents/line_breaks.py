"""Line breaks in hard-wrapped and double-spaced text."""

import re

# Words that do not end a sentence.
FUNCTION_WORDS = frozenset(
    "a an the of in on at to by for from with and or as than that is are was were see via".split()  # noqa: SIM905
)
_ITEM_PATTERN = re.compile(r"[ \t]*+(?:#{1,6} |[-*+•‣▪] |\d{1,3}[.)] |\[\d{4,5}\]|\[\d\d?\] [A-Z]|\*\*\w|\|)")
_WRAP_WIDTHS = range(35, 141)
_MIN_WRAP_FILL = 0.85  # Fraction of the width that a wrapped line and the next word fill.
_BLANK_LINE_PATTERN = re.compile(r"\n(?<!\n\n)(?<!\n\r\n)[ \t\r]*+\n(?=[ \t]*+\S)")  # Exactly one.
_CONTINUATION_PATTERN = re.compile(r"[ \t]*+[a-z]+(?:[\s,;:]|\.(?!\S)(?<![ \n].\.))")
_MIN_WRAPPED_WORDS = 4
_MIN_DOUBLE_SPACED_FRACTION = 0.3  # Of the lines, those that continue after a blank line.


def remove_double_spacing(text: str) -> str:
    """Return `text` with each blank line inside a paragraph replaced by spaces, so offsets are unchanged.

    A blank line is inside a paragraph if a sentence continues across it in lower case. If many are, the text
    is double-spaced, and every single blank line is treated as a line break.
    """
    blank_lines = list(_BLANK_LINE_PATTERN.finditer(text))
    wraps = [blank_line for blank_line in blank_lines if _is_inside_sentence(text, blank_line)]
    if not wraps:
        return text
    line_count = text.count("\n") - len(blank_lines)
    is_double_spaced = len(wraps) >= _MIN_DOUBLE_SPACED_FRACTION * line_count
    pieces = []
    offset = 0
    for blank_line in blank_lines if is_double_spaced else wraps:
        pieces += [text[offset : blank_line.start()], "\n".rjust(len(blank_line[0]))]
        offset = blank_line.end()
    return "".join([*pieces, text[offset:]])


def _is_inside_sentence(text: str, blank_line: re.Match[str]) -> bool:
    if not _CONTINUATION_PATTERN.match(text, blank_line.end()):
        return False
    line = text[max(0, blank_line.start() - 150) : blank_line.start()].rpartition("\n")[2].rstrip()
    is_unterminated = line[-1:].isalnum() or line.endswith((",", "-", ")", "%"))
    return is_unterminated and len(line.split()) >= _MIN_WRAPPED_WORDS and not _ITEM_PATTERN.match(line)


def ends_at_line_break(text: str, offset: int) -> bool:
    """Return whether the line break at `text[offset]` ends a heading or item that has no full stop."""
    *earlier_lines, line = text[max(0, offset - 300) : offset].split("\n")
    next_line = text[offset + 1 : offset + 150].partition("\n")[0]
    if not next_line.strip() or _ITEM_PATTERN.match(next_line) or line.startswith("#"):
        return True
    line = line.rstrip()
    next_word = next_line.split(maxsplit=1)[0]
    if line.isupper() and len(line) > 6 and not next_line.isupper() and line[-1].isalpha():
        return True
    if next_word.lstrip("([").islower() or not (next_word[0].isalnum() or next_word[0] in '"“(<'):
        return False
    if line.endswith((";", ":", "; and")):
        return next_word[0].isupper()
    if line.endswith((",", "-", ".")) or line.rpartition(" ")[2] in FUNCTION_WORDS:
        return False
    if line.islower() and not next_word[0].isupper():
        return False
    width = max(len(line), len(next_line))
    if earlier_lines and len(next_line) < len(line):
        width = max(width, len(earlier_lines[-1]))
    is_full_line = width in _WRAP_WIDTHS and len(line) + len(next_word) >= _MIN_WRAP_FILL * width
    return line.istitle() or not is_full_line
