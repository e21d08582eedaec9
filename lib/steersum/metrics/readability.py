"""Readability formulas for English, with textstat's definitions and steersum's sentences and syllables."""

import re
from collections.abc import Callable
from functools import cache
lazy from importlib.metadata import distribution

from steersum.metrics.pair import Pair, split_worded_sentences
from steersum.metrics.syllables import count_syllables, load_pronunciations

type Formula = Callable[[list[str], int], float]  # of the words and the sentence count

_WORD_PATTERN = re.compile(r"[^\W_]\S*")
_WORD_SEPARATOR_PATTERN = re.compile(r"[‒–—―…/]|--|\.\.\.")  # A hyphen joins; these separate.
# textstat removes all punctuation except the apostrophe of a contraction.
_PUNCTUATION_PATTERN = re.compile(r"[^\w']|'(?![tsd]|ve|ll|re)")


def compute_flesch_kincaid(sentences: float, words: float, syllables: float) -> float:
    return 0.39 * words / sentences + 11.8 * syllables / words - 15.59


def fkgl(text: str) -> float | None:
    """Return the Flesch-Kincaid grade of `text`, or None if it has no words."""
    return _apply_formula(compute_fkgl, text, len(split_worded_sentences(text)))


def score_readability(formula: Formula, pair: Pair) -> float | None:
    """Apply `formula` to the summary. The result is None if it has no words or is not in Latin script."""
    return _apply_formula(formula, pair.summary, len(pair.sentences)) if pair.source.latin else None


def compute_fkgl(words: list[str], sentence_count: int) -> float:
    return compute_flesch_kincaid(sentence_count, len(words), sum(map(count_syllables, words)))


def compute_dale_chall(words: list[str], sentence_count: int) -> float:
    easy_words = _load_easy_words()
    difficult_count = sum(_PUNCTUATION_PATTERN.sub("", word).lower() not in easy_words for word in words)
    difficult_percentage = 100 * difficult_count / len(words)
    raw_score = 0.1579 * difficult_percentage + 0.0496 * len(words) / sentence_count
    return raw_score + 3.6365 if difficult_percentage > 5 else raw_score


def compute_coleman_liau(words: list[str], sentence_count: int) -> float:
    letter_count = sum(map(str.isalnum, "".join(words)))
    return 5.8 * letter_count / len(words) - 29.6 * sentence_count / len(words) - 15.8


def is_in_dictionary(word: str) -> bool:
    return word.lower() in load_pronunciations()


def tokenize_words(text: str) -> list[str]:
    """Split `text` at white space, dashes, slashes and ellipses."""
    return _WORD_PATTERN.findall(_WORD_SEPARATOR_PATTERN.sub(" ", text.replace("’", "'")))


def _apply_formula(formula: Formula, text: str, sentence_count: int) -> float | None:
    words = tokenize_words(text)
    return formula(words, sentence_count) if words and sentence_count else None


@cache
def _load_easy_words() -> frozenset[str]:
    """Read the Dale-Chall word list from textstat's data, because importing textstat imports NLTK."""
    path = distribution("textstat").locate_file("textstat/resources/en/easy_words.txt")
    return frozenset(path.read_text().split())
