"""Tests of whether a sentence can be read outside its document."""

import re
from functools import cache

from steersum.documents.citations import contains_citation
from steersum.documents.editing import edit_sentence
from steersum.documents.prose import Sentence
from steersum.documents.words import count_words

MAX_SENTENCE_WORDS = 80
MAX_ANTECEDENTS = 2
_ANAPHOR_WINDOW = 160  # Characters. The antecedent of a later anaphor is usually in the same sentence.

_DOCUMENT_NOUN = (
    r"(?:present |current |retrospective |prospective |pilot |short |brief |systematic )?"
    r"(?:invention|disclosure|application|specification"
    r"|document|patent|paper|study|work|article|report|review"
    r"|research|letter|note|manuscript|trial|survey|project|contribution|case report|investigation)\b"
)
_DEPENDENT_OPENING_PATTERN = re.compile(
    r"\W*(?:\w+ly,? (?=they|it is the))?(?:they|its|their|he|she|his|her"
    r"|those|both|each|either|neither|others?|another|such|same|similar\w*|said"
    r"|and|but|or|so|yet|then|next|now|again|later|still|also|further\w*|additional\w*|moreover|however|thus"
    r"|there(?:fore|after|by)|hence|instead|rather|otherwise"
    r"|alternative\w*|conversely|likewise|meanwhile|besides"
    r"|subsequent\w*|ultimately|eventually|consequently|accordingly"
    r"|finally|(?:first|second|third|fourth|fifth|sixth|seventh)(?:ly)? ?,"
    r"|preferably|optionally|(?:more|most) preferably|for (?:example|instance)|e\.g|i\.e|that|which|where\w*"
    r"|as (?:a result|a consequence|such|expected|before|an example)"
    r"|(?:in|by) (?:contrast|comparison)|in (?:turn|addition|doing so)"
    r"|on the (?:other hand|contrary|one hand)|at the same time|one (?:such|of them|example|reason|possib\w+)"
    r"|the (?:other|rest|remaining|reason|difference|first one|second|third)"
    r"|an? (?:second|third|fourth|fifth|further|similar|additional|alternative|related)"
    r"|it(?! (?:\w+ ){1,5}(?:that|whether|how|if)\b| (?:is|was|would be"
    r"|has been) (?:\w+ ){1,3}to\b| is an? (?:\w+ )?object))\b(?!-)"
    r"|(?:first|second|third|fourth|fifth|sixth|seventh) ?,"
    r"|(?:in [^,]{1,30}, )?(?:(?!invention|disclosure)\S+ ){1,5}(?:also|further (?:includ|compris))"
)
# The following patterns start with a space, which `re` scans for several times faster than for "\b".
_ANAPHOR_PATTERN = re.compile(
    rf" (?:this(?! {_DOCUMENT_NOUN})|these|such(?! as| that| an? (?:way|manner))|the (?:former|latter|two)"
    r"|(?:in|of|for|to|on|with|describe) that(?! (?:of|in|an?|the|end)\b)"
    r"|(?:in|of) (?:those|both|either) cases?"
    r"|then(?<!, then)(?<!and then)|we (?:next|also|further|again)|however|therefore|instead"
    r"|the same (?:study|authors?|group)|(?:another|other"
    r"|second|third|\w{3,9}th(?= aspect)|fourth|fifth|further|additional|alternat\w+)"
    r" (?:\w+ )?(?:embodiment|aspect|object|implementation|advantage)s?)\b"
)
# A pointer to a distant part of the document, front matter, or the legend of a formula.
_DEFECT_PATTERN = re.compile(
    r" (?:afore[\w-]+|foregoing|above[- ](?:mentioned|described|noted|identified)|the above|as follows"
    r"|the following(?![^:]*: \S)|(?:described|mentioned|discussed|shown|noted|stated|defined|given|set forth"
    r"|listed|outlined) (?:\w+ ){0,3}?(?:above|below|earlier|later|herein(?:after|above|below))"
    r"|(?:next|previous|this|last) section|(?:claim|item|clause"
    r"|example|embodiment|aspect)s? [(\[]?\d+|steps? s?\d+"
    r"|in the formula|(?:shown|seen) in (?:our|the)|where(?<=: where)|cite this|corresponding author"
    r"|correspondence to|e-?mail:|key ?words ?:|licensee"
    r"|open access article|(?:competing|conflicts? of) interests?"
    r"|(?:received|accepted|published)(?: online)?:? \d+)(?!\w)"
)
_LABEL_OPENING_PATTERN = re.compile(
    r"[A-Z]\d{1,3}[.:] |\d\.\d+ [A-Z]|\W?[B-HJ-Z]\d?\W? (?:is|represents|denotes) "
)
_LOWERCASE_OPENING_PATTERN = re.compile(r"\(?[a-z]+[ ),]")
_MARKUP_PATTERN = re.compile(r"[©\\{}|�]")
_TERMINATOR_PATTERN = re.compile(r"[.!?…][\"'”’)]*$")


