"""Metrics of n-gram overlap between a summary and its references, its source or itself."""

from functools import cache

lazy from sacrebleu.metrics import BLEU, CHRF

from steersum.metrics.pair import Pair


def get_rouge_score(variant: str, pair: Pair) -> float | None:
    return pair.rouge.get(variant)


def compute_bleu(pair: Pair) -> float | None:
    """Return the score of `sacrebleu.sentence_bleu` against all of the references."""
    if not pair.source.reference_texts:
        return None
    return _get_bleu_scorer(pair.source.latin).sentence_score(pair.summary, pair.source.reference_texts).score


def compute_chrf(pair: Pair) -> float | None:
    """Return the score of `sacrebleu.sentence_chrf` against the best reference."""
    if not pair.source.reference_texts:
        return None
    return CHRF().sentence_score(pair.summary, pair.source.reference_texts).score


@cache
def _get_bleu_scorer(latin: bool) -> BLEU:
    # The tokenizer "zh" also splits Chinese into characters.
    return BLEU(effective_order=True, tokenize="13a" if latin else "zh")


def compute_novel_bigrams(pair: Pair) -> float | None:
    """Return the percentage of stemmed bigrams that are not in the source, counting repeats."""
    if not pair.shared_bigrams or not pair.source.words:
        return None
    return 100 * pair.shared_bigrams.count(False) / len(pair.shared_bigrams)


def compute_repeated_4grams(pair: Pair) -> float | None:
    """Return the percentage of 4-grams that occurred earlier in the summary."""
    ngrams = list(zip(*(pair.words[offset:] for offset in range(4)), strict=False))
    if not ngrams:
        return None
    return 100 * (len(ngrams) - len(set(ngrams))) / len(ngrams)


def compute_coverage(pair: Pair) -> float | None:
    """Return the percentage of the summary's words that are in an extractive fragment."""
    if not pair.words or not pair.source.words:
        return None
    return 100 * sum(pair.fragments) / len(pair.words)


def compute_density(pair: Pair) -> float | None:
    """Return the mean length of the extractive fragment to which a word of the summary belongs."""
    if not pair.words or not pair.source.words:
        return None
    return sum(length**2 for length in pair.fragments) / len(pair.words)
