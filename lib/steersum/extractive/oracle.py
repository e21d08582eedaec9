"""The upper bound of extraction: a greedy search for the best ROUGE against a reference."""

import numpy as np

from steersum.documents.words import tokenize_stems
from steersum.extractive.features import NgramCounts
from steersum.extractive.ranker import MAX_GREEDY_STEPS
from steersum.extractive.terms import TokenizedSentences


def score_oracle(tokens: TokenizedSentences, reference: str) -> np.ndarray:
    """Return scores that order the sentences as a greedy search for ROUGE-1 plus ROUGE-2 F1 selects them."""
    ngrams = NgramCounts(tokens)
    reference_counts = ngrams.count_occurrences(reference)
    in_reference = reference_counts > 0
    sentence_counts = ngrams.counts[:, in_reference].toarray()
    reference_length = len(tokenize_stems(reference))
    scores = np.zeros(tokens.sentence_count)
    for step in range(min(MAX_GREEDY_STEPS, tokens.sentence_count)):
        is_selected = scores > 0
        summary_counts = sentence_counts + sentence_counts[is_selected].sum(axis=0)
        summary_lengths = ngrams.sentence_lengths + ngrams.sentence_lengths[is_selected].sum()
        match_counts = np.minimum(summary_counts, reference_counts[in_reference]).sum(axis=1)
        f1_scores = match_counts / (1 + reference_length + summary_lengths)
        scores[np.where(is_selected, -1, f1_scores).argmax()] = 1 / (1 + step)
    return scores