def refers_back(text: str) -> bool:
    """Return whether `text` needs the previous sentence: it has a connective or an unresolved anaphor."""
    lowercase_text = text.lower()
    anaphor = _ANAPHOR_PATTERN.search(f" {lowercase_text[: 2 * _ANAPHOR_WINDOW]}")
    has_anaphor = anaphor is not None and anaphor.start() < _ANAPHOR_WINDOW
    return has_anaphor or bool(_DEPENDENT_OPENING_PATTERN.match(lowercase_text))


def has_defect(text: str, max_words: int = MAX_SENTENCE_WORDS) -> bool:
    """Return whether `text` is overlong or not a statement, or has a citation, pointer or markup."""
    if count_words(text) > max_words or text.count("(") > text.count(")"):
        return True
    if text.endswith((":", "?")) or _LABEL_OPENING_PATTERN.match(text) or _MARKUP_PATTERN.search(text):
        return True
    return contains_citation(text) or bool(_DEFECT_PATTERN.search(f" {text.lower()}"))


def is_terminated(text: str) -> bool:
    return bool(_TERMINATOR_PATTERN.search(text))


class EditedSentences:
    """The edited sentences of one document. Each is analysed on first use, since few are ever candidates."""

    def __init__(self, source: str, sentences: list[Sentence], max_words: int = MAX_SENTENCE_WORDS) -> None:
        self._source = source
        self._is_uncased = not any(sentence.text[0].isupper() for sentence in sentences[:10])
        self.sentences = sentences
        self.get_text = cache(lambda index: edit_sentence(sentences[index].text))
        self.refers_back = cache(lambda index: index > 0 and refers_back(self.get_text(index)))
        self.has_defect = cache(
            lambda index: has_defect(self.get_text(index), max_words) or self._is_fragment(index)
        )

    def get_passage(self, index: int) -> range:
        """Return the indices of sentence `index` and of the antecedents that it needs."""
        start = index
        while index - start < MAX_ANTECEDENTS and self.refers_back(start) and self.follows_previous(start):
            start -= 1
        return range(start, index + 1)

    def is_self_contained(self, index: int) -> bool:
        """Return whether the passage of sentence `index` has no defect and needs no further antecedent."""
        if self.has_defect(index):
            return False
        passage = self.get_passage(index)
        return not self.refers_back(passage[0]) and not any(map(self.has_defect, passage))

    def _is_fragment(self, index: int) -> bool:
        """Return whether sentence `index` starts with a lower-case word in a text that uses capitals."""
        return not self._is_uncased and bool(_LOWERCASE_OPENING_PATTERN.match(self.sentences[index].text))

    def follows_previous(self, index: int) -> bool:
        """Return whether no heading or omitted sentence separates sentence `index` from the previous one."""
        gap = self._source[self.sentences[index - 1].end : self.sentences[index].start]
        return not any(map(str.isalpha, gap))
