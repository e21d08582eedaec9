"""Word counts for lengths, and stemmed tokens for ROUGE."""

import re
from functools import lru_cache

from rouge_score_rs.tokenizers import DefaultTokenizer, UnicodeTokenizer

STOP_WORDS = frozenset(
    """a about above after again against all also although am among an and another any are as at be because
    been before being below between both but by can cannot could did do does doing down during each either
    few for from further had has have having he her here hers herself him himself his how however i if in into
    is it its itself just may me might more most much must my myself neither no nor not now of off on once
    only onto or other others our ours ourselves out over own per same shall she should since so some such
    than that the their theirs them themselves then there thereby therefore therein thereof these they this
    those though through thus to too under until up upon us very via was we were what when where whereas
    whereby wherein whether which while who whom whose why will with within without would yet you your yours
    yourself yourselves""".split()  # noqa: SIM905
)

_WORD_PATTERN = re.compile(r"[^\W_]\S*")
_PUNCTUATION_PATTERN = re.compile(r"[.,:;'‘’_·]")
_tokenize_ascii = DefaultTokenizer(use_stemmer=True).tokenize
_tokenize_unicode = UnicodeTokenizer().tokenize
STOP_STEMS = frozenset(_tokenize_ascii(" ".join(STOP_WORDS)))


def count_words(text: str) -> int:
    """Return the number of whitespace-separated tokens that contain a letter or digit."""
    return len(_WORD_PATTERN.findall(text))


def tokenize_stems(text: str) -> list[str]:
    """Return rouge-score's stemmed tokens. Non-ASCII words, which rouge-score drops, are kept unstemmed."""
    if text.isascii():
        return _tokenize_ascii(text)
    return [token for word in text.split() for token in _tokenize_word(word)]


def tokenize_content_words(text: str) -> set[str]:
    """Return the stems of `text` that are not stop words."""
    return set(tokenize_stems(text)) - STOP_STEMS


@lru_cache(maxsize=1 << 16)
def _tokenize_word(word: str) -> list[str]:
    pieces = [word] if word.isascii() else _tokenize_unicode(_PUNCTUATION_PATTERN.sub(" ", word))
    return [token for piece in pieces for token in (_tokenize_ascii(piece) if piece.isascii() else [piece])]
