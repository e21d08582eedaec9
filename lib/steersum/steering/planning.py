"""Content planning: the source passage and the keywords of each sentence of a steered summary."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from steersum.documents.document import Document
from steersum.documents.numerals import remove_reference_numerals
from steersum.documents.patents import is_patent
from steersum.documents.words import count_words, tokenize_content_words, tokenize_stems
from steersum.extractive.methods import rank_sentences
from steersum.keywords import find_missing_keywords
from steersum.metrics.syllables import count_syllables
from steersum.prompts import Intent
from steersum.steering import normalization
from steersum.steering.plain_words import replace_complex_words
from steersum.steering.weights import WEIGHTS

MAX_SHORT_LIST_KEYWORDS = 20
MAX_PLAIN_GRADE = 13
MIN_KEYWORD_COVERAGE = 0.96
KEYWORD_SCALES = 1.3 ** np.arange(9)  # tried in turn, until the plan reaches MIN_KEYWORD_COVERAGE
DUPLICATE_SIMILARITY = 0.8
OWN_WORK_RATIO = 0.25  # the target share of sentences about the authors' own work
INTRODUCTION_RATIO = 0.35  # the target share of sentences from the introduction
LAY_INTRODUCTION_RATIO = 0.65
PASSAGE_WORD_RANGE = (12, 30)  # A longer passage is more often garbled, and a shorter one says little.
PLAIN_PASSAGE_WORD_RANGE = (16, 22)

_OWN_WORK_PATTERN = re.compile(
    r"\b(?:[Ww]e|[Oo]ur|us|[Tt]his (?:study|paper|work|article)|[Tt]he (?:present )?invention)\b"
)
_CROSS_REFERENCE_PATTERN = re.compile(
    r"@x|[\\{}^_]|http|\b(?:section|table)s? (?:[\[(]|[IVXS]*\d|[IVX]+\b)"
    r"|\b(?:fig(?:ure)?s?|secs?|eqs?|(?:this|next|previous) section|appendix|supplement(?:ary|al)|as follows"
    r"|the text|(?:the|in|see) \W?(?:materials and )?methods)\b",
    re.IGNORECASE,
)
_NOTATION_PATTERN = re.compile(r"[=<>∗]|\b(?:above|below|equations?|et al|respectively)\b")
_IDENTIFIER_PATTERN = re.compile(r"\b\w+?[A-Z\d]\w*|\d")


@dataclass(frozen=True)
class Slot:
    """One planned sentence."""

    passage: str
    span: tuple[int, int]  # the character offsets of the passage in the document
    keywords: tuple[str, ...]
    is_own_work: bool
    follows_previous: bool  # whether the previous slot holds the previous source sentence
    priority: int  # 0 for the passage that was selected first


class PassageFeatures(NamedTuple):
    """One value [passage_count] for each passage."""

    scores: np.ndarray
    has_anaphora: np.ndarray
    is_own_work: np.ndarray


def uses_plain_language(intent: Intent) -> bool:
    """Return whether `intent` targets readers outside the field."""
    if intent.grade:
        return intent.grade <= MAX_PLAIN_GRADE
    return intent.kind == "lay summary"


def has_long_keyword_list(intent: Intent) -> bool:
    """Return whether `intent` has too many keywords to treat each as a hard constraint."""
    return len(intent.keywords) > MAX_SHORT_LIST_KEYWORDS


class Planner:
    """Ranks one document's sentences once, and plans a summary for each intent."""

    def __init__(self, doc: Document, use_ranker: bool = True, simplify_words: bool = True) -> None:
        ranking = rank_sentences(doc, "ranker" if use_ranker else "lead")
        self.document_text = doc.text
        self.simplify_words = simplify_words
        self.sentences = ranking.sentences
        self.ranks = np.argsort(np.argsort(-ranking.scores, kind="stable"))
        self.section_kinds = np.array([sentence.kind for sentence in self.sentences])
        self.passages = [normalization.normalize_passage(sentence.text) for sentence in self.sentences]
        self.content_words = [tokenize_content_words(passage) for passage in self.passages]
        self.authors = "inventors" if is_patent(doc.text) else "researchers"
        self.abbreviations = normalization.find_abbreviations(doc.text)

    def plan_slots(self, intent: Intent, slot_count: int, spare_count: int = 0) -> list[Slot]:
        """Return `slot_count + spare_count` slots in source order, or fewer if the document is short."""
        if not self.sentences:
            return []
        passages = self._prepare_passages(intent)
        defect_counts = np.array(
            [
                _count_defects(sentence.text, text)
                for sentence, text in zip(self.sentences, passages, strict=True)
            ]
        )
        features = PassageFeatures(
            scores=self._score_passages(passages, defect_counts, intent),
            has_anaphora=_match_each(normalization.ANAPHORA_PATTERN.match, passages),
            is_own_work=_match_each(_OWN_WORK_PATTERN.search, passages),
        )
        keyword_matrix = _build_keyword_matrix(passages, intent.keywords)
        if has_long_keyword_list(intent):
            keyword_matrix[defect_counts > 0] = False

        available_keyword_count = keyword_matrix.any(axis=0).sum()
        required_keyword_count = min(available_keyword_count, MIN_KEYWORD_COVERAGE * len(intent.keywords))
        for keyword_scale in KEYWORD_SCALES:
            selection = self._select_passages(intent, slot_count, features, keyword_scale * keyword_matrix)
            indices = list(islice(selection, slot_count))
            if keyword_matrix[indices].any(axis=0).sum() >= required_keyword_count:
                break
        slot_keywords = _assign_keywords(intent.keywords, keyword_matrix[indices]) + [()] * spare_count
        indices += islice(selection, spare_count)

        slots = [
            Slot(
                passage=self._apply_voice(passages[index], intent),
                span=(self.sentences[index].start, self.sentences[index].end),
                keywords=slot_keywords[priority],
                is_own_work=bool(features.is_own_work[index]),
                follows_previous=index - 1 in indices,
                priority=priority,
            )
            for priority, index in enumerate(indices)
        ]
        return sorted(slots, key=lambda slot: slot.span)

    def _select_passages(
        self, intent: Intent, slot_count: int, features: PassageFeatures, keyword_weights: np.ndarray
    ) -> Iterator[int]:
        """Yield passage indices greedily by marginal gain, continuing past `slot_count`."""
        passage_count = len(self.passages)
        is_selected = np.zeros(passage_count, bool)
        max_similarity = np.zeros(passage_count)  # to any selected passage
        is_uncovered = keyword_weights.any(axis=0)
        for selected_count in range(passage_count):
            gains = self._compute_gains(intent, features, is_selected, max_similarity)
            new_keywords = keyword_weights[:, is_uncovered].sum(axis=1)
            if has_long_keyword_list(intent):
                gains += WEIGHTS.long_list_keyword_bonus * new_keywords**0.5
            elif 0 < slot_count - selected_count <= is_uncovered.sum():
                gains += WEIGHTS.urgent_keyword_bonus * new_keywords
            else:
                gains += WEIGHTS.keyword_bonus * new_keywords
            is_duplicate = (max_similarity > DUPLICATE_SIMILARITY) & (new_keywords == 0)
            gains[is_selected | is_duplicate] = -np.inf
            if np.isinf(gains.max()):
                return
            best_index = int(gains.argmax())
            is_selected[best_index] = True
            is_uncovered &= keyword_weights[best_index] == 0
            best_words = self.content_words[best_index]
            similarities = [_compute_cosine(best_words, words) for words in self.content_words]
            max_similarity = np.maximum(max_similarity, similarities)
            yield best_index

    def _compute_gains(
        self, intent: Intent, features: PassageFeatures, is_selected: np.ndarray, max_similarity: np.ndarray
    ) -> np.ndarray:
        """Return the gain of adding each passage to the selection, keywords aside."""
        selected_count = is_selected.sum()
        follows_selected = np.append(False, is_selected[:-1])
        gains = features.scores - WEIGHTS.redundancy_cost * max_similarity
        gains[features.has_anaphora & ~follows_selected] -= WEIGHTS.missing_antecedent_cost
        gains[follows_selected] += WEIGHTS.adjacency_bonus
        if selected_count:
            is_introduction = self.section_kinds == "introduction"
            target_ratio = LAY_INTRODUCTION_RATIO if intent.kind == "lay summary" else INTRODUCTION_RATIO
            deficit = target_ratio * (selected_count + 0.5) - (is_selected & is_introduction).sum()
            gains[is_introduction] += np.sign(deficit)
        if (is_selected & features.is_own_work).sum() < OWN_WORK_RATIO * (selected_count + 1):
            gains[features.is_own_work] += WEIGHTS.own_work_bonus
        if selected_count == 2:  # The first sentence introduces the subject, but need not be in the top two.
            gains[0] += WEIGHTS.first_sentence_bonus
        return gains

    def _apply_voice(self, passage: str, intent: Intent) -> str:
        passage = remove_reference_numerals(passage, self.document_text)
        passage = normalization.select_longest_sentence(passage)
        if intent.person == "first":
            return passage
        return normalization.convert_to_third_person(passage, self.authors)

    def _prepare_passages(self, intent: Intent) -> list[str]:
        """Adapt the passages to `intent`. A parenthetical is kept if a keyword occurs nowhere else."""
        passages = list(self.passages)
        is_removed = ~_build_keyword_matrix(passages, intent.keywords).any(axis=0)
        source_matrix = _build_keyword_matrix([sentence.text for sentence in self.sentences], intent.keywords)
        for index in np.flatnonzero(source_matrix[:, is_removed].any(axis=1)):
            passage = normalization.normalize_passage(self.sentences[index].text, keep_parentheticals=True)
            if not _CROSS_REFERENCE_PATTERN.search(passage):
                passages[index] = passage
        if not uses_plain_language(intent):
            return passages

        requested_acronyms = {keyword.upper().removesuffix("S") for keyword in intent.keywords}
        long_forms = {
            abbreviation: long_form
            for abbreviation, long_form in self.abbreviations.items()
            if abbreviation.removesuffix("S") not in requested_acronyms
        }
        passages = [normalization.expand_abbreviations(passage, long_forms) for passage in passages]
        if not self.simplify_words:
            return passages
        keyword_stems = {*tokenize_stems(keyword) for keyword in intent.keywords}
        return [replace_complex_words(passage, keyword_stems) for passage in passages]

    def _score_passages(self, passages: list[str], defect_counts: np.ndarray, intent: Intent) -> np.ndarray:
        """Return each passage's importance minus the cost of rewriting it out of context."""
        word_counts = np.array([max(1, count_words(passage)) for passage in passages])
        costs = WEIGHTS.section_depth_cost * np.log1p(self._compute_section_depths())
        costs[self.section_kinds == "methods"] += WEIGHTS.methods_section_cost
        costs += WEIGHTS.defect_cost * defect_counts
        costs[_match_each(_NOTATION_PATTERN.search, passages)] += WEIGHTS.notation_cost
        costs += _compute_length_costs(word_counts, PASSAGE_WORD_RANGE, WEIGHTS.short_passage_cost)
        if uses_plain_language(intent):
            costs += _compute_length_costs(
                word_counts, PLAIN_PASSAGE_WORD_RANGE, WEIGHTS.plain_short_passage_cost
            )
            identifier_counts = np.array([_count_identifiers(passage) for passage in passages])
            syllable_counts = [sum(map(count_syllables, passage.split())) for passage in passages]
            syllables_per_word = np.array(syllable_counts) / word_counts
            identifier_costs = WEIGHTS.identifier_cost * identifier_counts
            costs += identifier_costs + WEIGHTS.syllables_per_word_cost * np.maximum(1.5, syllables_per_word)
        if intent.kind == "lay summary":
            costs[np.isin(self.section_kinds, ("results", "methods"))] += WEIGHTS.lay_technical_section_cost
        return -WEIGHTS.log_rank_cost * np.log(self.ranks + 10) - costs

    def _compute_section_depths(self) -> list[int]:
        """Return each sentence's distance from the ends of its section, where a section states its point."""
        depths = []
        for _, section in groupby(self.section_kinds):
            sentence_count = len(list(section))
            for distance_from_start in range(sentence_count):
                distance_from_end = sentence_count - 1 - distance_from_start
                depths.append(min(distance_from_start, 2 * distance_from_end, 20))
        return depths


