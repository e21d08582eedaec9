"""Detection and removal of citations and of pointers to figures and tables."""

import re

_YEAR = r"(?:1[7-9]|20)\d\d[a-z]?"
_SEASON = (
    r"(?:Jan|Febr)uary|March|April|May|June|July|August|(?:Septem|Octo|Novem|Decem)ber|Spring|Summer|Fall"
)
_NAME = rf"(?!(?:{_SEASON}|Autumn|Winter|Since|From|In|Until|Before|After)\b)(?:[A-ZÀ-ÞĀ-ž][\w'’.-]*+)"
_PARTICLE = r"(?:van|von|de[nrl]?|d[aiu]|dos|l[ae]|te[nr]?) |d['’]"
_AUTHOR = rf"(?:{_PARTICLE}){{0,2}}{_NAME}"
_AUTHORS = rf"(?:{_AUTHOR}(?:(?:,? (?:and|&) |,? ){_AUTHOR}){{0,4}}(?: et al ?\.?)?|[\w-]+ et al ?\.?)"
_AUTHOR_YEAR = rf"{_AUTHORS} ?,? \(?{_YEAR}\)?(?: ?, ?(?:{_YEAR}|[a-z]\b))*"
_LABEL = r"\(?(?:[A-Za-z]?\d{1,3}(?:\.\d+)?[A-Za-z]{0,3}|[IVX]{1,4}|[A-Za-z])\b['′’]*(?: ?\([a-zA-Z]\))?"
_FIGURE_NAME = (
    r"(?i:(?:(?:supplement(?:ary|al)|suppl?\.|extended data|online|appendix|additional|SI|S\d+) ){0,2}"
    r"(?:fig(?:ure)?s?|tables?|videos?|movies?|schemes?"
    r"|files?|appendix|box|equations?|eqs?|sections?)\b ?\.?)"
)
_FIGURE_SUFFIX = r" ?[—–-]+ ?(?:figure supplements?|source data|figure|table|video) "
_LABEL_SEPARATOR = r" ?[,–-] ?|,? (?:and|&|to|through) "
FIGURE_POINTER = (
    rf"{_FIGURE_NAME} ?{_LABEL}(?:(?:{_FIGURE_SUFFIX}|{_LABEL_SEPARATOR}){_LABEL}(?! ?[=<>%])){{0,12}}"
)
_PANEL = r"(?:,? (?:top|bottom|left|right|middle|upper|lower|inset|panels?|arrows?|arrowheads?|rows?))*"
_SECTION_POINTER = (
    r"(?i:(?:data |results )?not shown|(?:see|as (?:described|discussed)) (?:also )?(?:the )?['‘]?"
    r"(?:above|below|discussion|results|introduction|appendix|text)|(?:see )?(?:the )?['‘]?"
    r"(?:(?:materials and )?methods|supplementary \w+"
    r"|supporting information))['’]?(?: section)?(?: for details)?"
)
_SIGNAL = (
    r"(?i:(?:see|also|e\.g\.?|cf\.?|for example|(?:as )?(?:reviewed|shown|summari[sz]ed) (?:in|by)"
    r"|for (?:an? )?(?:recent )?reviews?|refs?\.?)[ ,:]+){0,3}"
)
_REFERENCE = (
    rf"{_SIGNAL}(?:{FIGURE_POINTER}{_PANEL}|S\d+ (?:Fig|Table)|{_AUTHOR_YEAR}|{_SECTION_POINTER}|@xcite)"
)
_REFERENCE_LIST = rf"(?>{_REFERENCE})(?:(?: ?,? and | ?, )(?>{_REFERENCE}))*"
# References that make up a whole semicolon-separated part of a parenthesis, or its start or end.
_REFERENCE_PART_PATTERN = re.compile(rf"^{_REFERENCE_LIST}(?:$|, (?=\w+ ?[=<>]))|, {_REFERENCE_LIST}$")
_NUMBER_LIST = r"\[ ?[1-9]\d{0,2}(?: ?[,;–−-] ?\d{1,3}){0,30} ?\]|@xcite"
_BRACKET_PATTERN = re.compile(
    rf"(?P<numbers>(?:{_NUMBER_LIST})(?: ?[,–-]? ?(?:{_NUMBER_LIST}))*+)(?![\w-])"
    r"|\((?P<round>(?:[^()]|\([^()]{1,40}\)){1,1000}+)\)|\[(?P<square>[^\[\]]{1,600}+)\]"
)
# After one of these words, a bracket is part of the sentence: "as in [3]", "the interval [1, 5]".
_GOVERNING_WORDS = frozenset(
    """in by of see from to with as and or the a an than like unlike following ref ref. refs refs. reference
    references cf. e.g. is are was were be interval range vector ci iqr = ∈ along between""".split()  # noqa: SIM905
)
# Searched in lower-case text in which a space precedes each word: `re` scans for a literal faster than "\b".
_RESIDUAL_PATTERN = re.compile(
    r" (?:et\.? al\b|fig(?:ure)?s?\b ?\.? *[a-z]?\d|figs? ?\."
    r"|pat(?:ent)?s? ?\.? (?:nos?|appl\w*|pub\w*|doc\w*|lit\w*)\b"
    r"|(?:tables?|videos?|movies?|schemes?|sections?|sec ?\."
    r"|eqs? ?\.|equations?|refs? ?\.?) +\[?(?:s?\d|[ivx]+\b)"
    r"|(?:the|this|accompanying|attached) (?:figures?|drawings?)\b(?! of)"
    r"|supplementa(?:ry|l) (?:fig|tab|file|mat|inf)"
    rf"|(?:us|ep|wo|jp|cn|de|kr)[ -]?[a-z]?[ -]?\d[\d,/ -]{{5}}|https?:|doi:|@xcite|{_YEAR} ?[);])"
)
_NUMERIC_CITATION_PATTERN = re.compile(r"\[ ?\d+ ?[\],;–-]")
_PUBLICATION_PATTERN = re.compile(rf" et al\b|{_NUMBER_LIST}|[ (]{_YEAR}[);]")


