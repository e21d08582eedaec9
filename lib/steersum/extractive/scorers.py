"""Unsupervised scorers. Each maps term counts [sentence_count, stem_count] to scores [sentence_count]."""

import math
from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array
lazy from scipy.linalg import eigh

MAX_GRAPH_SENTENCES = 2_000
MAX_LSA_SENTENCES = 1_000  # LSA takes cubic time, the graph scorers quadratic.
LSA_TOPIC_COUNT = 10
_PAGERANK_MAX_ITERATIONS = 200
_PAGERANK_TOLERANCE = 1e-6


def score_strided(scorer: Callable[[csr_array], np.ndarray], counts: csr_array) -> np.ndarray:
    """Apply `scorer` to interleaved subsets of a long document, so that time and memory stay linear."""
    sentence_count = counts.shape[0]
    max_sentences = MAX_LSA_SENTENCES if scorer is score_lsa else MAX_GRAPH_SENTENCES
    if sentence_count <= max_sentences:
        return scorer(counts)
    stride = math.ceil(sentence_count / max_sentences)
    scores = np.zeros(sentence_count)
    for offset in range(stride):
        scores[offset::stride] = scorer(counts[offset::stride])
    return scores


def score_textrank(counts: csr_array) -> np.ndarray:
    """Mihalcea and Tarau (2004): PageRank over shared terms divided by the sum of the log lengths."""
    log_lengths = np.log(np.maximum(counts.sum(axis=1), 2))
    return compute_pagerank(count_shared_terms(counts) / np.add.outer(log_lengths, log_lengths))


def score_lexrank(counts: csr_array, threshold: float = 0.1) -> np.ndarray:
    """Erkan and Radev (2004): PageRank over the pairs whose tf-idf cosine exceeds `threshold`."""
    cosines = compute_gram_matrix(normalize_rows(compute_tfidf(counts)))
    return compute_pagerank((cosines > threshold).astype(float))


def score_pacsum(counts: csr_array, beta: float = 0.0, backward_weight: float = 0.0) -> np.ndarray:
    """Zheng and Lapata (2019): forward edges, plus `backward_weight` times the backward edges."""
    similarity = compute_gram_matrix(compute_tfidf(counts))
    threshold = similarity.min() + beta * np.ptp(similarity)
    edges = np.triu(np.maximum(similarity - threshold, 0), 1)
    return edges.sum(axis=1) + backward_weight * edges.sum(axis=0)


def score_lsa(counts: csr_array) -> np.ndarray:
    """Gong and Liu (2001): the best sentence of each leading topic in turn, then each topic's second best."""
    topics = compute_topics(counts)
    sentence_count, topic_count = topics.shape
    order = np.argsort(-np.abs(topics).round(9), axis=0, kind="stable")
    ranks_in_topic = np.argsort(order, axis=0)
    selection_steps = ranks_in_topic * topic_count + np.arange(topic_count)
    return 1 / (1 + selection_steps.min(axis=1, initial=sentence_count * LSA_TOPIC_COUNT))


def compute_topics(counts: csr_array) -> np.ndarray:
    """Return the leading singular vectors [sentence_count, topic_count] of the binary term matrix."""
    sentence_count = counts.shape[0]
    leading_range = (max(0, sentence_count - LSA_TOPIC_COUNT), sentence_count - 1)
    gram_matrix = count_shared_terms(counts)
    eigenvalues, eigenvectors = eigh(gram_matrix, subset_by_index=leading_range, check_finite=False)
    return eigenvectors[:, eigenvalues > 1e-9][:, ::-1]


def compute_pagerank(adjacency: np.ndarray, damping: float = 0.85) -> np.ndarray:
    """Return the PageRank of a symmetric graph, scaled to a mean of 1. Zeroes the diagonal of `adjacency`."""
    np.fill_diagonal(adjacency, 0)
    degrees = adjacency.sum(axis=1)
    edge_scales = damping / np.where(degrees == 0, np.inf, degrees)
    scores = np.ones(len(adjacency))
    for _ in range(_PAGERANK_MAX_ITERATIONS):
        previous_scores = scores
        scores = adjacency @ (scores * edge_scales)
        scores += 1 - scores.mean()  # Teleportation, and the mass of the isolated nodes.
        if np.abs(scores - previous_scores).max() < _PAGERANK_TOLERANCE:
            break
    return scores


def replace_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    """Return a matrix with the sparsity pattern of `matrix` and the nonzero entries `values`."""
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def count_shared_terms(counts: csr_array) -> np.ndarray:
    return compute_gram_matrix(replace_values(counts, np.ones(counts.nnz)))


def compute_tfidf(counts: csr_array) -> csr_array:
    sentence_frequencies = np.bincount(counts.indices)[counts.indices]
    return replace_values(counts, counts.data * np.log((1 + counts.shape[0]) / sentence_frequencies))


def normalize_rows(matrix: csr_array) -> csr_array:
    norms = np.sqrt(replace_values(matrix, matrix.data**2).sum(axis=1))
    return replace_values(matrix, matrix.data / np.repeat(norms, np.diff(matrix.indptr)))


def compute_gram_matrix(matrix: csr_array) -> np.ndarray:
    """Return the dot product of every pair of rows, as a dense matrix."""
    return (matrix @ matrix.T).toarray()
