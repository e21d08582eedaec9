"""The state of one steered summary across rounds of rewriting and reranking."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from steersum.documents.sentences import join_sentences
from steersum.keywords import find_missing_keywords
from steersum.methods import Summary
from steersum.prompts import Intent
from steersum.steering import reranking
from steersum.steering.candidates import Candidate, CandidateScorer, RewriteOutput
from steersum.steering.planning import Planner, Slot, has_long_keyword_list, uses_plain_language
from steersum.steering.prompts import RewriteRequest
from steersum.steering.weights import WEIGHTS

SteeringComponent = Literal[
    "plan",
    "spare passages",
    "plain words",
    "examples",
    "word biases",
    "keyword pull",
    "checker",
    "fluency",
    "revision",
]

DEFAULT_SENTENCE_COUNT = 5
WORDS_PER_SENTENCE = 18
MAX_SPARE_SLOTS = 12  # Spare slots let reranking drop the passages that have no good plain rewrite.
MIN_ENTAILMENT = 0.8
PERIOD_BIAS_START = 14  # tokens
# Beyond these errors, a revision rewrites slots again.
REVISION_NOVELTY_TOLERANCE = 0.03
REVISION_LENGTH_TOLERANCE = 0.04
SHORT_SOURCE_RATIO = 0.95  # of the requested words


class SummaryBuilder:
    """Requests rewrites for the slots of one summary, and selects among the results."""

    def __init__(
        self,
        intent: Intent,
        planner: Planner,
        scorer: CandidateScorer,
        samples_per_round: int,
        disabled_components: Sequence[SteeringComponent] = (),
    ) -> None:
        self.intent = intent
        self.scorer = scorer
        self.samples_per_round = samples_per_round
        self.disabled_components = disabled_components
        if intent.words:
            self.sentence_count = intent.words // WORDS_PER_SENTENCE + 2
        else:
            self.sentence_count = intent.sentences or DEFAULT_SENTENCE_COUNT
        spare_count = 0
        if uses_plain_language(intent) and "spare passages" not in disabled_components:
            spare_count = min(self.sentence_count, MAX_SPARE_SLOTS)
        self.slots = planner.plan_slots(intent, self.sentence_count, spare_count)
        self.slot_requests: list[list[RewriteRequest]] = [[] for _ in self.slots]
        self.pools: list[list[Candidate]] = []
        self.selection: reranking.Selection = []

    @property
    def selected_candidates(self) -> list[Candidate]:
        return [candidate for candidate in self.selection if candidate]

    def create_requests(self, is_revision: bool) -> list[RewriteRequest]:
        """Request rewrites of every slot, or in a revision of the slots behind an unmet constraint."""
        targets = self._find_slots_to_revise() if is_revision else dict.fromkeys(range(len(self.slots)), ())
        new_requests = []
        for slot_index, missing_keywords in targets.items():
            slot_requests = self.slot_requests[slot_index]
            for _ in range(self.samples_per_round):
                request = self._create_request(self.slots[slot_index], len(slot_requests), missing_keywords)
                slot_requests.append(request)
                new_requests.append(request)
        return new_requests

    def rerank_candidates(
        self,
        outputs: Mapping[RewriteRequest, RewriteOutput | None],
        compute_token_nll: Callable[[str], list[float]],
    ) -> None:
        """Update `selection` from `outputs`. Each pool includes its passage, so no pool is empty.

        A long keyword list degrades the prose, so then `compute_token_nll` also scores fluency.
        """
        scores_fluency = has_long_keyword_list(self.intent) and "fluency" not in self.disabled_components
        self.pools = []
        for slot, requests in zip(self.slots, self.slot_requests, strict=True):
            pool = [self.scorer.score_candidate(slot, self.intent.keywords)]
            for output in map(outputs.get, requests):
                if output and output.entailment >= MIN_ENTAILMENT:
                    pool.append(self.scorer.score_candidate(slot, self.intent.keywords, output))
            if scores_fluency:
                pool = [
                    replace(candidate, token_nlls=compute_token_nll(candidate.text)) for candidate in pool
                ]
            self.pools.append(pool)
        self.selection = reranking.select_candidates(self.pools, self.intent, self.sentence_count)

    def build_summary(self) -> Summary:
        """Return the result. A keyword of a short list that no rewrite contains forces its passage in."""
        intent = self.intent
        if not has_long_keyword_list(intent) and reranking.find_uncovered_keywords(
            self.selected_candidates, intent
        ):
            self.selection = reranking.select_candidates(
                self.pools, intent, self.sentence_count, require_keywords=True
            )
        candidates = self.selected_candidates
        if intent.words:
            is_short = (
                sum(candidate.word_count for candidate in candidates) < SHORT_SOURCE_RATIO * intent.words
            )
        else:
            is_short = len(candidates) < (intent.sentences or 1)
        selected_slots = [
            slot for slot, candidate in zip(self.slots, self.selection, strict=True) if candidate
        ]
        text = join_sentences([candidate.text for candidate in candidates])
        return Summary(
            text,
            ended="short source" if is_short else "complete",
            extra={
                "passages": [list(slot.span) for slot in selected_slots],
                "copied_sentences": sum(candidate.is_copied for candidate in candidates),
                "missing_keywords": find_missing_keywords(text, intent.keywords),
            },
        )

    def _find_slots_to_revise(self) -> dict[int, tuple[str, ...]]:
        """Map the index of each slot to rewrite again to the missing keywords that it should add."""
        selected = {index: candidate for index, candidate in enumerate(self.selection) if candidate}
        if not selected:
            return {}
        targets: dict[int, tuple[str, ...]] = dict.fromkeys(self._find_violating_slots(selected), ())
        for keyword in reranking.find_uncovered_keywords(self.selected_candidates, self.intent):
            eligible_slots = [index for index in selected if keyword in self.slots[index].keywords]
            if not eligible_slots and not has_long_keyword_list(self.intent):
                eligible_slots = list(selected)  # No passage contains the keyword, so any slot may try it.
            if eligible_slots:
                slot_index = min(
                    eligible_slots, key=lambda i: (len(targets.get(i, ())), len(self.slot_requests[i]))
                )
                targets[slot_index] = (*targets.get(slot_index, ()), keyword)
        return targets

    def _find_violating_slots(self, selected: dict[int, Candidate]) -> list[int]:
        """Return the slots behind each violated constraint other than keywords, with repeats."""
        intent = self.intent
        candidates = list(selected.values())
        slot_indices = []

        novelty_deficit = reranking.compute_novelty_deficit(candidates, intent)
        if uses_plain_language(intent) and novelty_deficit > REVISION_NOVELTY_TOLERANCE:
            slot_indices += [index for index, candidate in selected.items() if candidate.is_copied]

        grade_error = reranking.compute_grade_error(candidates, intent)
        if abs(grade_error) > reranking.GRADE_TOLERANCE:
            errors = {index: reranking.compute_grade_error([selected[index]], intent) for index in selected}
            worst_first = sorted(errors, key=errors.__getitem__, reverse=grade_error > 0)
            slot_indices += worst_first[: len(selected) // 2 + 1]

        if abs(reranking.compute_length_error(candidates, intent)) > REVISION_LENGTH_TOLERANCE:
            slot_indices += list(selected)[:4]

        fourgram_counts = Counter([*candidate.fourgrams for candidate in candidates])
        if len(fourgram_counts) < (1 - reranking.REPEATED_4GRAM_TOLERANCE) * fourgram_counts.total():
            for index, candidate in selected.items():
                if any(fourgram_counts[fourgram] > 1 for fourgram in candidate.fourgrams):
                    slot_indices.append(index)

        if reranking.is_missing_first_person(candidates, intent):
            slot_indices += list(selected)[-3:]
        return slot_indices

    def _create_request(
        self, slot: Slot, sample_index: int, missing_keywords: tuple[str, ...]
    ) -> RewriteRequest:
        """The first sample has no word biases. The syllable penalty, the riskiest, starts at the third."""
        intent = self.intent
        plain_language = uses_plain_language(intent)
        uses_word_biases = "word biases" not in self.disabled_components
        grade_error = reranking.compute_grade_error(self.selected_candidates, intent)

        copy_penalty = 0.0
        if uses_word_biases and sample_index >= 1:
            copy_penalty = WEIGHTS.plain_copy_penalty if plain_language else WEIGHTS.expert_copy_penalty
        syllable_penalty = _choose_syllable_penalty(grade_error, plain_language)
        if not uses_word_biases or sample_index < 2:
            syllable_penalty *= 0.0  # The sign of this zero is hashed into the seed.

        return RewriteRequest(
            passage=slot.passage,
            keywords=tuple(dict.fromkeys(slot.keywords + missing_keywords)),
            sample_index=sample_index,
            plain_language=plain_language,
            use_examples="examples" not in self.disabled_components,
            allow_first_person=intent.person == "first",
            prefix="We" if self._should_force_first_person(slot, sample_index) else "",
            list_keywords=bool(missing_keywords),
            guidance=intent.guidance,
            syllable_penalty=syllable_penalty,
            copy_penalty=copy_penalty,
            keyword_bias=self._choose_keyword_bias(slot, missing_keywords),
            period_bias_start=PERIOD_BIAS_START if grade_error > reranking.GRADE_TOLERANCE else 0,
        )

    def _should_force_first_person(self, slot: Slot, sample_index: int) -> bool:
        candidates = self.selected_candidates
        if candidates and reranking.is_missing_first_person(candidates, self.intent):
            return True
        return self.intent.person == "first" and slot.is_own_work and sample_index % 2 == 0

    def _choose_keyword_bias(self, slot: Slot, missing_keywords: tuple[str, ...]) -> float:
        if "keyword pull" in self.disabled_components:
            return 0.0
        if missing_keywords:
            return WEIGHTS.missing_keyword_bias
        return WEIGHTS.keyword_bias if slot.keywords else 0.0


def _choose_syllable_penalty(grade_error: float, plain_language: bool) -> float:
    if grade_error < -reranking.GRADE_TOLERANCE:
        return -WEIGHTS.below_grade_syllable_bonus
    if grade_error > reranking.GRADE_TOLERANCE:
        return WEIGHTS.above_grade_syllable_penalty
    return WEIGHTS.plain_syllable_penalty if plain_language else 0.0
