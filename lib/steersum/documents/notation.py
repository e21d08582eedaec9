"""Superscripts, subscripts and citation numbers as plain text, such that no number changes its value.

A reader wraps such spans with the `mark_*` functions, and calls `resolve_marks` on the whole paragraph,
because the right notation depends on the surrounding text.
"""

import re

# Unicode noncharacters, which are reserved for internal use.
SUPERSCRIPT, SUBSCRIPT, CITATION, END = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"
SOFT_SPACE = "\ufdd4"  # a space only where letters or digits would otherwise touch
CONTEXT_CHARACTERS = 40

MARKS = f"{SUPERSCRIPT}{SUBSCRIPT}{CITATION}{END}"
SPAN_PATTERN = re.compile(f"([.,;:]?)([{SUPERSCRIPT}{SUBSCRIPT}{CITATION}])([^{MARKS}]*){END}")
CITATION_SEPARATOR_PATTERN = re.compile(
    f"{END}{SUPERSCRIPT}?(\\s?[,–−-]?\\s?){END}?{CITATION}(?=\\d)"  # as in 4<sup>,</sup>5
)
# A typeset fraction, as in 5<sup>1</sup>/<sub>2</sub>.
FRACTION_PATTERN = re.compile(f"{SUPERSCRIPT}(\\d+){END}[/⁄∕]{SUBSCRIPT}(\\d+){END}")
NUMBER_LIST_PATTERN = re.compile(r"\d{1,3}(?:\s*[,–−-]\s*\d{1,3})*,?")
OPERAND_PATTERN = re.compile(r"[−–+-]?(?:\d+(?:\.\d+)?|\w+)[+−–-]?|\W+|\([^()]*\)")
# A raised number after one of these is a citation: punctuation, a year, a word or an acronym.
CITED_TEXT_PATTERN = re.compile(r"(?:[.,;:?!”’\"]|\b(?:19|20)\d\d|[^\W\d_]{4}|[A-Z]{3}|%)$")
UNIT_PATTERN = re.compile(r"(?i)(?:met(?:er|re)s?|inch(?:es)?|f(?:oo|ee)t|miles?|microns?|seconds?|[)\]])$")
# The Symbol font draws Greek letters and signs at these codes, and at the same codes plus 0xF000.
SYMBOL_FONT = {
    offset + first_code + index: character
    for first_code, characters in {
        0x20: " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅"
        "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼",
        0xA1: "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑",
        0xF1: "⟩∫",
    }.items()
    for index, character in enumerate(characters)
    for offset in (0, 0xF000)
}


def mark_superscript(text: str) -> str:
    return _mark_span(SUPERSCRIPT, text)


def mark_subscript(text: str) -> str:
    return _mark_span(SUBSCRIPT, text)


def mark_citation(text: str) -> str:
    """Mark `text` if it is a bare reference number. "[4]" and "Lee, 2001" are already unambiguous."""
    plain_text = re.sub(f"[{MARKS}]", "", text).strip()
    return CITATION + plain_text + END if NUMBER_LIST_PATTERN.fullmatch(plain_text) else text


def _mark_span(mark: str, text: str) -> str:
    if not text.strip():
        return text
    if CITATION in text:
        return mark_citation(text)
    return mark + resolve_marks(text) + END


def resolve_marks(text: str) -> str:
    """Replace marked spans by their notation: `10^6`, `CO2`, `viruses [4,5].`"""
    if END in text:
        for mark in (SUPERSCRIPT, SUBSCRIPT):
            # Word splits one raised number into several runs.
            adjacent_spans = f"{mark}[^{MARKS}]*{END}(?:{mark}[^{MARKS}]*{END})+"
            text = re.sub(adjacent_spans, lambda match: match[0].replace(END + match[0][0], ""), text)
        text = FRACTION_PATTERN.sub(f"{SOFT_SPACE}\\1/\\2{SOFT_SPACE}", text)
        text = CITATION_SEPARATOR_PATTERN.sub(lambda match: match[1] or " ", text)
        text = SPAN_PATTERN.sub(_format_span, text)
    if SOFT_SPACE in text:
        text = re.sub(f"(?<=\\w){SOFT_SPACE}+(?=\\w)", " ", text).replace(SOFT_SPACE, "")
    return text


def _format_span(match: re.Match[str]) -> str:
    punctuation, mark, content = match.groups()
    context = match.string[max(0, match.start(2) - CONTEXT_CHARACTERS) : match.start(2)]
    preceding_text = re.sub(f"[{MARKS}{SOFT_SPACE}]", "", context)
    script = content.strip()
    trailing_space = " " if content[-1:].isspace() else ""
    if mark == CITATION or (mark == SUPERSCRIPT and _is_citation(preceding_text, script)):
        return _format_citation(preceding_text, punctuation, script) + trailing_space
    if mark == SUPERSCRIPT:
        notation = _format_exponent(preceding_text, script)
    else:
        notation = f"_{script}" if preceding_text[-1:].isdigit() and script[0].isdigit() else script
    is_followed_by_digit = match.string[match.end() : match.end() + 1].isdigit()
    return punctuation + notation + (SOFT_SPACE if is_followed_by_digit else trailing_space)


def _is_citation(preceding_text: str, script: str) -> bool:
    if not NUMBER_LIST_PATTERN.fullmatch(script):
        return False
    if script in ("2", "3") and UNIT_PATTERN.search(preceding_text):
        return False
    if CITED_TEXT_PATTERN.search(preceding_text) or preceding_text.endswith(")"):
        return True
    return not script.isdigit() and not re.search(r"\b10$", preceding_text)


def _format_citation(preceding_text: str, punctuation: str, numbers: str) -> str:
    """Return `numbers` in brackets, before `punctuation` so that the end of the sentence stays visible."""
    if re.search(r"[\[(][\d\s,;–−-]*$", preceding_text):
        return punctuation + numbers
    citation = f" [{numbers.rstrip(',')}]"
    return punctuation + citation if preceding_text.endswith(" al.") else citation + punctuation


def _format_exponent(preceding_text: str, script: str) -> str:
    follows_digit = preceding_text[-1:].isdigit()
    if script in ("o", "◦", "∘") and not preceding_text[-1:].isalpha():
        return "°"
    is_symbol = not any(map(str.isalnum, script)) or script == "TM" or script.startswith("[")
    is_ordinal = script in ("st", "nd", "rd", "th")
    is_charge = bool(re.fullmatch(r"\d[+−–-]", script)) and not follows_digit
    has_base = re.search(r"[^\s(\[/–δΔ-]$|\b10\s+$", preceding_text)  # the mass number of 14C has none
    if is_symbol or is_ordinal or is_charge or not has_base:
        return script
    return "^" + group_operand(script)


def group_operand(text: str) -> str:
    """Return `text` in parentheses, unless it is one number or name."""
    operand = re.sub(r"^([−–+-])\s+", r"\1", text.replace(SOFT_SPACE, " ").strip())
    return operand if not operand or OPERAND_PATTERN.fullmatch(operand) else f"({operand})"
