"""The learned scorer: a two-layer perceptron, run in NumPy from a file of plain arrays.

The network predicts which of a document's unigrams and bigrams its summary contains. A sentence's score is
its expected number of matches per word, excluding the matches of the sentences that rank above it.
"""

import hashlib
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from steersum.documents.document import Document
from steersum.documents.patents import is_patent
from steersum.documents.prose import Sentence
from steersum.extractive.features import NgramCounts, build_features
from steersum.extractive.scorers import replace_values
from steersum.extractive.terms import TokenizedSentences

type Weights = Mapping[str, np.ndarray]

DEFAULT_WEIGHTS_PATH = Path(__file__).with_name("ranker.npz")
MAX_GREEDY_STEPS = 40  # The remaining sentences are scored against the first 40 only.
LENGTH_OFFSET = 8  # Added to each sentence's length, so that a fragment does not outrank a full statement.
DEPENDENCY_PENALTY = 1.15  # Cost factor of a sentence that refers to a figure or to the previous sentence.
_MAX_REPEAT_PROBABILITY = 0.95
_REQUIRED_SCORE = 100.0  # Above any gain, which is at most two matches per word times a factor.
_CONNECTIVE_PATTERN = re.compile(
    r"(?:however|thus|then|therefore|consequently|furthermore|moreover|as such)\b"
    r"|in (?:that|contrast|addition)\b|fig"
)
_POINTER_PATTERN = re.compile(
    r" (?:(?:fig\w*|tables?|sec|section|step) ?\.? [s\[]?\d"
    r"|(?:(?<=shown )|(?<=described ))(?:below|above))"
)


def load_weights(path: Path | None = None) -> Weights:
    """Return the arrays of the weights file `path`, by default the shipped one."""
    path = path or DEFAULT_WEIGHTS_PATH
    return _load_weights_cached(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _load_weights_cached(path: Path, _modification_time: int) -> Weights:
    try:
        with np.load(path) as arrays:
            return {name: arrays[name] for name in ("lexicon", "w0", "b0", "w1", "b1")}
    except ValueError, KeyError, TypeError, EOFError, BadZipFile:
        raise ValueError(
            f"weights={str(path)!r} is not a ranker weights file. The notebook 06_extractive writes one."
        ) from None


def compute_weights_hash(path: Path | None = None) -> str:
    """Return the SHA-256 of the weights file `path`, for cache keys. Raise ValueError if it is invalid."""
    load_weights(path)
    return hashlib.sha256((path or DEFAULT_WEIGHTS_PATH).read_bytes()).hexdigest()


class MatchModel:
    """The expected n-gram matches between each sentence of one document and the document's summary."""

    def __init__(
        self, doc: Document, sentences: Sequence[Sentence], tokens: TokenizedSentences, weights: Weights
    ) -> None:
        ngrams = NgramCounts(tokens)
        features = build_features(ngrams, sentences, doc.title, is_patent(doc.text), weights["lexicon"])
        once_probs, twice_probs = predict_proba(features, weights).T
        # The k-th occurrence of an n-gram matches with probability once_probs * repeat_probs ** (k - 1).
        repeat_probs = np.minimum(twice_probs / once_probs, _MAX_REPEAT_PROBABILITY)
        counts = ngrams.counts
        self._decays = repeat_probs[counts.indices] ** counts.data
        geometric_sums = (1 - self._decays) / (1 - repeat_probs[counts.indices])
        self._expected_matches = replace_values(counts, once_probs[counts.indices] * geometric_sums)
        self._costs = ngrams.sentence_lengths + LENGTH_OFFSET

    def compute_initial_gains(self) -> np.ndarray:
        """Return each sentence's expected matches per word in an empty summary."""
        return self._expected_matches.sum(axis=1) / self._costs

    def score_greedily(self, factors: np.ndarray, required: Sequence[int] = ()) -> np.ndarray:
        """Return each sentence's gain times its entry in `factors`, at the step that selects it greedily.

        The sentences `required` are selected first, and get the highest scores in their order.
        """
        matches = self._expected_matches
        sentence_count, ngram_count = matches.shape
        costs = self._costs / factors
        ngram_discounts = np.ones(ngram_count)
        scores = np.zeros(sentence_count)
        for step in range(min(MAX_GREEDY_STEPS, sentence_count)):
            gains = np.where(scores > 0, 0, matches @ ngram_discounts / costs)
            if step < len(required):
                index = required[step]
                scores[index] = _REQUIRED_SCORE - step
            else:
                index = int(gains.argmax())
                scores[index] += gains[index]
            entries = slice(matches.indptr[index], matches.indptr[index + 1])
            ngram_discounts[matches.indices[entries]] *= self._decays[entries]
        return np.where(scores > 0, scores, matches @ ngram_discounts / costs)


def score_ranker(model: MatchModel, sentences: Sequence[Sentence]) -> np.ndarray:
    """Return the scores of the verbatim `sentences`."""
    is_dependent = np.array([_is_dependent(sentence.text.lower()) for sentence in sentences])
    return model.score_greedily(np.where(is_dependent, 1 / DEPENDENCY_PENALTY, 1))


def predict_proba(features: np.ndarray, weights: Weights) -> np.ndarray:
    """Return the probabilities [ngram_count, 2] that the summary has each n-gram at least once and twice."""
    hidden_states = np.maximum(features @ weights["w0"] + weights["b0"], 0)
    logits = hidden_states @ weights["w1"] + weights["b1"]
    return 1 / (1 + np.exp(-logits.astype(float).clip(-30, 30)))


def _is_dependent(lowercase_text: str) -> bool:
    return bool(_CONNECTIVE_PATTERN.match(lowercase_text) or _POINTER_PATTERN.search(lowercase_text))