def remove_citations(text: str) -> str:
    """Return `text` on one line, without the bracketed citations and pointers that its grammar does not need.

    The rest of a bracket is kept: "(p = 0.4; Figure 2)" becomes "(p = 0.4)".
    """
    text = " ".join(text.split())
    pieces = []
    offset = 0
    for bracket in _BRACKET_PATTERN.finditer(text):
        replacement = _edit_bracket(bracket)
        preceding_text = text[offset : bracket.start()]
        pieces += [preceding_text if replacement else preceding_text.removesuffix(" "), replacement]
        offset = bracket.end()
    return "".join([*pieces, text[offset:]])


def contains_citation(text: str) -> bool:
    """Return whether `text` cites a publication or points to a figure, table, equation or section."""
    spaced_text = f" {text.lower()}".replace("(", " ").replace("—", " ")
    return bool(_RESIDUAL_PATTERN.search(spaced_text) or _NUMERIC_CITATION_PATTERN.search(text))


def cites_publication(text: str) -> bool:
    """Return whether `text` has an author-year or numeric citation."""
    return bool(_PUBLICATION_PATTERN.search(text))


def _edit_bracket(bracket: re.Match[str]) -> str:
    """Return `bracket` without its references, or "" if it has nothing else."""
    left_context = bracket.string[max(0, bracket.start() - 30) : bracket.start()]
    previous_word = (left_context.split() or [""])[-1]
    if not previous_word or previous_word.lower() in _GOVERNING_WORDS:
        return bracket[0]
    if bracket["numbers"]:
        is_subscript = not left_context.endswith(" ") and len(previous_word) < 4  # "x[1]"
        is_interval = re.fullmatch(rf"(?!{_YEAR}$)[\d.]*\d%?", previous_word)  # "a median of 4 [3-6]"
        is_item_number = bracket.string.startswith((" wherein", ", wherein"), bracket.end())
        return bracket[0] if is_subscript or is_interval or is_item_number else ""
    parts = [part.strip() for part in (bracket["round"] or bracket["square"]).split(";")]
    edited_parts = [_REFERENCE_PART_PATTERN.sub("", part) for part in parts]
    if edited_parts == parts:
        return bracket[0]
    content = "; ".join(filter(None, edited_parts))
    return f"{bracket[0][0]}{content}{bracket[0][-1]}" if content else ""
