"""Selection of scored sentences under an Intent's length and keywords, shared by the extractive methods."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from steersum.documents.prose import Sentence
from steersum.documents.words import count_words
from steersum.extractive.cohesion import EditedSentences
from steersum.extractive.terms import TokenizedSentences
from steersum.keywords import find_missing_keywords
from steersum.prompts import Intent

DEFAULT_SENTENCE_COUNT = 5
MIN_DEFAULT_SENTENCE_COUNT = 3
WORD_TOLERANCE = 0.1  # Relative error within which a length in words is met.
NEAR_DUPLICATE_COSINE = 0.55  # Between two sentences' sets of content stems.
MIN_NEW_STEM_FRACTION = 0.2  # Of a sentence that is added to a self-contained summary.
MIN_NEW_STEM_FRACTION_PER_SENTENCE = 0.33  # The same, under a budget in sentences.


@dataclass(frozen=True)
class Ranking:
    """A document's distinct prose sentences in document order, and their scores: higher is better.

    A ranking for a self-contained summary also has the `edited` sentences, the indices of those that
    fill a `required` role, and the indices of the `leading` ones, which open the summary in that order.
    `fillers` read poorly, and are selected only for a length that the intent states.
    """

    sentences: list[Sentence]
    scores: np.ndarray
    tokens: TokenizedSentences
    edited: EditedSentences | None = None
    required: Sequence[int] = ()
    leading: Sequence[int] = ()
    fillers: Collection[int] = ()


def select_sentences(
    ranking: Ranking, intent: Intent, render_sentence: Callable[[int], str], allow_skips: bool = True
) -> list[int]:
    """Return the indices of the summary's sentences in output order. `render_sentence(index)` is the text.

    Each pass takes sentences that add a keyword, and then sentences by descending score. The strict pass
    skips near duplicates and sentences that exceed the remaining length; later passes skip only those that
    increase the length error. With `allow_skips=False`, the first such sentence ends the pass. Sentences that
    are not self-contained are taken only for a keyword, or to reach a length that `intent` states.
    """
    selector = _GreedySelector(ranking, intent, render_sentence, allow_skips)
    if allow_skips or intent.keywords:
        selector.run_pass(is_strict=True, allow_defects=False)
    selector.run_pass(is_strict=False, allow_defects=False)
    if ranking.edited and (intent.words or intent.sentences or not selector.selected):
        selector.run_pass(is_strict=False, allow_defects=True)
    indices = sorted(selector.selected) or sorted(selector.order, key=selector.measure_length)[:1]
    return sorted(indices, key=lambda index: _get_output_group(ranking, index))


def _get_output_group(ranking: Ranking, index: int) -> int:
    """Return the position in `ranking.leading` of sentence `index` or its antecedent, if any is there."""
    passage = ranking.edited.get_passage(index) if ranking.edited else ()
    positions = (position for position, member in enumerate(ranking.leading) if member in passage)
    return next(positions, len(ranking.leading))


def is_short_source(ranking: Ranking, intent: Intent, selected: list[int], summary: str) -> bool:
    """Return whether `summary` has every sentence of the document and is shorter than `intent` requests."""
    if len(selected) < len(ranking.sentences):
        return False
    if intent.words:
        return count_words(summary) < (1 - WORD_TOLERANCE) * intent.words
    return len(selected) < (intent.sentences or 1)


class _GreedySelector:
    """The state of one selection. Lengths are in words if `intent.words` is set, or else in sentences."""

    def __init__(
        self, ranking: Ranking, intent: Intent, render_sentence: Callable[[int], str], allow_skips: bool
    ) -> None:
        self.order: list[int] = np.argsort(-ranking.scores, kind="stable").tolist()
        self.selected: dict[int, set[int]] = {}  # sentence index -> ids of its content stems
        self._ranking = ranking
        self._intent = intent
        self._render_sentence = render_sentence
        self._allow_skips = allow_skips
        self._remaining_length = intent.words or intent.sentences or DEFAULT_SENTENCE_COUNT
        self._tolerance = WORD_TOLERANCE * intent.words if intent.words else 0

    def measure_length(self, index: int) -> int:
        return count_words(self._render_sentence(index)) if self._intent.words else 1

    def run_pass(self, is_strict: bool, allow_defects: bool) -> None:
        if self._remaining_length <= self._tolerance:
            return
        edited = self._ranking.edited
        for index, adds_keyword in self._iter_candidates():
            if self._remaining_length <= self._tolerance:
                return
            if edited and not (allow_defects or adds_keyword or edited.is_self_contained(index)):
                continue
            if not adds_keyword and self._is_excluded_filler(index, is_strict):
                continue
            passage = edited.get_passage(index) if edited else [index]
            new_indices = [member for member in passage if member not in self.selected]
            excess_length = sum(map(self.measure_length, new_indices)) - self._remaining_length
            may_overshoot = not is_strict and self._intent.words is not None
            if excess_length > (self._remaining_length if may_overshoot else self._tolerance):
                if self._allow_skips:
                    continue
                if self.selected:
                    return
            is_required = adds_keyword or index in self._ranking.required
            if is_strict and not is_required and self._is_near_duplicate(index):
                continue
            self.selected |= {member: self._get_stem_ids(member) for member in new_indices}
            self._remaining_length = -excess_length

    def _is_excluded_filler(self, index: int, is_strict: bool) -> bool:
        """Return whether a summary of the default length is better without sentence `index`."""
        is_too_short = not is_strict and len(self.selected) < MIN_DEFAULT_SENTENCE_COUNT
        if self._intent.words or self._intent.sentences or is_too_short:
            return False
        fillers = self._ranking.fillers
        return bool(fillers) and (index in fillers or self._is_near_duplicate(index))

    def _get_stem_ids(self, index: int) -> set[int]:
        counts = self._ranking.tokens.counts
        return set(counts.indices[counts.indptr[index] : counts.indptr[index + 1]].tolist())

    def _is_near_duplicate(self, index: int) -> bool:
        stem_ids = self._get_stem_ids(index)
        if self._ranking.edited:
            new_ids = stem_ids.difference(*self.selected.values())
            min_fraction = MIN_NEW_STEM_FRACTION if self._intent.words else MIN_NEW_STEM_FRACTION_PER_SENTENCE
            if len(new_ids) < min_fraction * len(stem_ids):
                return True
        return any(
            len(stem_ids & other_ids) > NEAR_DUPLICATE_COSINE * (len(stem_ids) * len(other_ids)) ** 0.5
            for other_ids in self.selected.values()
        )

    def _iter_candidates(self) -> Iterator[tuple[int, bool]]:
        """Yield (index, adds_keyword) of the sentences that are unselected at the time of the yield."""
        if self._intent.keywords:
            yield from ((index, True) for index in self._iter_keyword_sentences())
        yield from ((index, False) for index in self.order if index not in self.selected)

    def _iter_keyword_sentences(self) -> Iterator[int]:
        """Yield sentences by their number of uncovered keywords, the self-contained ones first."""
        edited = self._ranking.edited
        candidates = list(self._sentence_keywords)
        if edited:
            yield from self._iter_by_coverage(
                [index for index in candidates if edited.is_self_contained(index)]
            )
        yield from self._iter_by_coverage(candidates)

    def _iter_by_coverage(self, candidates: list[int]) -> Iterator[int]:
        """Yield the `candidates` that add a keyword, sorting them again whenever one is selected."""
        while candidates:
            covered = {*self._sentence_keywords.get(index, ()) for index in self.selected}
            gains = {index: len(self._sentence_keywords[index] - covered) for index in candidates}
            for index in sorted(candidates, key=gains.__getitem__, reverse=True):
                if gains.pop(index) == 0:
                    return
                yield index
                if index in self.selected:
                    break
            candidates = list(gains)

    @cached_property
    def _sentence_keywords(self) -> dict[int, set[str]]:
        """The keywords of each sentence that has any, by descending score."""
        edited, keywords = self._ranking.edited, set(self._intent.keywords)
        sentence_keywords = {}
        for index in self.order:
            text = edited.get_text(index) if edited else self._ranking.sentences[index].text
            if found_keywords := keywords.difference(find_missing_keywords(text, keywords)):
                sentence_keywords[index] = found_keywords
        return sentence_keywords
