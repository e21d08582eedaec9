"""Detection and classification of the headings in plain text."""

import re
from typing import NamedTuple

from steersum.documents.line_breaks import ends_at_line_break, remove_double_spacing

_INVENTION = r"(?:the |this )?(?:present |claimed )?(?:invention|disclosure|application|technology)"

# The first pattern that matches the start of a heading, without its number, gives its kind.
_KIND_PATTERNS = {
    "drawings": r"(?:\w+ )?(?<!detailed )(?:descriptions?|explanation|summary|list) of .*(?:drawing|figure)"
    r"(?!.*embodiment)|(?:the )?drawings$|figure (?:legends|captions|descriptions?)$",
    "summary": r"(?:(?:brief|short|general|technical|invention|\w+ and|\w+ and brief) )?summary"
    r"(?:$| and | of (?!results|data|experiment|finding|sequence|the (?:results|prior|related)))"
    rf"|(?:(?:brief|short) (?:description|disclosure|statement)|disclosure|statements?|overview|essence)"
    rf" of {_INVENTION}$|disclosure$|brief description$",
    "references": r"cross[- ]?references?|(?:references? to |statement of )?(?:related|prior|co-?pending)"
    r"(?: \S+){0,2} (?:applications?|patents?|cases?)"
    r"|(?:claim (?:of|to|for) )?priority(?:$| claim| data| info)",
    "notice": r".*(?:federal(?:ly)?[- ](?:spons|fund|supp|resea)|sequence listing)"
    r"|.*government(?:al)? (?:interest|right|supp|fund|lic)|notice.*copyright|copyright(?:$| notice| statem)"
    r"|incorporation by reference|statement (?:regarding|as to)",
    "related art": r"(?:(?:brief )?(?:description|discussion) of (?:the )?)?(?:related|prior|relevant)"
    r" (?:art|works?|technology)|(?:description of (?:the )?)?state of the art$",
    "field": rf"(?:technical |technological )?fields?(?:$| of {_INVENTION}| of (?:use|the art)$)"
    r"|(?:technical )?field and background",
    "background": r"(?:technical |description of (?:the )?)?background(?:$| of | to | art| and | info| tech)",
    "objective": rf"(?:objects?|objectives?|purposes?|aims?)(?:$| of {_INVENTION}| and advantages)",
    "embodiments": r"(?:\w+ )?descriptions? of .*embodiment"
    r"|(?:best )?modes? (?:for|of|\(s\)).* (?:carry|invention)"
    rf"|best modes?$|(?:(?:the|preferred|specific|exemplary|example|working) )*(?:embodiments|examples)"
    rf"(?:$| of {_INVENTION})",
    "description": r"(?:detail(?:ed)?|specific) (?:descriptions?|disclosure)"
    rf"|description(?:$| of {_INVENTION})",
    "claims": r"(?:the )?claims$|what is claimed|(?:we|i) claim$",
    "abstract": r"abstract(?:$| of the)",
    "introduction": r"introduction(?:$| and )",
    "methods": r"(?:(?:materials?|patients|subjects|data) (?:and|&) |online )?(?:methods?|methodology)"
    r"(?:$| and materials)|experimental (?:procedures?|section|set-?up)$",
    "results": r"(?:experimental )?results(?:$| and )|experiments?$|evaluation$|findings$"
    r"|case (?:presentation|report|description)s?$",
    "discussion": r"(?:general )?discussions?(?:$| and )",
    "conclusion": r"conclusions?(?:$| and |,)|(?:concluding|final|closing) (?:remarks|comments)$",
    "back matter": r"(?:references?(?: cited)?|bibliography|literature cited|citation list"
    r"|(?:sources? of )?funding(?: statement| sources?| information)?|financial (?:support|disclosures?)"
    r"|acknowledge?ments?|(?:credit )?author(?:s|ship|s['’]|['’]s)? contributions?(?: statement)?"
    r"|(?:declarations? of )?(?:conflicts? of|competing|conflicting) interests?(?: statement)?|declarations"
    r"|(?:data|code) availability(?: statement)?|availability of data.*|publisher['’]s note"
    r"|(?:list of )?reference (?:signs|numerals).*)$",
}
_KIND_PATTERN = re.compile("|".join(f"({pattern})" for pattern in _KIND_PATTERNS.values()))
_NUMBERING_PATTERN = re.compile(
    r"(?:\[\d{4,5}\] ?)?(?:\(?(?:\d{1,2}(?:[.-]\d+)*|[IVX]+|[A-Za-z](?=[.)]))[.)]{0,2} +(?:\| +)?)?"
)
_EXAMPLE_PATTERN = re.compile(r"(?:\w+ ){0,2}(?:example|embodiment)s?(?:$| \w{1,5}$| \d)")
# List items, formulas, running prose, captions and glossary entries.
_NON_HEADING_PATTERN = re.compile(
    r"^[-•|{*]|https?:| (?:of|the|to|by|that|comprises?|comprising|includes?|including)$|[=\\@→]"
    r"|[a-z]{4}\. [A-Z]\w* [a-z]|^(?:FIG|Fig|Table|TABLE)\w*\.? \d|^\S+: \w+$"
    r"| (?:is|are|was|were) [a-z]+ [a-z]+ [a-z]+ [a-z]+ [a-z]+ [a-z]+ "
)
_LONG_WORD_PATTERN = re.compile(r"[^\W\d_]{4,}")
_ITEM_NUMBER_PATTERN = re.compile(r"(\d{1,3})([.)]) ")
_MAX_HEADING_LENGTH = 250
_MAX_NAMED_HEADING_LENGTH = 120
_MAX_UNTITLED_SPACES = 24
_LOOKAHEAD_LINES = 3


