"""Removal of a patent's reference numerals: "the lever 12 turns" becomes "the lever turns"."""

import re
from collections import Counter
from functools import lru_cache

from steersum.documents.patents import is_patent
from steersum.documents.words import STOP_WORDS

_NUMERAL = r"\d{1,4}(?:[a-z]|[A-Z]|-\d)?[′″']{0,2}"
_NUMERAL_LIST = rf"{_NUMERAL}(?:(?:, ?|,? (?:and|or|and/or|to|through) |[-–]){_NUMERAL}){{0,20}}"
_MENTION_PATTERN = re.compile(
    rf"(?<![\w-])(?P<name>[^\W\d_][\w-]*+\)?)"
    rf" (?:\((?P<bracketed>{_NUMERAL_LIST})\)|(?P<bare>(?>{_NUMERAL_LIST})))"
    r"(?![\w%°/×±=:+–-]|[.,]\d)(?=\s*(?P<next>[^\W\d_]+|[%°×±=<>]|))"
)
# A number after one of these words is a quantity, a date or the name of something other than a part.
_NON_PART_WORDS = STOP_WORDS | frozenset(
    """about approximately around nearly least almost exactly roughly every first last next top fig figs
    figure claim table example embodiment aspect clause formula equation eq scheme section chapter paragraph
    page column step no number id type class group grade version level phase generation compound sequence
    position residue ph day week year age size length value ratio factor range total rate order equal
    chromosome exon intron codon serotype isotope series gauge standard release revision windows
    january february march april may june july august september october november
    december""".split()  # noqa: SIM905
)
_VERB_OR_ADVERB_PATTERN = re.compile(r"(?!.*(?:assembly|supply|dolly|eed)$|(?:ply|bed|s?led)$).*(?:ed|ly)")
# A number after a substance is an isotope, a grade or a subtype: "uranium 235", "steel 304", "interleukin 6".
_SUBSTANCE_PATTERN = re.compile(
    r"steel|alloy|nylon|polyamide|carbon|cobalt|iodine|iron"
    r"|nickel|oxygen|nitrogen|hydrogen|fluorine|xenon|radon"
    r"|phosphorus|sulfur|omega|glycol|polysorbate|poloxamer|vitamin|histone|cytokine|chemokine"
    r"|(?!medium)\w{3,}ium|\w{2,}(?:kin|lin|rin|ein|xin|tin|min|nin)|\w+(?:[dlmnprt]ase|ylene)"
)
_DIGIT_PATTERN = re.compile(r" \(?\d")
_ARTICLES = frozenset({"a", "an", "the", "said", "each", "its"})
_VERB_ENDINGS = ("s", "ed", "ing", "ly", "able", "made", "shown", "held", "set", "built")
_UNITS = frozenset(
    """% ° × ± = < > percent degree time fold second sec minute min hour hr h day week month year ms ns mm cm
    m km nm μm µm um micron meter metre inch feet ft mil mg g kg μg µg ng gram lb pound ml l μl µl liter litre
    mol mmol ppm wt vol v mv kv volt ma amp w mw kw watt hz khz mhz ghz rpm pa kpa mpa psi bar torr db c k f
    bit byte dimension kb mb gb bp kda ohm pixel thousand million billion""".split()  # noqa: SIM905
)


def remove_reference_numerals(summary: str, source: str) -> str:
    """Return `summary` without the numbers that `source`, if it is a patent, uses for parts of its drawings.

    A number is a reference numeral if it follows a noun, no unit follows it, and `source` either pairs the
    two more than once or introduces the noun with an article.
    """
    parts = _find_parts(source)

    def remove_numeral(mention: re.Match[str]) -> str:
        return mention["name"] if _parse_part(mention) in parts else mention[0]

    return _MENTION_PATTERN.sub(remove_numeral, summary) if parts else summary


def contains_reference_numeral(text: str) -> bool:
    """Return whether `text` has a number after a noun that is not a quantity, date or label."""
    return bool(_DIGIT_PATTERN.search(text)) and any(map(_parse_part, _MENTION_PATTERN.finditer(text)))


@lru_cache(maxsize=4)
def _find_parts(source: str) -> frozenset[tuple[str, str]]:
    """Return the (name, numeral) pairs that `source` uses for parts."""
    if not is_patent(source):
        return frozenset()
    text = " ".join(source.split())
    mentions = [(part, match) for match in _MENTION_PATTERN.finditer(text) if (part := _parse_part(match))]
    counts = Counter(part for part, _ in mentions)
    return frozenset(part for part, mention in mentions if _is_part_mention(mention, counts[part]))


def _parse_part(mention: re.Match[str]) -> tuple[str, str] | None:
    """Return the singular name and the first numeral, or None if `mention` is a quantity, date or label."""
    name = mention["name"].lower()
    numerals = mention["bracketed"] or mention["bare"]
    next_word = mention["next"].lower()
    if {name, name.removesuffix("s")} & _NON_PART_WORDS or re.fullmatch(r"(?:19|20)\d\d", numerals):
        return None
    if mention["bare"] and _SUBSTANCE_PATTERN.fullmatch(name):
        return None
    has_unit = bool({next_word, next_word.removesuffix("s")} & _UNITS)
    if mention["bare"] and (has_unit or _VERB_OR_ADVERB_PATTERN.fullmatch(name)):
        return None
    return name.removesuffix("s"), re.split(r"\D", numerals)[0]


def _is_part_mention(mention: re.Match[str], mention_count: int) -> bool:
    """Return True for "a drive lever 12 turns", and False for "the kit holds 12 screws" or "PEG 750"."""
    name = mention["name"]
    left_context = mention.string[max(0, mention.start() - 60) : mention.start()]
    *earlier_words, previous_word = ["", *left_context.lower().split()[-4:]]
    ends_phrase = not mention["next"] or mention["next"] in STOP_WORDS
    is_single_digit = len(mention[0]) == len(name) + 2
    # In "a Bluetooth 5 radio" the number modifies the next noun; in "a lever 12 turns" a verb follows.
    precedes_verb = name.endswith("s") or mention["next"].endswith(_VERB_ENDINGS)
    if mention["bare"] and not (ends_phrase or precedes_verb):
        return False
    if not name.islower():
        is_part_name = bool(mention["bracketed"]) or (not name.istitle() and not is_single_digit)
        return is_part_name and previous_word in _ARTICLES
    if previous_word in _ARTICLES:
        return True
    if name.endswith("s") and not ends_phrase and (mention["bare"] or "").isdigit():
        return len(mention["bare"]) > 2 and mention_count > 1
    return (
        mention_count > 1 or not _ARTICLES.isdisjoint(earlier_words) or (ends_phrase and not is_single_digit)
    )
