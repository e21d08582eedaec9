"""Tokenisation of a document's sentences into stem ids, shared by the scorers and by selection."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
from scipy.sparse import csr_array

from steersum.documents.words import STOP_STEMS, tokenize_stems

_SEPARATOR = "\x01"
_SEPARATOR_ID = -1
_NON_ASCII_PATTERN = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")  # A leading "+" disables re's prefix scan.
# Lower-cases ASCII letters, and maps ASCII punctuation to spaces.
_TRANSLATION_TABLE = bytes(
    byte if chr(byte).isalnum() or byte > 127 or chr(byte) == _SEPARATOR else ord(" ") for byte in range(256)
).lower()


class TokenizedSentences:
    """Token `k` is the stem `stems[token_ids[k]]`, in sentence `sentence_indices[k]`."""

    def __init__(self, sentences: Sequence[str]) -> None:
        # One pass over the joined text is several times faster than one pass for each sentence.
        text = f" {_SEPARATOR} ".join(sentence.replace(_SEPARATOR, " ") for sentence in sentences)
        if not text.isascii():
            text = _NON_ASCII_PATTERN.sub(lambda match: f" {' '.join(tokenize_stems(match[0]))} ", text)
        words = text.encode().translate(_TRANSLATION_TABLE).split()
        stem_ids = {_SEPARATOR: _SEPARATOR_ID}
        word_ids = {
            word: stem_ids.setdefault(_stem_word(word), len(stem_ids) - 1) for word in dict.fromkeys(words)
        }
        token_ids = np.fromiter(map(word_ids.__getitem__, words), np.int64, len(words))
        is_separator = token_ids == _SEPARATOR_ID
        self.sentence_count = len(sentences)
        self.stems = list(stem_ids)[1:]
        self.token_ids = token_ids[~is_separator]
        self.sentence_indices = np.cumsum(is_separator)[~is_separator]

    @cached_property
    def is_content(self) -> np.ndarray:
        """Mask [stem_count] of the stems that are not a stop word, a number or a single ASCII letter."""
        return np.array([_is_content_stem(stem) for stem in self.stems], bool)

    @cached_property
    def counts(self) -> csr_array:
        """Term frequencies [sentence_count, stem_count] of the content stems."""
        is_content = self.is_content[self.token_ids]
        shape = (self.sentence_count, len(self.stems))
        return build_count_matrix(self.sentence_indices[is_content], self.token_ids[is_content], shape)


def build_count_matrix(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    """Return a matrix with the number of occurrences of each (row, column) pair."""
    row_count, column_count = shape
    flat_indices, counts = np.unique(rows * column_count + columns, return_counts=True)
    row_pointers = np.searchsorted(flat_indices, np.arange(row_count + 1) * column_count)
    return csr_array((counts.astype(float), flat_indices % max(column_count, 1), row_pointers), shape)


@lru_cache(maxsize=1 << 17)
def _stem_word(word: bytes) -> str:
    return tokenize_stems(word.decode())[0] if word.isalnum() else word.decode()


def _is_content_stem(stem: str) -> bool:
    if not stem[0].isascii():
        return True
    return len(stem) > 1 and stem[0].isalpha() and stem not in STOP_STEMS
