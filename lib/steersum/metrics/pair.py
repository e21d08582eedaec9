"""`Pair`, the argument of a built-in metric, which caches the intermediate results that metrics share."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from rouge_score_rs import RougeScorer
from rouge_score_rs.tokenizers import DefaultTokenizer, UnicodeTokenizer

from steersum.documents.document import Document
from steersum.documents.sentences import split_sentences

ROUGE_VARIANTS = ["rouge1", "rouge2", "rougeL", "rougeLsum"]
_UNKNOWN_WORD_CODE = "\0"
_UNKNOWN_STEM_ID = 0


def is_latin(text: str) -> bool:
    """Return whether rouge-score's tokenizer, which keeps only a-z and 0-9, keeps 2/3 of the letters."""
    if len(text.encode("ascii", "ignore")) >= 0.9 * len(text):
        return True
    letters = "".join(filter(str.isalpha, text))
    return 3 * len(letters.encode("ascii", "ignore")) >= 2 * len(letters)


@cache
def get_tokenizer(latin: bool, stem: bool = True) -> DefaultTokenizer | UnicodeTokenizer:
    """Return rouge-score's tokenizer for Latin script, and Unicode word segmentation for other scripts."""
    return DefaultTokenizer(stem) if latin else UnicodeTokenizer()


def split_worded_sentences(text: str) -> list[str]:
    """Return the sentences of `text` that contain a letter or digit, each on one line."""
    return [sentence for sentence in split_sentences(text) if any(map(str.isalnum, sentence))]


@cache
def _get_rouge_scorer(latin: bool) -> RougeScorer:
    return RougeScorer(ROUGE_VARIANTS, tokenizer=get_tokenizer(latin))


def _map_stems(words: Sequence[str], latin: bool) -> dict[str, str]:
    """Return the stem of each word. Only Latin script is stemmed."""
    stems = get_tokenizer(latin).tokenize(" ".join(words)) if latin else words
    return dict(zip(words, stems, strict=True))


def _encode_bigrams(stem_ids: np.ndarray) -> np.ndarray:
    """Pack each two adjacent ids into one integer."""
    return stem_ids[:-1] << 32 | stem_ids[1:]


@dataclass
class Source:
    """A tokenised document, shared by all of its summaries that have the same value of `latin`."""

    doc: Document
    latin: bool

    @cached_property
    def reference_texts(self) -> list[str]:
        """The references that contain a word."""
        references = (unicodedata.normalize("NFC", text) for text in self.doc.references)
        return [text for text in references if any(map(str.isalnum, text))]

    @cached_property
    def references(self) -> list[str]:
        """The references with one sentence per line, as rougeLsum requires."""
        return ["\n".join(split_worded_sentences(text)) for text in self.reference_texts]

    @cached_property
    def words(self) -> list[str]:
        return get_tokenizer(self.latin, stem=False).tokenize(self.doc.text)

    @cached_property
    def word_codes(self) -> dict[str, str]:
        """One character per distinct word, so that `str.find` can search for sequences of words."""
        return {word: chr(code) for code, word in enumerate(dict.fromkeys(self.words), 1)}

    @cached_property
    def encoded_text(self) -> str:
        return "".join(map(self.word_codes.__getitem__, self.words))

    @cached_property
    def stem_ids(self) -> dict[str, int]:
        """A positive id for each stem. `_UNKNOWN_STEM_ID` stands for any other."""
        return {stem: stem_id for stem_id, stem in enumerate(self.stems.values(), 1)}

    @cached_property
    def stems(self) -> dict[str, str]:
        return _map_stems(list(self.word_codes), self.latin)

    @cached_property
    def bigram_ids(self) -> np.ndarray:
        """The sorted ids of the stemmed bigrams, which are much faster to build than a set of tuples."""
        stem_ids_by_code = np.array([_UNKNOWN_STEM_ID, *map(self.stem_ids.__getitem__, self.stems.values())])
        codes = np.frombuffer(self.encoded_text.encode("utf-32-le", "surrogatepass"), "<u4")
        return np.sort(_encode_bigrams(stem_ids_by_code[codes]))


@dataclass
class Pair:
    """A summary with its source and targets. `cut` is true if generation reached `max_new_tokens`."""

    summary: str
    source: Source
    cut: bool = False
    target_sentences: int | None = None
    keywords: Sequence[str] = ()
    segments: Sequence[str] = ()  # the parts of `summary`, if the system marked sentence boundaries

    @cached_property
    def sentences(self) -> list[str]:
        return [*split_worded_sentences(segment) for segment in self.segments or [self.summary]]

    @cached_property
    def words(self) -> list[str]:
        return get_tokenizer(self.source.latin, stem=False).tokenize(self.summary)

    @cached_property
    def rouge(self) -> dict[str, float]:
        """Each variant's stemmed F1 in percent, maximised over the references."""
        references = self.source.references
        if not references:
            return {}
        scorer = _get_rouge_scorer(self.source.latin and all(map(is_latin, references)))
        scores = scorer.score_multi(references, "\n".join(self.sentences))
        return {variant: 100 * score.fmeasure for variant, score in scores.items()}

    @cached_property
    def shared_bigrams(self) -> list[bool]:
        """For each stemmed bigram of the summary, whether it occurs in the source."""
        source_stems = self.source.stems
        novel_stems = _map_stems([word for word in self.words if word not in source_stems], self.source.latin)
        stems = [source_stems.get(word) or novel_stems[word] for word in self.words]
        stem_ids = np.array([self.source.stem_ids.get(stem, _UNKNOWN_STEM_ID) for stem in stems], np.int64)
        bigram_ids, source_ids = _encode_bigrams(stem_ids), self.source.bigram_ids
        return (source_ids.searchsorted(bigram_ids, "right") > source_ids.searchsorted(bigram_ids)).tolist()

    @cached_property
    def fragments(self) -> list[int]:
        """The lengths of the greedy longest word sequences shared with the source (Grusky et al., 2018).

        A longer match cannot start before a shorter one, so a fragment costs at most one pass of `str.find`.
        """
        source, shared_bigrams = self.source.encoded_text, self.shared_bigrams
        word_codes = self.source.word_codes
        summary = "".join([word_codes.get(word, _UNKNOWN_WORD_CODE) for word in self.words])
        lengths, start = [], 0
        while start < len(summary):
            end, match_index = start + 1, -1
            while end < len(summary) and shared_bigrams[end - 1]:
                if match_index < 0 or not source.startswith(summary[end], match_index + end - start):
                    match_index = source.find(summary[start : end + 1], match_index + 1)
                    if match_index < 0:
                        break
                end += 1
            if summary[start] != _UNKNOWN_WORD_CODE:
                lengths.append(end - start)
            start = end
        return lengths
