"""Validating and scoring one candidate sentence against its passage."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from steersum.documents.words import count_words, tokenize_content_words, tokenize_stems
from steersum.keywords import find_missing_keywords
from steersum.metrics.control import is_first_person
from steersum.metrics.passages import PassageIndex
from steersum.metrics.readability import is_in_dictionary, tokenize_words
from steersum.metrics.syllables import count_syllables
from steersum.steering.normalization import ANAPHORA_PATTERN, is_single_sentence
from steersum.steering.planning import Slot
from steersum.steering.prompts import RewriteRequest
from steersum.steering.weights import WEIGHTS

MIN_SENTENCE_WORDS = 6
COPY_FAITHFULNESS = 0.6  # A copied passage scores as a middling rewrite, so that good rewrites win.
# A logistic regression on model-labelled rewrites.
FAITHFULNESS_INTERCEPT = 1.9
LOGPROB_COEFFICIENT = 0.116
ENTAILMENT_LOGIT_COEFFICIENT = 0.265
MAX_FITTED_ENTAILMENT = 0.996

_NEGATION_PATTERN = re.compile(
    r"\b(?:no|not|never|neither|nor|none|without|cannot|unable|lack\w*|absen\w+|fail\w*|little|poorly|elusive"
    r"|un(?:clear|known|resolved|certain|explored|likely|affected|changed)|independent\w*|incomplete\w*)\b|n['’]t\b",
    re.IGNORECASE,
)
_HEDGE_PATTERN = re.compile(
    r"\b(?:may|might|could|can|suggest\w*|likely|possibl\w+|thought|propos\w+|hypothes\w+|whether|if)\b"
)
_INNER_CAPITAL_PATTERN = re.compile(r".[A-Z]")
_PROPER_NOUN_PATTERN = re.compile(r"(?<=[a-z,] )[A-Z]\w+")
_PROMPT_ECHO_PATTERN = re.compile(r"\b(?:passage|sentence|these words|the text|you|your)\b", re.IGNORECASE)


class RewriteOutput(NamedTuple):
    text: str
    logprob: float  # of the whole sentence, under the chat model
    entailment: float = 1.0  # the checker's probability that the passage entails `text`


@dataclass(frozen=True)
class Candidate:
    """A sentence with its score, and the counts that add up to a summary's statistics."""

    text: str
    score: float
    word_count: int
    grade_word_count: int  # as the Flesch-Kincaid grade counts words, split also at dashes and slashes
    syllable_count: int
    keywords: frozenset[str]  # those of the intent that it contains
    stem_counts: Counter[str]
    fourgrams: list[tuple[str, ...]]
    novel_bigram_count: int
    is_first_person: bool
    is_copied: bool
    needs_previous_slot: bool  # whether the previous slot holds the antecedent of its anaphora
    token_nlls: Sequence[float] = ()  # set only where fluency is scored


class CandidateScorer:
    """Validates and scores candidate sentences against one document."""

    def __init__(self, document_text: str) -> None:
        stems = tokenize_stems(document_text)
        self.passage_index = PassageIndex(document_text)
        self.document_stems = set(stems)
        self.document_bigrams = set(pairwise(stems))

    def is_valid_candidate(self, text: str, request: RewriteRequest) -> bool:
        """Return whether `text` is one complete sentence that adds no name, number or unknown word."""
        prompt_text = f"{request.passage} {' '.join(request.keywords)}"
        return (
            count_words(text) >= MIN_SENTENCE_WORDS
            and text.endswith(".")
            and not text.endswith("et al.")
            and not text.startswith(("That ", "Which ", "And ", "Or "))
            and is_single_sentence(text)
            and _extract_technical_terms(text) <= set(tokenize_stems(prompt_text))
            and not self.passage_index.find_absent_numbers(text)
            and (request.allow_first_person or not is_first_person(text))
            and (not _PROMPT_ECHO_PATTERN.search(text) or bool(_PROMPT_ECHO_PATTERN.search(prompt_text)))
        )

    def score_candidate(
        self, slot: Slot, keywords: Sequence[str], rewrite: RewriteOutput | None = None
    ) -> Candidate:
        """Score `rewrite` as the sentence of `slot`, or the passage itself if `rewrite` is None."""
        text = rewrite.text if rewrite else slot.passage
        stems = tokenize_stems(text)
        bigrams = list(pairwise(stems))
        content_words = tokenize_content_words(text)
        passage_words = tokenize_content_words(slot.passage)
        has_anaphora = bool(ANAPHORA_PATTERN.match(text))

        faithfulness = COPY_FAITHFULNESS
        if rewrite:
            faithfulness = estimate_faithfulness(rewrite.logprob, rewrite.entailment)
        score = WEIGHTS.faithfulness_bonus * faithfulness
        score -= WEIGHTS.log_priority_penalty * math.log1p(slot.priority)
        score += len(content_words & passage_words) / (len(passage_words) or 1)  # content word recall
        score -= WEIGHTS.unsupported_word_penalty * len(content_words - self.document_stems)
        if bool(_NEGATION_PATTERN.search(text)) != bool(_NEGATION_PATTERN.search(slot.passage)):
            score -= WEIGHTS.negation_mismatch_penalty
        if _HEDGE_PATTERN.search(slot.passage) and not _HEDGE_PATTERN.search(text):
            score -= WEIGHTS.dropped_hedge_penalty
        if has_anaphora and not slot.follows_previous:
            score -= WEIGHTS.dangling_anaphora_penalty
        if "they" in stems and "research" in passage_words - content_words:  # "the researchers" was dropped
            score -= WEIGHTS.dangling_anaphora_penalty
        score -= WEIGHTS.repeated_bigram_penalty * (len(bigrams) - len(set(bigrams)))

        grade_words = tokenize_words(text)
        return Candidate(
            text=text,
            score=score,
            word_count=count_words(text),
            grade_word_count=len(grade_words),
            syllable_count=sum(map(count_syllables, grade_words)),
            keywords=frozenset(keywords).difference(find_missing_keywords(text, keywords)),
            stem_counts=Counter(stems),
            fourgrams=[tuple(stems[start : start + 4]) for start in range(len(stems) - 3)],
            novel_bigram_count=sum(bigram not in self.document_bigrams for bigram in bigrams),
            is_first_person=is_first_person(text),
            is_copied=rewrite is None,
            needs_previous_slot=has_anaphora and slot.follows_previous,
        )


def estimate_faithfulness(logprob: float, entailment: float) -> float:
    """Return the probability that a rewrite keeps the meaning of its passage."""
    entailment = min(entailment, MAX_FITTED_ENTAILMENT)
    entailment_odds = entailment / (1 - entailment)
    odds = math.exp(FAITHFULNESS_INTERCEPT + LOGPROB_COEFFICIENT * logprob)
    odds *= entailment_odds**ENTAILMENT_LOGIT_COEFFICIENT
    return odds / (1 + odds)


def _extract_technical_terms(text: str) -> set[str]:
    """Return the stems of the acronyms, proper nouns and out-of-dictionary words in `text`."""
    words = re.findall(r"\w+", text)
    terms = [word for word in words if _INNER_CAPITAL_PATTERN.search(word) or not is_in_dictionary(word)]
    return set(tokenize_stems(" ".join(terms + _PROPER_NOUN_PATTERN.findall(text))))
