"""Editing of a sentence, by deletion only, so that it reads correctly outside its document."""

import re

from steersum.documents.citations import FIGURE_POINTER, remove_citations

# Connectives whose sentence is asserted on its own. "Otherwise", "instead" and "in this case" are not.
_CONNECTIVE_PATTERN = re.compile(
    r"(?:(?:however|moreover|furthermore|further|in addition"
    r"|additionally|also|besides|nevertheless|nonetheless"
    r"|indeed|in fact|(?:more |most )?(?:specifically|particularly"
    r"|importantly|notably|interestingly)|in particular"
    r"|accordingly|consequently|finally|lastly|first(?:ly)?(?= ?, we)|(?:second|third)(?:ly)?(?= ?, we)"
    r"|in (?:summary|conclusion|brief|short|sum|other words)|to (?:summari[sz]e|conclude|sum up|this end)"
    r"|(?:in (?:view|light|spite) of|based on|despite) "
    r"(?:the (?:above|foregoing)|these)(?: advances| problems)?"
    r"|briefly(?: stated)?|that is|namely|(?:in order )?to "
    r"(?:achieve|solve|attain|accomplish|overcome|address)"
    r" (?:the|these|this|such) (?:(?:above|aforementioned|foregoing)[\w -]{0,30}|objects?|problems?))"
    r" ?,|(?:thus(?! far)|therefore|hence|moreover|furthermore)(?: ?,)?) (?!and\b|or\b|but\b)",
    re.IGNORECASE,
)
# "Results: The flue bends."
_RUN_IN_HEADING_PATTERN = re.compile(
    r"^(?:(?:abstract|summary|background|objectives?|aims?|purpose|methods|results|conclusions?): (?!to\b))+",
    re.IGNORECASE,
)
# "According to one aspect of the invention, a kiln is provided."
_EMBODIMENT_PATTERN = re.compile(
    r"(?:in general, )?(?:in|according to|in accordance with) "
    r"(?:(?P<single>one|an?|at least one)|some|certain|various|one or more|another|yet another|a further)"
    r"(?: (?:first|exemplary|example|illustrative|general|broad))?"
    r" (?:embodiment|aspect|implementation|example(?=s))s?"
    r"(?: of (?:the|this) (?:present )?(?:invention|disclosure|application|technology)| thereof)?"
    r"(?:, | (?=(?:an?|the|there) ))",
    re.IGNORECASE,
)
# Statements that stay true of the invention without "in some embodiments".
_GENERAL_STATEMENT_PATTERN = re.compile(
    r"(?:(?:the|this) (?:present )?(?:invention|disclosure)|there is|provided|disclosed)\b"
    r"|an? [^.;:]{0,250}?\b(?:is|are) (?:provided|disclosed|described)\b(?! (?:with|on|in|at|to|between))"
    r"|an? (?:[\w-]+ ){0,4}(?:method|system|apparatus|device|process) (?:for|of|includes|comprises)\b"
    r"|(?:[\w-]+ ){1,8}(?:may|can) (?!not|only)",
    re.IGNORECASE,
)
# "In one embodiment, the kiln has no flue" says nothing of the other embodiments.
_RESTRICTION_PATTERN = re.compile(r"\b(?:not?|only|never|without|omitted|all|always|must|about \d)\b")
_MAIN_CLAUSE_LENGTH = 80  # characters
# "As shown in FIG. 3, the flue bends."
_POINTER_CLAUSE = (
    r"(?i:as (?:is |can be |best |further )?(?:shown|illustrated"
    r"|depicted|seen|summari[sz]ed|indicated) (?:in|by|from)"
    rf"|(?:referring|turning) (?:now |again )?to|with reference to) {FIGURE_POINTER}"
)
# Without a comma, the clause may be a complement: "The pins are arranged as shown in FIG. 3."
_POINTER_CLAUSE_PATTERN = re.compile(
    rf"^{_POINTER_CLAUSE} ?, |, {_POINTER_CLAUSE}(?:(?= ?\.$|, (?:the|an?|and|but|which|we|it) )|,)"
)


def edit_sentence(sentence: str) -> str:
    """Return `sentence` without citations, figure pointers, or an opening such as "In one embodiment,".

    Words are only deleted, and only where the remaining sentence is entailed by the original.
    """
    text = remove_citations(sentence)
    if "fig" in text.lower() or "table" in text.lower():
        text = _POINTER_CLAUSE_PATTERN.sub("", text)
    text = _RUN_IN_HEADING_PATTERN.sub("", text)
    if connective := _CONNECTIVE_PATTERN.match(text):
        text = text[connective.end() :]
    if (qualifier := _EMBODIMENT_PATTERN.match(text)) and _is_removable(qualifier):
        text = text[qualifier.end() :]
    if text == sentence or text.count(" ") < 2:
        return sentence
    first_word = text.partition(" ")[0].rstrip(",")
    # "mRNA" and "p53" keep their case, and so does a lower-cased corpus.
    needs_capital = sentence[0].isupper() and first_word.isascii() and first_word.replace("-", "").isalpha()
    return text[0].upper() + text[1:] if needs_capital and first_word.islower() else text


def _is_removable(qualifier: re.Match[str]) -> bool:
    """Return whether the statement after `qualifier` can be made of the invention as a whole."""
    statement = qualifier.string[qualifier.end() :]
    if _GENERAL_STATEMENT_PATTERN.match(statement):
        return not _RESTRICTION_PATTERN.search(statement[:_MAIN_CLAUSE_LENGTH])
    return bool(qualifier["single"]) and not _RESTRICTION_PATTERN.search(statement)
