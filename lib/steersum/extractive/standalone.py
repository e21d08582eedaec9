"""Reranking of the ranker's sentences for a summary that is read without its document."""

import math
import re
from dataclasses import replace

import numpy as np

from steersum.documents.citations import cites_publication
from steersum.documents.document import Document
from steersum.documents.numerals import contains_reference_numeral
from steersum.documents.patents import is_patent
from steersum.documents.prose import Sentence
from steersum.extractive import paper_roles, patent_roles
from steersum.extractive.cohesion import EditedSentences, is_terminated
from steersum.extractive.priors import compute_length_priors, compute_priors
from steersum.extractive.ranker import MatchModel
from steersum.extractive.roles import OPENING, RoleMatcher
from steersum.extractive.selection import Ranking

_POOL_SIZE = 36  # The best sentences by expected matches, which are analysed in advance.

# Factors on a sentence's expected matches. The patterns are searched in " " + the lower-case sentence.
_UNANALYZED_FACTOR = 0.5
_DEFECT_FACTOR = 0.1
_ANTECEDENT_FACTOR = 0.9
_FRAGMENT_FACTOR = 0.6
_UNDEFINED_TERM_FACTOR = 0.95
_UNINTRODUCED_SUBJECT_FACTOR = 0.87
_PRIOR_ART_FACTOR = 0.9
_CONTINUATION_FACTOR = 1.15  # In a patent, the next sentence elaborates a required one.
_TITLE_BONUS = 0.3
_NUMERAL_FACTOR = 0.83  # A reference numeral marks a detail of a drawing.
_PRIOR_WORK_FACTOR = 0.6
# Under a budget in sentences, each sentence is a larger part of the summary, so the factors count for more.
_SENTENCE_BUDGET_EXPONENTS = {"patent": 2.0, "paper": 1.3}
_MIN_QUALITY = {"patent": 0.84, "paper": 0.78}  # A sentence with a lower factor is a filler.
_MIN_SENTENCES_FOR_FILTER = 20  # In a shorter document, there is too little choice.
_PATENT_FACTORS = {
    re.compile(patent_roles.VAGUE_CUE): 0.7,
    re.compile(r"^.{0,60} (?:further|optionally|preferably|preferred|alternatively)\b"): 0.9,
    re.compile(patent_roles.RELATES_CUE): 0.8,  # The opening has stated the subject.
    re.compile(r" (?:embodiment|aspect|implementation|example|case)s?,"): 0.92,
    re.compile(r" (?:we|was|were) "): 0.85,  # An experiment.
    re.compile(r" (?:formula \(?[ivx\d]|=|[a-z]\d is )"): 0.75,
    re.compile(r" (?:(?:also|further) (?:relates|provides|concerns)|object of)"): 0.9,
    re.compile(r" (?:as used herein|the terms?|understood|appreciated|skilled|(?:been|be) described)\b"): 0.6,
}
_PAPER_FACTORS = {
    re.compile(paper_roles.ROUND_CITATION): 0.4,
    re.compile(r" (?:=|@xmath)"): 0.9,
    re.compile(r" (?:denote[sd]?|represents the|is defined as|dummy variable|where [a-z]\w? is)\b"): 0.6,
    re.compile(rf"{paper_roles.RESULT_CUE}| significantly "): 1.15,
    re.compile(
        rf"{paper_roles.AIM_CUE}| (?:was|were) (?:used|performed)|^ to (?:test|determine|investigate|examine)"
    ): 0.8,
    re.compile(
        r" (?:also|previous(?:ly)?|recent(?:ly)?|future|studies|literature|implications|his|her)\b"
    ): 0.85,
}
_DEFINITE_PHRASE_PATTERN = re.compile(
    r" (?:the|said) (?:[a-z-]+ ){0,2}?(?P<noun>[a-z-]+)(?= (?:is|are|may|can|has|and|to|in)\b|[,.])"
)
_SUBJECT_PATTERN = re.compile(
    r" (?:in [^,]{1,50}, )?(?:the|said) (?:[\w-]+ ){0,4}?(?P<noun>[a-z-]+)"
    r" (?:\d+ )?(?:is|are|may|can|has|have|of|for|further|includes?|comprises?)\b"
)
_UNATTRIBUTED_RESULT_PATTERN = re.compile(r"The (?:results?|findings?|study|authors|analysis)\b")
_PROBLEM_PATTERN = re.compile("|".join([*patent_roles.PROBLEM.cues, patent_roles.PRIOR_ART_CUE]))
_ACRONYM_PATTERN = re.compile(r" ([A-Z][a-z]?[A-Z][A-Za-z]{0,4})\b")


