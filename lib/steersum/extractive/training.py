"""Training of the ranker on documents with reference summaries."""

import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from tqdm import tqdm

from steersum.documents.document import Document
from steersum.documents.patents import is_patent
from steersum.documents.sections import sections, without_summary
from steersum.extractive.features import LEXICON_SIZE, NgramCounts, build_features, hash_stems
from steersum.extractive.methods import rank_sentences

MAX_EXAMPLES = 1_500_000
_BATCH_SIZE = 1024
_HIDDEN_SIZE = 64
_TARGET_STEPS = 4_000
_MIN_EPOCHS, _MAX_EPOCHS = 8, 30
_STRIP_HEADINGS_PROBABILITY = 1 / 3
_MAX_SAMPLING_WEIGHT = 12


def train_ranker(docs: Sequence[Document], path: str | os.PathLike[str], seed: int = 17) -> None:
    """Train on every reference of `docs`, and write the weights for `summarize(..., weights=path)`."""
    docs = [doc for doc in docs if doc.references]
    lexicon = np.zeros((LEXICON_SIZE, 2), np.int32)
    for doc in docs:
        lexicon += _build_lexicon_entries(doc)
    if not lexicon.any():
        raise ValueError("Training the ranker requires reference summaries, and no document in docs has one.")
    rng = np.random.default_rng(seed)
    sample_size = MAX_EXAMPLES // (2 * len(docs)) + 1
    progress = tqdm(docs, "ranker", unit="document", delay=2, mininterval=1)
    examples = (*_sample_examples(doc, lexicon, sample_size, rng) for doc in progress)
    features, reference_counts = map(np.concatenate, zip(*examples, strict=True))
    layers = _fit_network(features, reference_counts, seed)
    with open(path, "wb") as file:  # Given a file name, NumPy would append ".npz".
        np.savez_compressed(file, allow_pickle=False, lexicon=lexicon, **layers)


def _fit_network(features: np.ndarray, reference_counts: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """Return the layers, with standardisation folded into the first. Standardises `features` in place."""
    example_count = len(features)
    mean = features.mean(axis=0, dtype=float)
    scale = features[:: example_count // 100_000 + 1].std(axis=0) + 0.01
    features -= mean
    features /= scale
    network = MLPClassifier(
        (_HIDDEN_SIZE,),
        alpha=0.01,
        batch_size=min(_BATCH_SIZE, example_count),
        max_iter=int(np.clip(_TARGET_STEPS * _BATCH_SIZE // example_count, _MIN_EPOCHS, _MAX_EPOCHS)),
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(features, np.column_stack([reference_counts > 0, reference_counts > 1]))
    input_weights = network.coefs_[0] / scale[:, None]
    layers = {
        "w0": input_weights,
        "b0": network.intercepts_[0] - mean @ input_weights,
        "w1": network.coefs_[1],
        "b1": network.intercepts_[1],
    }
    return {name: array.astype(np.float32) for name, array in layers.items()}


def _build_lexicon_entries(doc: Document) -> np.ndarray:
    """Return a mask [LEXICON_SIZE, 2] of the stems of `doc`, and of those also in its first reference."""
    tokens = rank_sentences(doc, "lead").tokens
    lexicon_rows = hash_stems(tokens, is_patent(doc.text))
    in_reference = NgramCounts(tokens).count_occurrences(doc.references[0])[: len(lexicon_rows)] > 0
    entries = np.zeros((LEXICON_SIZE, 2), bool)
    entries[lexicon_rows, 0] = True
    entries[lexicon_rows[in_reference], 1] = True
    return entries


def _sample_examples(
    doc: Document, lexicon: np.ndarray, sample_size: int, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the features of sampled n-grams and their counts in a reference, for each variant of `doc`.

    The variants are the document with and without its Summary section, and sometimes without its headings.
    """
    leave_one_out_lexicon = lexicon - _build_lexicon_entries(doc)
    variants = list(dict.fromkeys([without_summary(doc), doc]))
    if rng.random() < _STRIP_HEADINGS_PROBABILITY:
        text = variants[rng.integers(len(variants))].text
        bodies = (text[section.body : section.end].strip() for section in sections(text))
        variants.append(replace(doc, title="", text="\n".join(bodies)))
    for variant in variants:
        ranking = rank_sentences(variant, "lead")
        if not ranking.tokens.stems:
            continue
        ngrams = NgramCounts(ranking.tokens)
        features = build_features(
            ngrams, ranking.sentences, variant.title, is_patent(variant.text), leave_one_out_lexicon
        )
        # A frequent n-gram contributes to the scores of more sentences.
        sampling_weights = np.minimum(ngrams.counts.sum(axis=0), _MAX_SAMPLING_WEIGHT)
        probs = sampling_weights / sampling_weights.sum()
        for reference in doc.references:
            indices = rng.choice(len(features), min(sample_size, len(features)), replace=False, p=probs)
            yield features[indices], ngrams.count_occurrences(reference)[indices]