class Heading(NamedTuple):
    """`kind` is the class of the heading's own text, or "other"; `start` and `end` are its line's offsets."""

    text: str
    kind: str
    start: int
    end: int


class _Line(NamedTuple):
    text: str
    start: int
    end: int


def find_headings(text: str) -> list[Heading]:
    """Return the headings of `text` in order. The last line is never a heading."""
    text = remove_double_spacing(text)
    lines = _split_nonblank_lines(text)
    headings = []
    starts_paragraph = True
    for next_index, line in enumerate(lines[:-1], 1):
        kind = None
        if len(line.text) <= _MAX_HEADING_LENGTH:
            next_lines = [later.text for later in lines[next_index : next_index + _LOOKAHEAD_LINES]]
            kind = _classify_line(line.text, next_lines, starts_paragraph, ends_at_line_break(text, line.end))
        if kind == "other" and _is_list_item(lines, next_index - 1):
            kind = None
        if kind:
            headings.append(Heading(_strip_markup(line.text), kind, line.start, line.end))
        precedes_blank_line = lines[next_index].start > line.end + 1
        starts_paragraph = (
            bool(kind) or precedes_blank_line or _has_terminator(line.text) or line.text.endswith("**")
        )
    return headings


def _split_nonblank_lines(text: str) -> list[_Line]:
    lines = []
    offset = 0
    for line in text.split("\n"):
        if stripped_line := line.strip():
            lines.append(_Line(stripped_line, offset, offset + len(line)))
        offset += len(line) + 1
    return lines


def _is_list_item(lines: list[_Line], index: int) -> bool:
    """Return whether `lines[index]` is numbered, and an adjacent line has the adjacent number."""
    marker = _ITEM_NUMBER_PATTERN.match(lines[index].text)
    if not marker:
        return False
    number, punctuation = int(marker[1]), marker[2]
    follows_item = index > 0 and lines[index - 1].text.startswith(f"{number - 1}{punctuation} ")
    return follows_item or lines[index + 1].text.startswith(f"{number + 1}{punctuation} ")


def _strip_markup(line: str) -> str:
    return line.lstrip("#").strip("* ")


def _has_terminator(line: str) -> bool:
    return line.rstrip("\"'”’)]* ").endswith((".", "?", "!"))


def _match_kind(name: str) -> str | None:
    match = _KIND_PATTERN.match(name) if len(name) < _MAX_NAMED_HEADING_LENGTH else None
    return list(_KIND_PATTERNS)[match.lastindex - 1] if match and match.lastindex else None


def _classify_line(
    line: str, next_lines: list[str], starts_paragraph: bool, is_unwrapped: bool
) -> str | None:
    """Return the kind of heading that `line` is, or None if it is not a heading."""
    plain_line = _strip_markup(line)
    title = _NUMBERING_PATTERN.sub("", plain_line, count=1).strip("()[]<>.: ")
    words = _LONG_WORD_PATTERN.findall(title)
    if not words or plain_line.endswith((",", ";", " and", " or")):
        return None
    name = " ".join(title.lower().split())
    next_line = next_lines[0]
    is_markdown_heading = line.startswith(("# ", "##"))
    is_uppercase = title.isupper()
    is_title_case = sum(word[0].isupper() for word in words) >= 0.75 * len(words)
    is_short = len(words) < 5
    is_punctuated = plain_line.endswith((".", ":"))
    is_continued = next_line[0].islower() and next_line[1:2] != ")" and not line.islower()

    if kind := _match_kind(name):
        is_short_label = starts_paragraph and is_short and not plain_line.endswith(".")
        has_heading_style = (is_title_case or is_short_label) and (is_short or not is_punctuated)
        if is_markdown_heading or is_uppercase or (has_heading_style and not is_continued):
            return kind
    is_example_label = is_title_case and not is_punctuated and line == plain_line
    if is_markdown_heading or (is_example_label and _EXAMPLE_PATTERN.match(name)):
        return "other"

    is_lowercase_text = plain_line.islower() and plain_line[0].isalpha() and title == plain_line
    if not starts_paragraph or is_continued or is_lowercase_text or _NON_HEADING_PATTERN.search(line):
        return None
    if is_punctuated and not (is_title_case and len(words) > 1 and plain_line.endswith(":")):
        return None
    if not is_title_case and (next_line.startswith(("- ", "• ")) or title.count(" ") > _MAX_UNTITLED_SPACES):
        return None
    # Prose follows a heading within a few lines; it does not follow an entry of a list or table.
    precedes_prose = any(len(later) > 100 or _has_terminator(later) for later in next_lines)
    is_separate_line = (
        is_unwrapped or is_uppercase or len(next_line) > 140 or (is_title_case and len(words) > 2)
    )
    return "other" if precedes_prose and is_separate_line else None