def rank_standalone(doc: Document, ranking: Ranking, model: MatchModel, is_word_budget: bool) -> Ranking:
    """Rescore `ranking`: first the subject of `doc`, then its solution or findings, then other sentences."""
    edited = EditedSentences(doc.text, ranking.sentences)
    priors = compute_priors(doc.text, ranking.sentences, is_patent(doc.text))
    if not (is_word_budget or is_patent(doc.text)):  # Under a budget in sentences, length costs nothing.
        priors *= compute_length_priors(ranking.sentences)
    gains = model.compute_initial_gains() * priors
    matcher = RoleMatcher(edited, doc.title, gains)
    subject_role, *claim_roles = (patent_roles if is_patent(doc.text) else paper_roles).SUMMARY_ROLES
    subject = matcher.find_passage(subject_role)
    required = [*(subject or matcher.find_passage(OPENING))]
    for role in claim_roles:
        required += matcher.find_passage(role, excluded=required)
    pool = np.argsort(-gains, kind="stable")[:_POOL_SIZE].tolist()
    qualities = {index: _compute_passage_quality(doc, edited, index, required) for index in pool}
    genre = "patent" if is_patent(doc.text) else "paper"
    exponent = 1 if is_word_budget else _SENTENCE_BUDGET_EXPONENTS[genre]
    factors = np.full(len(gains), _UNANALYZED_FACTOR**exponent)
    for index, quality in qualities.items():
        factors[index] = quality**exponent
        if genre == "paper":
            factors[index] *= 1 + _TITLE_BONUS * matcher.compute_title_recall(index)
        elif index - 1 in required:
            factors[index] *= _CONTINUATION_FACTOR
    scores = model.score_greedily(factors * priors, required).round(9)

    # A patent's details follow its solution; a paper's findings keep their position after the background.
    leading = required if subject and genre == "patent" else subject
    fillers = set()
    if len(scores) >= _MIN_SENTENCES_FOR_FILTER:
        fillers = {index for index in range(len(scores)) if qualities.get(index, 0) < _MIN_QUALITY[genre]}
        fillers.difference_update(required)
    return replace(ranking, scores=scores, edited=edited, required=required, leading=leading, fillers=fillers)


def _compute_passage_quality(
    doc: Document, edited: EditedSentences, index: int, required: list[int]
) -> float:
    """Return the lowest factor of sentence `index` and of its antecedents that are not `required`."""
    introduction = " ".join([doc.title, *map(edited.get_text, required)])
    passage = [member for member in edited.get_passage(index) if member == index or member not in required]
    return min(_compute_factor(doc, edited, member, introduction) for member in passage)


def _compute_factor(doc: Document, edited: EditedSentences, index: int, introduction: str) -> float:
    """Return the factor on the expected matches of sentence `index`, given the preceding `introduction`."""
    sentence, text = edited.sentences[index], edited.get_text(index)
    is_title = sentence.text.rstrip(".").lower() == doc.title.rstrip(".").lower()
    if is_title or not edited.is_self_contained(index):
        return _DEFECT_FACTOR
    lowercase_text = f" {text.lower()}"
    pattern_factors = _PATENT_FACTORS if is_patent(doc.text) else _PAPER_FACTORS
    factor = math.prod(value for pattern, value in pattern_factors.items() if pattern.search(lowercase_text))
    factor *= _ANTECEDENT_FACTOR ** (len(edited.get_passage(index)) - 1)
    if not is_terminated(text):
        factor *= _FRAGMENT_FACTOR
    undefined_terms = _find_undefined_acronyms(f" {text}", introduction, doc.text)
    if is_patent(doc.text):
        known_text = f"invention disclosure {introduction.lower()}"
        undefined_terms |= _find_unintroduced_nouns(lowercase_text, known_text)
        subject = _SUBJECT_PATTERN.match(lowercase_text)
        if subject and subject["noun"].removesuffix("s") not in known_text:
            factor *= _UNINTRODUCED_SUBJECT_FACTOR
        if contains_reference_numeral(text):
            factor *= _NUMERAL_FACTOR
        if sentence.kind in ("background", "related art") and not _PROBLEM_PATTERN.search(lowercase_text):
            factor *= _PRIOR_ART_FACTOR  # It would read as a description of the invention.
    elif _resembles_own_finding(sentence):
        factor *= _PRIOR_WORK_FACTOR
    return factor * _UNDEFINED_TERM_FACTOR ** min(len(undefined_terms), 3)


def _resembles_own_finding(sentence: Sentence) -> bool:
    """Return whether `sentence` reports prior work, and would read as the paper's own result in a summary."""
    if sentence.kind in ("introduction", "background"):
        return bool(_UNATTRIBUTED_RESULT_PATTERN.match(sentence.text))
    return cites_publication(sentence.text)


def _find_undefined_acronyms(text: str, introduction: str, source: str) -> set[str]:
    """Return the acronyms of `text` that `source` defines, but not `text` or `introduction`."""
    acronyms = {acronym.removesuffix("s") for acronym in _ACRONYM_PATTERN.findall(text)}
    return {
        acronym
        for acronym in acronyms
        if acronym not in introduction and f"({acronym}" not in text and f"({acronym}" in source
    }


def _find_unintroduced_nouns(text: str, introduction: str) -> set[str]:
    """Return the nouns that `text` first mentions with "the" or "said", and that `introduction` lacks."""
    nouns = set()
    for phrase in _DEFINITE_PHRASE_PATTERN.finditer(text):
        noun = phrase["noun"].removesuffix("s")
        if noun not in f"{introduction} {text[: phrase.start()]}":
            nouns.add(noun)
    return nouns
