"""Escaping that keeps text literal in Markdown, LaTeX and spreadsheets."""

import re
import unicodedata
from functools import cache

lazy from pylatexenc.latexencode import unicode_to_latex

_MARKDOWN_INLINE_PATTERN = re.compile(r"[\\`*_<>|&$~]|\](?=[(\[:])")
_MARKDOWN_BLOCK_PATTERN = re.compile(r"^(?=#|[-+] )|^\d+(?=[.)] )")
# Leading apostrophes are escaped too, so that the CSV reader can always remove exactly one.
_FORMULA_PATTERN = re.compile(r"'+\s*[=+\-@]|\s*[=+\-@](?![\d.]*$)")
# pylatexenc's macros for these characters need no package. Many of its other macros do.
_LATEX_SUPPORTED_PATTERN = re.compile(
    "[ -~¡-ňŊ-žΆΈ-ΊΌΎΏΑ-ΡΣ-ώϑϕϖϱϵ‐‒–—‘’‚“”„†‡•…‰′″‹›⁄⁰⁴-⁻₀-₉"
    "€℃ℓ№™←↑→↓↔⇐⇒⇔∀∂∃∆∇∈∉∏∑−∓∗∘√∝∞∧∨∩∪∫∼≃≈≠≡≤≥≪≫⊂⊃⊆⊇⊕⊗⋅]"
)
_LATEX_T1_CHARACTERS = "«»ÐÞðþĄąĐđĘęĮįŊŋŲų‚„‹›"  # absent from the default font encoding, OT1
# After \\, the characters [ and * would be read as its arguments.
_LATEX_OVERRIDES = {"[": "{[}", "]": "{]}", "*": "{*}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
_MAX_UNBROKEN_LENGTH = 30


def replace_surrogates(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot encode, with U+FFFD."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def escape_markdown(text: str) -> str:
    """Return `text` on one line, with Markdown's inline and block syntax escaped."""
    text = _MARKDOWN_INLINE_PATTERN.sub(r"\\\g<0>", " ".join(replace_surrogates(text).split()))
    return _MARKDOWN_BLOCK_PATTERN.sub(r"\g<0>\\", text)


def escape_formula(text: str) -> str:
    """Prefix an apostrophe to CSV text that a spreadsheet would evaluate as a formula."""
    text = re.sub(r"[\x00-\x08\x0b-\x1f]", " ", text.replace("\r\n", "\n"))
    return f"'{text}" if _FORMULA_PATTERN.match(text) else text


def escape_latex(text: str) -> str:
    """Escape `text` for pdfLaTeX with no packages. A very long word may break between any two characters."""
    words = []
    for word in replace_unsupported_characters(text).split():
        separator = r"\allowbreak{}" if len(word) > _MAX_UNBROKEN_LENGTH else ""
        words.append(separator.join(map(_escape_latex_character, word)))
    return re.sub("-(?=-)", "-{}", " ".join(words))  # TeX would join hyphens into a dash.


def replace_unsupported_characters(text: str) -> str:
    """Replace each character that pdfLaTeX cannot typeset with its NFKC form, or else its code point."""
    parts = []
    for character in unicodedata.normalize("NFC", " ".join(text.split())):
        candidates = [character]
        # NFKC would change the meaning of these: 2ⁿ to 2n.
        if not unicodedata.decomposition(character).startswith(("<super>", "<sub>", "<fraction>")):
            candidates.append(unicodedata.normalize("NFKC", character))
        supported = (form for form in candidates if all(map(_LATEX_SUPPORTED_PATTERN.match, form)))
        parts.append(next(supported, f"(U+{ord(character):04X})"))
    return "".join(parts)


@cache
def _escape_latex_character(character: str) -> str:
    macro = _LATEX_OVERRIDES.get(character) or unicode_to_latex(character)
    return rf"{{\fontencoding{{T1}}\selectfont{macro}}}" if character in _LATEX_T1_CHARACTERS else macro
