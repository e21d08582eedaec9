"""Rule-based decontextualisation: making a source sentence readable outside its document."""

import re

from steersum.documents.citations import remove_citations
from steersum.documents.sentences import split_sentences

_DEMONSTRATIVE = (
    r"(?:this|these|such(?! as| that)|the (?:latter|former|same))\b"
    r"(?! (?:study|paper|work|article|results|findings|data|invention)\b)"
)
ANAPHORA_PATTERN = re.compile(
    r"(?:\w+,? (?=they|it\b))?(?:they|their|its|it(?! (?:is|has|was|remains))|both|those|the other)\b"
    rf"|(?:\S+ ){{0,7}}{_DEMONSTRATIVE}",
    re.IGNORECASE,
)
_CONNECTIVE_PATTERN = re.compile(
    r"^(?:(?:however|thus|therefore|hence|moreover|furthermore|indeed|here(?:in)?|finally|next|first|second"
    r"|third|then|also|nevertheless|nonetheless|rather|now|yet|instead|further|overall|(?:taken )?together"
    r"|(?:interesting|important|additional|surprising|consequent|specifical|similar|according|converse"
    r"|remarkab|notab|striking|last|intriguing|collective)ly"
    r"|in (?:addition|(?:sharp |stark )?contrast|fact|particular|turn|conclusion|summary)"
    r"|in (?:this|the present) (?:article|paper|study|work|report)(?=, we\b)"
    r"|for (?:example|instance)|consistent with this|to this end|as a result|on the other hand),"
    r"|(?:here|however)(?= we\b)|(?:thus|therefore|hence)(?= (?!far)))\s*",
    re.IGNORECASE,
)
# A single word in parentheses defines an abbreviation, so it does not match.
_PARENTHETICAL_PATTERN = re.compile(r" ?\((?:[^() ,;=<>]*[ ,;=<>][^()]*|\d+)\)")
_DEFINITION_PATTERN = re.compile(r" \(([A-Z]{2,4})(s?)\)")
_GENERIC_OUR_PATTERN = re.compile(
    r"\b[Oo]ur (?:own )?(?=(?:ancestors|bodies|brains|lives|evolutionary history)\b)"
)
_AUTHORS_OUR_PATTERN = re.compile(
    r"\b[Oo]ur(?= (?:results|findings|data|study|work|analys[ie]s|observations)\b)"
)
_TOKENIZER_SPACE_PATTERN = re.compile(r" (?=[,.;:%)\]?!](?: |$))|(?<=[(\[]) ")
_STRAY_PUNCTUATION_PATTERN = re.compile(r"(?: ?,)*(?: (?=[,.;:] ))?(?=[,.;:](?: |$))")
_THIRD_PERSON_PRONOUNS = {
    "we": "they",
    "our": "their",
    "us": "them",
    "ours": "theirs",
    "ourselves": "themselves",
}
COMMON_ACRONYMS = frozenset(["DNA", "RNA", "HIV", "AIDS", "MRI", "LED", "GPS", "UV"])


def normalize_passage(sentence: str, keep_parentheticals: bool = False) -> str:
    """Remove the citations, parentheticals and opening connective of `sentence`, and detokenise it."""
    text = sentence
    if sentence.endswith(" ."):  # a tokenised corpus
        text = re.sub(r"(?<=\w) - (?=\w)", "-", text)
    text = _TOKENIZER_SPACE_PATTERN.sub("", text)
    text = remove_citations(text)
    if not keep_parentheticals:
        for _nesting_level in range(2):
            text = _PARENTHETICAL_PATTERN.sub("", text)
    text = _STRAY_PUNCTUATION_PATTERN.sub("", text.lstrip("+*•, "))
    text = _CONNECTIVE_PATTERN.sub("", text).strip(" ,;:")
    return format_sentence(text or sentence)


def select_longest_sentence(text: str) -> str:
    """Return the longest sentence of `text`. Detokenising can reveal that one sentence was two."""
    return format_sentence(max(split_sentences(text), key=len))


def format_sentence(text: str) -> str:
    """Capitalise `text` ("mRNA" and "α-helix" keep their case) and add a missing final period."""
    first_word = text.partition(" ")[0]
    if first_word.islower() and first_word[0].isascii():
        text = text[:1].upper() + text[1:]
    is_terminated = text.rstrip("\"'”’)").endswith((".", "?", "!"))
    return text if is_terminated else f"{text}."


def is_single_sentence(text: str) -> bool:
    """Return whether `text` has balanced parentheses, and splits as one sentence between two others."""
    is_balanced = text.count("(") == text.count(")") and text.find("(") <= text.find(")")
    return is_balanced and split_sentences(f"It was so. {text} The rest follows.")[1:-1] == [text]


def convert_to_third_person(text: str, authors: str) -> str:
    """Replace the first "we", "our" or "us" by the noun `authors`, and later ones by pronouns."""
    noun_phrases = {"we": f"the {authors}", "our": f"the {authors}'", "us": f"the {authors}"}
    text = _AUTHORS_OUR_PATTERN.sub("the", text)
    text = _GENERIC_OUR_PATTERN.sub("human ", text)
    text = re.sub(r"\b(?:[Ww]e|[Oo]ur|us)\b", lambda match: noun_phrases[match[0].lower()], text, count=1)
    text = re.sub(
        r"\b(?:[Ww]e|[Oo]ur(?:s|selves)?|us)\b", lambda match: _THIRD_PERSON_PRONOUNS[match[0].lower()], text
    )
    return format_sentence(text)


def find_abbreviations(text: str) -> dict[str, str]:
    """Map each abbreviation that `text` defines to its singular long form: "Stem cells (SCs)" to stem cell.

    The long form is the fewest preceding words that contain its letters in order (Schwartz and Hearst).
    """
    long_forms: dict[str, str] = {}
    for match in _DEFINITION_PATTERN.finditer(text):
        abbreviation, plural_suffix = match.groups()
        preceding_words = text[max(0, match.start() - 100) : match.start()].split()
        long_form_pattern = r"[^\W\d]*[ -]?".join(abbreviation) + r"[^\W\d]*"
        for word_count in range(1, len(abbreviation) + 1):
            long_form = " ".join(preceding_words[-word_count:])
            if re.fullmatch(long_form_pattern, long_form, re.IGNORECASE):
                occurs_mid_sentence = re.search(rf"[a-z,] {re.escape(long_form)}", text)
                if not occurs_mid_sentence:
                    long_form = long_form[0].lower() + long_form[1:]
                long_forms.setdefault(abbreviation, long_form.removesuffix(plural_suffix))
                break
    return {name: long_form for name, long_form in long_forms.items() if name not in COMMON_ACRONYMS}


def expand_abbreviations(text: str, long_forms: dict[str, str]) -> str:
    """Replace each key of `long_forms` in `text` by its value, adjusting the article and the plural."""

    def expand_match(match: re.Match[str]) -> str:
        article, abbreviation, plural_suffix = match.groups("")
        if abbreviation not in long_forms:
            return match[0]
        long_form = long_forms[abbreviation]
        if article:
            article = article[0] + ("n " if long_form[0] in "aeiouAEIOU" else " ")
        if long_form.endswith("s"):
            plural_suffix = ""
        return article + long_form + plural_suffix

    text = _DEFINITION_PATTERN.sub(lambda match: "" if match[1] in long_forms else match[0], text)
    return format_sentence(re.sub(r"\b([Aa]n? )?([A-Z]{2,4})(s?)\b", expand_match, text))
