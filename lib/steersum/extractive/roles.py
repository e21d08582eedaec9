"""Scoring of sentences for the rhetorical roles that a summary needs, by cue phrases and sections."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from steersum.documents.prose import Sentence
from steersum.documents.words import count_words, tokenize_content_words
from steersum.extractive.cohesion import EditedSentences, is_terminated

_TITLE_WEIGHT = 2.0
_GAIN_WEIGHT = 3.0
_ANTECEDENT_PENALTY = 0.6
_LENGTH_PENALTY = 0.01  # For each word above the role's ideal length.
_BREVITY_PENALTY = 0.08  # For each word below it.
_MIN_WORDS = 4
_DRAFTING_STEMS = tokenize_content_words(
    "present invention disclosure embodiment aspect provides relates directed method system technique"
)
_MAX_SEARCHED_LENGTH = 2_000  # Characters of a sentence, since some cues take quadratic time.
_MAX_PENALIZED_POSITION = 6


@dataclass(frozen=True, eq=False)
class Role:
    """A sentence is a candidate if it is near the start of a section in `sections` and matches one of `cues`.

    `sections` maps a section kind to (weight, number of leading sentences that are searched). `cues` and
    `modifiers` map a pattern, searched in a space followed by the lower-case sentence, to a weight. The score
    is the sum of the weights of the section, of the first matching cue and of every matching modifier.
    """

    sections: Mapping[str, tuple[float, int]]
    cues: Mapping[str, float]
    modifiers: Mapping[str, float]
    required_words: tuple[str, ...] = ()  # A fast filter: a candidate contains one of these.
    uncued_sections: tuple[str, ...] = ()  # Section kinds in which a candidate needs no cue.
    position_penalty: float = 0.0  # For each earlier candidate in the same kind of section.
    relevance_weight: float = 1.0  # Of the overlap with the title and the ranker's score.
    ideal_words: range = range(22, 50)
    max_antecedents: int = 0
    allow_dangling: bool = False  # Whether a sentence is taken alone if its antecedents are not available.
    min_novelty: float = 0.3  # Fraction of a candidate's content stems that no selected sentence has.
    min_score: float = 0.0

    def iter_candidates(self, sentences: Sequence[Sentence]) -> Iterator[tuple[int, float]]:
        """Yield (index, score) of each candidate in `sentences`."""
        cues = [(re.compile(pattern), weight) for pattern, weight in self.cues.items()]
        modifiers = [(re.compile(pattern), weight) for pattern, weight in self.modifiers.items()]
        sentence_counts = dict.fromkeys(self.sections, 0)
        candidate_counts = dict.fromkeys(self.sections, 0)
        for index, sentence in enumerate(sentences):
            section_weight, search_limit = self.sections.get(sentence.kind, (0, 0))
            if sentence_counts.get(sentence.kind, 0) >= search_limit:
                continue
            sentence_counts[sentence.kind] += 1
            text = f" {sentence.text[:_MAX_SEARCHED_LENGTH].lower()}"
            cue_weight = 0.0 if sentence.kind in self.uncued_sections else None
            if not self.required_words or any(map(text.__contains__, self.required_words)):
                cue_weight = next((weight for pattern, weight in cues if pattern.search(text)), cue_weight)
            if cue_weight is None:
                continue
            modifier_weight = sum(weight for pattern, weight in modifiers if pattern.search(text))
            position_weight = -self.position_penalty * min(
                candidate_counts[sentence.kind], _MAX_PENALIZED_POSITION
            )
            candidate_counts[sentence.kind] += 1
            yield index, section_weight + cue_weight + modifier_weight + position_weight


# The fallback for a document that has no sentence with a cue of its subject.
OPENING = Role(
    sections=dict.fromkeys(("abstract", "introduction", "other", "field", "background", "summary"), (3, 4))
    | dict.fromkeys(("results", "conclusion", "description", "embodiments"), (2, 2)),
    cues={"": 0},
    modifiers={},
    position_penalty=0.7,
    relevance_weight=0.5,
)


class RoleMatcher:
    """Scores a role's candidates by their cues, their overlap with `title`, and the ranker's `gains`."""

    def __init__(self, edited: EditedSentences, title: str, gains: np.ndarray) -> None:
        self._edited = edited
        self._title_stems = tokenize_content_words(title)
        self._relative_gains = gains / gains.max()
        self._role_scores: dict[Role, dict[int, float]] = {}

    def find_passage(self, role: Role, excluded: Collection[int] = ()) -> list[int]:
        """Return the indices of the best self-contained passage for `role`, or [] if there is none."""
        if role not in self._role_scores:
            self._role_scores[role] = {
                index: cue_score + role.relevance_weight * self._compute_relevance(index)
                for index, cue_score in role.iter_candidates(self._edited.sentences)
            }
        scores = self._role_scores[role]
        known_stems = {*tokenize_content_words(self._edited.get_text(index)) for index in excluded}
        best_passage: list[int] = []
        best_score = role.min_score
        for index in sorted(scores, key=scores.__getitem__, reverse=True):
            if scores[index] <= best_score:  # The penalties below only lower a score.
                break
            passage = self._edited.get_passage(index)
            is_usable = len(passage) <= 1 + role.max_antecedents and self._edited.is_self_contained(index)
            if not is_usable and role.allow_dangling and not self._edited.has_defect(index):
                passage, is_usable = range(index, index + 1), True
            if not is_usable or any(member in excluded for member in passage):
                continue
            text = self._edited.get_text(index)
            stems = tokenize_content_words(text) - _DRAFTING_STEMS
            if len(stems - known_stems) < role.min_novelty * len(stems):
                continue
            word_count = count_words(text)
            score = scores[index] - _LENGTH_PENALTY * max(0, word_count - role.ideal_words.stop)
            score -= _BREVITY_PENALTY * max(0, role.ideal_words.start - word_count)
            score -= _ANTECEDENT_PENALTY * (len(passage) - 1)
            is_complete = word_count >= _MIN_WORDS and is_terminated(text)
            if score > best_score and is_complete:
                best_passage, best_score = list(passage), score
        return best_passage

    def compute_title_recall(self, index: int) -> float:
        """Return the fraction of the title's content stems that sentence `index` has."""
        shared_stems = self._title_stems & tokenize_content_words(self._edited.sentences[index].text)
        return len(shared_stems) / max(len(self._title_stems), 1)

    def _compute_relevance(self, index: int) -> float:
        return _TITLE_WEIGHT * self.compute_title_recall(index) + _GAIN_WEIGHT * self._relative_gains[index]