def _match_each(match: Callable[[str], object], passages: list[str]) -> np.ndarray:
    return np.array([bool(match(passage)) for passage in passages])


def _compute_cosine(words: set[str], other_words: set[str]) -> float:
    return len(words & other_words) / (len(words) * len(other_words) or 1) ** 0.5


def _compute_length_costs(
    word_counts: np.ndarray, word_range: tuple[int, int], short_cost: float
) -> np.ndarray:
    min_words, max_words = word_range
    excess_words = np.maximum(0, word_counts - max_words)
    missing_words = np.maximum(0, min_words - word_counts)
    return WEIGHTS.long_passage_cost * excess_words + short_cost * missing_words


def _count_identifiers(passage: str) -> int:
    return len(set(_IDENTIFIER_PATTERN.findall(passage)) - normalization.COMMON_ACRONYMS)


def _count_defects(sentence: str, passage: str) -> int:
    """Count one if `passage` is a fragment, and one if it refers to a figure, formula or section."""
    is_complete = sentence.rstrip("\"'”’)]").endswith(".") and normalization.is_single_sentence(passage)
    has_cross_reference = _CROSS_REFERENCE_PATTERN.search(passage) is not None
    return [not is_complete, has_cross_reference].count(True)


def _build_keyword_matrix(passages: list[str], keywords: Sequence[str]) -> np.ndarray:
    """Return whether each passage contains each keyword, as booleans [passage_count, keyword_count]."""
    missing_sets = (set(find_missing_keywords(passage, keywords)) for passage in passages)
    return np.array([[keyword not in missing for keyword in keywords] for missing in missing_sets], bool)


def _assign_keywords(keywords: tuple[str, ...], keyword_matrix: np.ndarray) -> list[tuple[str, ...]]:
    """Assign each keyword, rarest first, to the least loaded slot whose passage contains it."""
    slot_keywords: list[tuple[str, ...]] = [() for _ in keyword_matrix]
    stem_counts: Counter[tuple[int, str]] = Counter()
    for keyword_index in np.argsort(keyword_matrix.sum(axis=0), kind="stable"):
        keyword = keywords[keyword_index]
        stem = " ".join(tokenize_stems(keyword))
        if slot_indices := np.flatnonzero(keyword_matrix[:, keyword_index]).tolist():
            slot_index = min(slot_indices, key=lambda i: (stem_counts[i, stem], len(slot_keywords[i])))
            slot_keywords[slot_index] += (keyword,)
            stem_counts[slot_index, stem] += 1
    return slot_keywords
