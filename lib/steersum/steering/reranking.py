"""Joint reranking: a local search for the candidates that together best satisfy an intent."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from steersum.documents.words import tokenize_stems
from steersum.keywords import is_plain_keyword
from steersum.metrics.readability import compute_flesch_kincaid
from steersum.prompts import Intent
from steersum.steering.candidates import Candidate
from steersum.steering.planning import has_long_keyword_list, uses_plain_language
from steersum.steering.weights import WEIGHTS

GRADE_TOLERANCE = 0.6
LENGTH_TOLERANCE = 0.03  # relative error in words
LONG_LIST_KEYWORD_TOLERANCE = 0.07  # the ratio of a long list that may be missing
REPEATED_4GRAM_TOLERANCE = 0.018  # the ratio of a summary's 4-grams
# Target ratios of bigrams that the document lacks.
EXPERT_NOVELTY = 0.2
PLAIN_NOVELTY = 0.53
PLAIN_LONG_LIST_NOVELTY = 0.35

type Selection = list[Candidate | None]  # one entry for each slot; None leaves the slot out


def select_candidates(
    pools: Sequence[Sequence[Candidate]], intent: Intent, sentence_count: int, require_keywords: bool = False
) -> Selection:
    """Select a candidate from `sentence_count` of the `pools` by coordinate ascent.

    With `intent.words` the number of sentences may change. `require_keywords` makes keywords outweigh every
    other term of the objective.
    """
    sentence_count = min(sentence_count, len(pools))

    def compute_objective(selection: Selection) -> float:
        candidates = [candidate for candidate in selection if candidate]
        if not candidates:
            return -math.inf
        objective = sum(candidate.score for candidate in candidates) * sentence_count / len(candidates)
        objective -= WEIGHTS.dangling_anaphora_penalty * _count_missing_antecedents(selection)
        objective -= compute_constraint_penalty(candidates, intent)
        if require_keywords:
            objective -= WEIGHTS.required_keyword_penalty * len(find_uncovered_keywords(candidates, intent))
        return objective

    def list_neighbors(selection: Selection, slot_index: int) -> list[Selection]:
        replacements = [_replace_slot(selection, slot_index, candidate) for candidate in pools[slot_index]]
        resizings = [*replacements, _replace_slot(selection, slot_index, None)]
        if selection[slot_index]:
            return resizings if intent.words else replacements
        swaps = _list_removals(max(replacements, key=compute_objective))  # Fill it, and empty another slot.
        return resizings + swaps if intent.words else swaps

    best: Selection = [max(pool, key=lambda candidate: candidate.score) for pool in pools]
    for _ in range(len(pools) - sentence_count):
        best = max(_list_removals(best), key=compute_objective)
    while True:
        previous_best = best
        for slot_index in range(len(pools)):
            best = max([best, *list_neighbors(best, slot_index)], key=compute_objective)
        if best is previous_best:
            return best


def compute_constraint_penalty(candidates: Sequence[Candidate], intent: Intent) -> float:
    """Return the penalty for everything that the summary `candidates` misses of `intent`."""
    sentence_count = len(candidates)
    penalty = _compute_keyword_penalty(candidates, intent)

    if token_nlls := [*candidate.token_nlls for candidate in candidates]:
        penalty += WEIGHTS.token_nll_penalty * sentence_count * sum(token_nlls) / len(token_nlls)

    fourgrams = [*candidate.fourgrams for candidate in candidates]
    repeat_count = len(fourgrams) - len(set(fourgrams))
    penalty += WEIGHTS.repeated_4gram_penalty * repeat_count
    penalty += WEIGHTS.excess_4gram_penalty * max(0, repeat_count - REPEATED_4GRAM_TOLERANCE * len(fourgrams))

    opening_counts = Counter(tuple(candidate.text.split()[:2]) for candidate in candidates)
    penalty += WEIGHTS.repeated_opening_penalty * sum(max(0, count - 2) for count in opening_counts.values())

    if is_missing_first_person(candidates, intent):
        penalty += WEIGHTS.missing_first_person_penalty
    length_error = max(0, abs(compute_length_error(candidates, intent)) - LENGTH_TOLERANCE)
    penalty += WEIGHTS.length_error_penalty * length_error
    grade_error = max(0, abs(compute_grade_error(candidates, intent)) - GRADE_TOLERANCE)
    penalty += WEIGHTS.grade_error_penalty * sentence_count * grade_error
    novelty_deficit = max(0, compute_novelty_deficit(candidates, intent))
    penalty += WEIGHTS.novelty_deficit_penalty * sentence_count * novelty_deficit
    return penalty


def find_uncovered_keywords(candidates: Sequence[Candidate], intent: Intent) -> list[str]:
    """Return the keywords that `candidates` lack. In `keyword_recall`, "cell" and "cells" need two."""
    covered_keywords = {*candidate.keywords for candidate in candidates}
    stem_counts = Counter([*candidate.stem_counts.elements() for candidate in candidates])
    uncovered_keywords = []
    for keyword, stems in zip(intent.keywords, _stem_keywords(intent.keywords), strict=True):
        stem_counts.subtract(stems)
        if keyword not in covered_keywords or any(stem_counts[stem] < 0 for stem in stems):
            uncovered_keywords.append(keyword)
    return uncovered_keywords


def is_missing_first_person(candidates: Sequence[Candidate], intent: Intent) -> bool:
    return intent.person == "first" and not any(candidate.is_first_person for candidate in candidates)


def compute_length_error(candidates: Sequence[Candidate], intent: Intent) -> float:
    """Return the signed relative error of the word count, or 0 without `intent.words`."""
    if not intent.words:
        return 0.0
    return sum(candidate.word_count for candidate in candidates) / intent.words - 1


def compute_grade_error(candidates: Sequence[Candidate], intent: Intent) -> float:
    """Return the Flesch-Kincaid grade of `candidates` minus `intent.grade`, or 0 without a target."""
    word_count = sum(candidate.grade_word_count for candidate in candidates)
    if not intent.grade or not word_count:
        return 0.0
    syllable_count = sum(candidate.syllable_count for candidate in candidates)
    return compute_flesch_kincaid(len(candidates), word_count, syllable_count) - intent.grade


def compute_novelty_deficit(candidates: Sequence[Candidate], intent: Intent) -> float:
    """Return the target novel-bigram ratio for `intent` minus the ratio of `candidates`.

    A positive value means that the summary is too extractive.
    """
    if not uses_plain_language(intent):
        target_ratio = EXPERT_NOVELTY
    elif has_long_keyword_list(intent):
        target_ratio = PLAIN_LONG_LIST_NOVELTY
    else:
        target_ratio = PLAIN_NOVELTY
    bigram_count = sum(len(candidate.fourgrams) + 2 for candidate in candidates)
    novel_count = sum(candidate.novel_bigram_count for candidate in candidates)
    return target_ratio - novel_count / (bigram_count or 1)


def _compute_keyword_penalty(candidates: Sequence[Candidate], intent: Intent) -> float:
    keyword_count = len(intent.keywords)
    if not keyword_count:
        return 0.0
    missing_count = len(find_uncovered_keywords(candidates, intent))
    tolerated_count = LONG_LIST_KEYWORD_TOLERANCE * keyword_count if has_long_keyword_list(intent) else 0
    excess_weight = max(WEIGHTS.min_excess_keyword_penalty, WEIGHTS.keyword_list_penalty / keyword_count)
    return WEIGHTS.missing_keyword_penalty * missing_count + excess_weight * max(
        0, missing_count - tolerated_count
    )


@lru_cache(maxsize=64)
def _stem_keywords(keywords: tuple[str, ...]) -> list[list[str]]:
    return [tokenize_stems(keyword) if is_plain_keyword(keyword) else [] for keyword in keywords]


def _count_missing_antecedents(selection: Selection) -> int:
    return sum(
        1
        for previous, candidate in pairwise(selection)
        if candidate and candidate.needs_previous_slot and not previous
    )


def _replace_slot(selection: Selection, slot_index: int, candidate: Candidate | None) -> Selection:
    return [*selection[:slot_index], candidate, *selection[slot_index + 1 :]]


def _list_removals(selection: Selection) -> list[Selection]:
    """Return every selection with one more slot left out."""
    return [_replace_slot(selection, index, None) for index, candidate in enumerate(selection) if candidate]
