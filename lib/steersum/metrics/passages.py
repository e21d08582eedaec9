"""Lexical retrieval of the source passages from which a summary sentence derives."""

import re
from bisect import bisect_right
from collections import defaultdict
from decimal import Decimal
from functools import cached_property
from itertools import accumulate

import numpy as np

from steersum.documents.editing import edit_sentence
from steersum.documents.prose import extract_prose_sentences
from steersum.documents.sentences import find_sentence_spans, normalize_sentence
from steersum.documents.words import tokenize_content_words, tokenize_stems

type Span = tuple[int, int]

_NUMBER_WORDS = """two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"""
_NUMBER_WORD_VALUES = dict(zip(_NUMBER_WORDS.split(), [*range(2, 20), *range(20, 100, 10)], strict=True))
_NUMBER_PATTERN = re.compile(
    rf"(?<![\w.])(?:\d+(?:,\d{{3}}(?!\d))*(?:\.\d+)?|\.\d+|(?:{'|'.join(_NUMBER_WORD_VALUES)})\b)",
    re.IGNORECASE | re.ASCII,
)
_LIST_MARKER_PATTERN = re.compile(r"\W*\d{1,2}[.)] ")
_DETACHED_SEPARATOR_PATTERN = re.compile(r"(?<=\d) ?([.,]) (?=\d)")  # "2 . 5" in a tokenised corpus
_LETTER_PATTERN = re.compile(r"[^\W\d_]")
_LENGTH_SMOOTHING = 100  # words added to a passage's length before its score is divided by that length


def compute_word_overlap(sentence: str, passage: str) -> float:
    """Return the fraction of the content words of `sentence` that occur in `passage`."""
    content_words = tokenize_content_words(sentence)
    return len(content_words.intersection(tokenize_stems(passage))) / max(len(content_words), 1)


class PassageIndex:
    """An inverted index over the sentences of `text`. A passage is one sentence or two adjacent ones."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._spans = find_sentence_spans(text)
        sentences = [normalize_sentence(text[start:end]) for start, end in self._spans]
        # Reversed, so that a repeated sentence maps to its first occurrence.
        self._sentence_spans = dict(zip(reversed(sentences), reversed(self._spans), strict=True))
        self._normalized_text = " ".join(sentences)
        self._offsets = [0, *accumulate(len(sentence) + 1 for sentence in sentences)]
        self._word_counts = np.array([sentence.count(" ") + 1 for sentence in sentences])
        self._postings: dict[str, list[int]] = defaultdict(list)
        for index, sentence in enumerate(sentences):
            for token in set(tokenize_stems(sentence)):
                self._postings[token].append(index)
        self._numbers = _extract_numbers(text)

    @cached_property
    def _edited_sentence_spans(self) -> dict[str, Span]:
        sentences = reversed(extract_prose_sentences(self.text))
        return {edit_sentence(sentence.text): (sentence.start, sentence.end) for sentence in sentences}

    def find_verbatim_span(self, sentence: str) -> Span | None:
        """Return the span of the source text that equals `sentence`, as is or after `edit_sentence`.

        A part of a longer sentence is not a match, because the remainder may negate it.
        """
        if span := self._sentence_spans.get(sentence) or self._edited_sentence_spans.get(sentence):
            return span
        start = self._normalized_text.find(sentence)
        if start < 0:
            return None
        end = start + len(sentence)
        first_index = bisect_right(self._offsets, start) - 1
        last_index = bisect_right(self._offsets, end - 1) - 1
        prefix = self._normalized_text[self._offsets[first_index] : start]
        suffix = self._normalized_text[end : self._offsets[last_index + 1]]
        splits_token = prefix[-1:].strip() or suffix[:1].strip()
        if splits_token or _LETTER_PATTERN.search(prefix + suffix):
            return None
        return self._spans[first_index][0], self._spans[last_index][1]

    def find_nearest_spans(self, sentence: str, max_count: int) -> list[Span]:
        """Return up to `max_count` disjoint passages, best first, that score over half of the best score."""
        scores = self._score_passages(sentence)
        min_score = scores.max(initial=0) / 2
        spans: list[Span] = []
        while len(spans) < max_count and scores.max(initial=0) > min_score:
            extra_sentences, first_index = divmod(int(scores.argmax()), len(self._spans))
            last_index = first_index + extra_sentences
            spans.append((self._spans[first_index][0], self._spans[last_index][1]))
            scores[0, first_index : last_index + 1] = 0
            scores[1, max(first_index - 1, 0) : last_index + 1] = 0
        return spans

    def _score_passages(self, sentence: str) -> np.ndarray:
        """Return the summed IDF of the tokens shared with `sentence`, divided by the smoothed length.

        The shape is [2, sentence_count]: passages of one and of two sentences, by their first sentence.
        """
        sentence_count = len(self._spans)
        idf_sums = np.zeros((2, sentence_count))
        for token in sorted(set(tokenize_stems(sentence)) & self._postings.keys()):
            has_token = np.zeros(sentence_count + 1, bool)
            has_token[self._postings[token]] = True
            idf = np.log((sentence_count + 1) / has_token.sum())
            idf_sums += idf * np.array([has_token[:-1], has_token[:-1] | has_token[1:]])
        next_word_counts = np.append(self._word_counts[1:], np.inf)[:sentence_count]
        passage_lengths = np.array([self._word_counts, self._word_counts + next_word_counts])
        return idf_sums / (_LENGTH_SMOOTHING + passage_lengths)

    def find_absent_numbers(self, sentence: str) -> tuple[str, ...]:
        """Return the numbers in `sentence`, as digits or words, whose value does not occur in the source."""
        list_marker = _LIST_MARKER_PATTERN.match(sentence)
        numbers = dict.fromkeys(_NUMBER_PATTERN.findall(sentence, list_marker.end() if list_marker else 0))
        return tuple(number for number in numbers if _parse_number(number) not in self._numbers)


def _extract_numbers(text: str) -> set[Decimal]:
    """Return the values in `text` under each interpretation of its separators, and 1 for "a" or "one"."""
    with_separators_attached = _DETACHED_SEPARATOR_PATTERN.sub(r"\1", text)
    with_separators_removed = re.sub(r",|(?<!\d)\.", " ", text)
    numbers = _NUMBER_PATTERN.findall(f"{text} {with_separators_attached} {with_separators_removed}")
    return {Decimal(1), *map(_parse_number, numbers)}


def _parse_number(number: str) -> Decimal:
    return Decimal(_NUMBER_WORD_VALUES.get(number.lower()) or number.replace(",", ""))
