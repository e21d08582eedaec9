import math
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
import scipy.linalg
from sklearn.metrics.pairwise import cosine_similarity

import steersum as ss
from steersum.documents.words import tokenize_stems
from steersum.extractive import scorers
from steersum.extractive.terms import TokenizedSentences


@pytest.fixture(scope="module")
def counts():
    text = ss.load("sample:patents")[0].text
    return TokenizedSentences([*ss.split_sentences(text), "Zebras yawn."]).counts


def compute_expected_pagerank(n, edges):
    graph = nx.empty_graph(n)
    graph.add_weighted_edges_from(edges)
    return n * np.array(list(nx.pagerank(graph, tol=1e-12, max_iter=1000).values()))


def compute_dense_tfidf(counts):
    dense = counts.toarray()
    return dense * np.log((1 + len(dense)) / np.maximum((dense > 0).sum(axis=0), 1))


def test_tokenized_sentences_match_tokenize_stems():
    sentences = ["The pumps—and “valves”—ran 2.5 h.", "", "Насос \x01 stops."]
    terms = TokenizedSentences(sentences)
    assert [
        [terms.stems[i] for i in terms.token_ids[terms.sentence_indices == row]] for row in range(3)
    ] == list(map(tokenize_stems, sentences))


def test_textrank_matches_networkx(counts):
    rows = counts.toarray()
    logs = [math.log(max(row.sum(), 2)) for row in rows]
    pairs = combinations(range(len(rows)), 2)
    edges = [(i, j, np.count_nonzero(rows[i] * rows[j]) / (logs[i] + logs[j])) for i, j in pairs]
    assert scorers.score_textrank(counts) == pytest.approx(
        compute_expected_pagerank(len(rows), [e for e in edges if e[2]]), abs=1e-4
    )


def test_lexrank_matches_networkx(counts):
    cosines = cosine_similarity(compute_dense_tfidf(counts))
    edges = [(i, j, 1) for i, j in combinations(range(len(cosines)), 2) if cosines[i, j] > 0.1]
    assert scorers.score_lexrank(counts) == pytest.approx(
        compute_expected_pagerank(len(cosines), edges), abs=1e-4
    )


def test_lsa_matches_scipy_svd(counts):
    topics = scipy.linalg.svd(np.sign(counts.toarray().T))[2]
    best = list(dict.fromkeys(np.abs(topics[:5]).argmax(axis=1)))
    assert np.argsort(-scorers.score_lsa(counts))[: len(best)].tolist() == best


def test_pacsum_weighs_edges_by_direction(counts):
    dots = compute_dense_tfidf(counts) @ compute_dense_tfidf(counts).T
    edges = np.maximum(dots - (dots.min() + 0.1 * (dots.max() - dots.min())), 0)
    expected = [row[i + 1 :].sum() - 0.5 * row[:i].sum() for i, row in enumerate(edges)]
    assert scorers.score_pacsum(counts, beta=0.1, backward_weight=-0.5) == pytest.approx(expected)


def test_score_strided_splits_long_document(counts, monkeypatch):
    monkeypatch.setattr(scorers, "MAX_GRAPH_SENTENCES", counts.shape[0] - 1)
    assert scorers.score_strided(scorers.score_textrank, counts)[1::2] == pytest.approx(
        scorers.score_textrank(counts[1::2])
    )
