"""The input of the ranker: a document's n-grams, and a feature vector for each."""

import zlib
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from steersum.documents.prose import Sentence
from steersum.documents.sections import PAPER_KINDS, PATENT_KINDS
from steersum.documents.words import tokenize_stems
from steersum.extractive import scorers
from steersum.extractive.terms import TokenizedSentences, build_count_matrix

LEXICON_SIZE = 1 << 16
_SECTION_KINDS = (*PATENT_KINDS, *PAPER_KINDS)
# Each group gives one feature: how often the n-gram shares a sentence with a stem of the group.
_CUE_GROUPS = [
    frozenset(tokenize_stems(words))
    for words in (
        "invention disclosure disclosed",
        "provides relates directed described presented",
        "comprises includes wherein configured",
        "embodiment aspect implementation",
        "method system apparatus device composition process",
        "fig figs figure table shown illustrated supplement",
        "may can could might preferably optionally",
        "example instance such alternatively",
        "we our here",
        "paper study work article report case",
        "show find found demonstrate suggest indicate reveal conclude conclusion",
        "aim propose investigate purpose objective present",
        "however conventional known prior previous need problem",
        "al xcite ref",
        "was were",
        "also further other another these this",
    )
]
_CUE_STEMS = frozenset().union(*_CUE_GROUPS)
_STEM_CONTEXT_COUNT = 4  # Leading context features of a stem that are copied to the n-grams that contain it.


class NgramCounts:
    """A document's n-grams: its stems, followed by its bigrams.

    `counts` is [sentence_count, ngram_count]. `first_stem_ids` and `last_stem_ids` are equal for a unigram.
    """

    def __init__(self, tokens: TokenizedSentences) -> None:
        stem_count = len(tokens.stems)
        in_same_sentence = tokens.sentence_indices[1:] == tokens.sentence_indices[:-1]
        token_pair_codes = tokens.token_ids[:-1] * stem_count + tokens.token_ids[1:]
        bigram_codes, bigram_ids = np.unique(token_pair_codes[in_same_sentence], return_inverse=True)
        first_stem_ids, last_stem_ids = np.divmod(bigram_codes, max(stem_count, 1))
        self.tokens = tokens
        self.first_stem_ids = np.concatenate([np.arange(stem_count), first_stem_ids])
        self.last_stem_ids = np.concatenate([np.arange(stem_count), last_stem_ids])
        ngram_count = len(self.first_stem_ids)
        self.is_bigram = np.arange(ngram_count) >= stem_count
        rows = np.concatenate([tokens.sentence_indices, tokens.sentence_indices[1:][in_same_sentence]])
        columns = np.concatenate([tokens.token_ids, stem_count + bigram_ids])
        self.counts = build_count_matrix(rows, columns, (tokens.sentence_count, ngram_count))
        self.sentence_lengths = np.bincount(tokens.sentence_indices, minlength=tokens.sentence_count)

    def count_occurrences(self, text: str) -> np.ndarray:
        """Return the number of occurrences [ngram_count] of each n-gram in `text`."""
        stem_count = len(self.tokens.stems)
        stem_ids = {stem: index for index, stem in enumerate(self.tokens.stems)}
        token_ids = [stem_ids.get(token, -1) for token in tokenize_stems(text)]
        text_bigram_codes = [
            (first + 1) * stem_count + last for first, last in pairwise(token_ids) if min(first, last) >= 0
        ]
        text_codes = np.sort([*token_ids, *text_bigram_codes])
        bigram_codes = (self.first_stem_ids + 1) * stem_count + self.last_stem_ids
        codes = np.where(self.is_bigram, bigram_codes, self.first_stem_ids)
        return np.searchsorted(text_codes, codes, "right") - np.searchsorted(text_codes, codes, "left")


def hash_stems(tokens: TokenizedSentences, is_patent: bool) -> np.ndarray:
    """Return each stem's row in the lexicon. Patents and papers use different hash seeds."""
    return np.array([zlib.crc32(stem.encode(), int(is_patent)) % LEXICON_SIZE for stem in tokens.stems], int)


def build_features(
    ngrams: NgramCounts, sentences: Sequence[Sentence], title: str, is_patent: bool, lexicon: np.ndarray
) -> np.ndarray:
    """Return the features [ngram_count, feature_count].

    `lexicon` is [LEXICON_SIZE, 2]: the numbers of training texts and of training summaries with each stem.
    """
    tokens = ngrams.tokens
    stem_count = len(tokens.stems)
    in_section = np.array([sentence.kind for sentence in sentences])[:, None] == np.array(_SECTION_KINDS)
    is_cue = np.zeros((len(_CUE_GROUPS), stem_count), bool)
    for stem_id, stem in enumerate(tokens.stems):
        if stem in _CUE_STEMS:
            is_cue[:, stem_id] = [stem in group for group in _CUE_GROUPS]
    has_cue = ngrams.counts[:, :stem_count] @ is_cue.T > 0
    sentence_features = np.column_stack([*_compute_sentence_weights(ngrams, in_section), in_section, has_cue])
    context_features = np.log1p(ngrams.counts.T @ sentence_features)
    in_title = ngrams.count_occurrences(title) > 0

    text_counts, summary_counts = lexicon[hash_stems(tokens, is_patent)].T
    stem_features = np.column_stack(
        [
            np.log1p(text_counts),
            np.log((summary_counts + 0.3) / (text_counts + 3)),  # smoothed log P(in summary | in text)
            tokens.is_content,
            [stem[0].isascii() and stem[0].isdigit() for stem in tokens.stems],
            in_title[:stem_count],
            context_features[:stem_count, :_STEM_CONTEXT_COUNT],
        ]
    ).astype(np.float32)
    document_features = [
        is_patent,
        sentences[0].text.islower() and sentences[-1].text.islower(),
        bool(title),
        np.log(tokens.sentence_count),
        in_section.any(),
        in_section[:, _SECTION_KINDS.index("summary")].any(),
    ]
    feature_columns = [
        context_features,
        np.log(np.bincount(ngrams.counts.indices))[:, None],  # log sentence frequency
        ngrams.is_bigram[:, None],
        in_title[:, None],
        stem_features[ngrams.first_stem_ids],
        stem_features[ngrams.last_stem_ids],
        np.broadcast_to(document_features, (len(context_features), len(document_features))),
    ]
    return np.hstack(feature_columns, dtype=np.float32)


def _compute_sentence_weights(ngrams: NgramCounts, in_section: np.ndarray) -> list[np.ndarray]:
    """Return weightings [sentence_count] by centrality, position in the text and the section, and length."""
    sentence_count = ngrams.tokens.sentence_count
    positions = np.arange(sentence_count)
    section_changes = (in_section[1:] != in_section[:-1]).any(axis=1)
    starts_section = np.concatenate([[True], section_changes])
    ends_section = np.concatenate([section_changes, [True]])
    section_starts = np.maximum.accumulate(np.where(starts_section, positions, 0))
    section_ends = np.minimum.accumulate(np.where(ends_section, positions, sentence_count)[::-1])[::-1]
    centrality = scorers.score_strided(scorers.score_textrank, ngrams.tokens.counts)
    return [
        np.ones(sentence_count),
        centrality**2,
        np.exp(-positions / 4),
        np.exp(-positions / 30),
        np.exp((positions - sentence_count) / 12),
        np.exp((section_starts - positions) / 4),
        np.exp((positions - section_ends) / 4),
        positions < sentence_count / 3,
        ngrams.sentence_lengths / 40,
    ]
