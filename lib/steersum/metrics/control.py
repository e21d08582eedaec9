"""Metrics of how closely a summary follows its intent: equations 3 to 5 of Fonseca and Cohen."""

import re
from collections import Counter
from itertools import filterfalse

from steersum.documents.words import count_words
from steersum.keywords import find_missing_keywords, is_plain_keyword
from steersum.metrics.pair import Pair, get_tokenizer

_FIRST_PERSON_PATTERN = re.compile(r"(?:^[\W_]*|,\s*)(?:we|our)\b", re.IGNORECASE)
_CLOSING_CHARACTERS = "\"'”’»)]*_ "
_SENTENCE_TERMINATORS = (".", "!", "?", "。")
# A period that is part of a truncated number ("2." of "2.5") or of an abbreviation.
_NON_TERMINAL_PERIOD_PATTERN = re.compile(r"(\d|\bal|\be|\bi|\be\.g|\bi\.e|\bfigs?|\bvs)\.$", re.IGNORECASE)


def is_first_person(sentence: str) -> bool:
    """Return whether "we" or "our" starts `sentence` or follows a comma in it."""
    return bool(_FIRST_PERSON_PATTERN.search(sentence))


def compute_first_person(pair: Pair) -> float | None:
    """Return the percentage of the summary's sentences that are in the first person."""
    if not pair.sentences:
        return None
    return 100 * sum(map(is_first_person, pair.sentences)) / len(pair.sentences)


def _ends_in_fragment(pair: Pair) -> bool:
    """Return whether generation reached `max_new_tokens` in the middle of a sentence."""
    if not pair.cut or not pair.sentences:
        return False
    ending = pair.sentences[-1].rstrip(_CLOSING_CHARACTERS)[-8:]
    return not ending.endswith(_SENTENCE_TERMINATORS) or bool(_NON_TERMINAL_PERIOD_PATTERN.search(ending))


def count_complete_sentences(pair: Pair) -> int:
    """Return the number of sentences, excluding the final fragment of a truncated summary."""
    return len(pair.sentences) - 1 if _ends_in_fragment(pair) else len(pair.sentences)


def count_summary_words(pair: Pair) -> int:
    return count_words(pair.summary)


def compute_sentence_error(pair: Pair) -> int | None:
    """Return the absolute error of the sentence count: at least 1 if the summary ends in a fragment."""
    if pair.target_sentences is None:
        return None
    error = abs(pair.target_sentences - count_complete_sentences(pair))
    return max(error, 1) if _ends_in_fragment(pair) else error


def compute_keyword_recall(pair: Pair) -> float | None:
    """Return the stemmed ROUGE-1 recall of the keyword list, in percent.

    ROUGE's tokenizer would reduce "TNF-α" to "tnf" and "C++" to "c", so the tokens of such a keyword are
    recalled only if the whole keyword occurs.
    """
    if not pair.keywords:
        return None
    tokenize = get_tokenizer(latin=True).tokenize
    plain_token_counts = Counter(tokenize(" ".join(filter(is_plain_keyword, pair.keywords))))
    token_count = plain_token_counts.total()
    recalled_count = (plain_token_counts & Counter(tokenize(pair.summary))).total()

    phrases = list(filterfalse(is_plain_keyword, pair.keywords))
    missing_phrases = find_missing_keywords(pair.summary, phrases)
    for phrase in phrases:
        phrase_length = max(len(tokenize(phrase)), 1)
        token_count += phrase_length
        if phrase not in missing_phrases:
            recalled_count += phrase_length
    return 100 * recalled_count / token_count
