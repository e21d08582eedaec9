"""Detection of text that is not English, from its script and its function words."""

import re

from steersum.documents.words import STOP_WORDS

# Frequent function words that are not also English words or common scientific abbreviations.
_FOREIGN_WORDS = frozenset(
    """der das und ist nicht ein eine einer einem einen mit von zu den dem für auf aus wird werden sind
    bei sie oder durch nach wurde wurden im zur zum sich auch
    le les des une est dans pour que qui sur avec sont du au aux ce cette pas été elle ont à
    el los las una del por con para se su más como fue y lo la de un
    il di che della delle dei sono gli nel è
    os um uma não em dos ao foi são
    het een voor zijn niet wordt worden op dat te uit naar
    och att är som för på av med til og ikke af ett från
    się nie jest że przez dla oraz na je jsou pro že
    ve bir bu için ile olarak yang dan dengan untuk dari ini pada
    ja että oli ovat az és hogy egy nem și în cu pentru este của và là các được""".split()  # noqa: SIM905
)
_ENGLISH_WORDS = STOP_WORDS - {"a", "i", "in", "an", "am", "as", "do", "me", "no", "on", "so", "also", "per"}
_WORD_PATTERN = re.compile(r"[^\W\d_]+")
# Outside the blocks from Basic Latin to Latin Extended-B, and Latin Extended Additional.
_NON_LATIN_PATTERN = re.compile(r"[^\x00-\u024f\u1e00-\u1eff]")
_WINDOW_COUNT = 5
_WINDOW_LENGTH = 600
_MIN_FOREIGN_WORDS = 3  # Distinct words, so that "de novo" and "van der Waals" are not enough.
_MIN_FOREIGN_TO_ENGLISH_RATIO = 2
_MIN_NON_LATIN_LETTERS = 5
_MAX_NON_ASCII_FRACTION = 0.5  # of the letters
# Lower limits apply to a text in which few words are English function words.
_MIN_ENGLISH_WORD_FRACTION = 0.05
_MAX_NON_LATIN_FRACTION = 0.2
_MAX_DIACRITIC_FRACTION = 0.03
_MIN_WORDS_FOR_DIACRITICS = 30


def is_english(text: str) -> bool:
    """Return False if `text` has evidence of another language, and True otherwise, however short it is."""
    words = _WORD_PATTERN.findall(_sample_text(text))
    letters = "".join(words)
    non_latin_count = len(_NON_LATIN_PATTERN.findall(letters))
    non_ascii_count = len(letters) - len(letters.encode("ascii", "ignore"))
    english_count = sum(word.lower() in _ENGLISH_WORDS for word in words)
    has_few_english_words = english_count < _MIN_ENGLISH_WORD_FRACTION * len(words)
    # Non-Latin scripts, also when decoded with a Latin code page.
    if non_ascii_count >= _MIN_NON_LATIN_LETTERS and non_ascii_count > _MAX_NON_ASCII_FRACTION * len(letters):
        return False
    # A non-Latin script with many Latin terms, or an unlisted language with diacritics.
    if has_few_english_words and non_latin_count >= max(
        _MIN_NON_LATIN_LETTERS, _MAX_NON_LATIN_FRACTION * len(letters)
    ):
        return False
    has_many_diacritics = non_ascii_count - non_latin_count > _MAX_DIACRITIC_FRACTION * len(letters)
    if has_few_english_words and has_many_diacritics and len(words) >= _MIN_WORDS_FOR_DIACRITICS:
        return False
    foreign_words = [word.lower() for word in words if not word.isupper() and word.lower() in _FOREIGN_WORDS]
    return (
        len(set(foreign_words)) < _MIN_FOREIGN_WORDS
        or len(foreign_words) <= _MIN_FOREIGN_TO_ENGLISH_RATIO * english_count
    )


def _sample_text(text: str) -> str:
    """Return evenly spaced windows, so that a translated abstract or a bibliography does not decide."""
    if len(text) <= _WINDOW_COUNT * _WINDOW_LENGTH:
        return text
    stride = len(text) // _WINDOW_COUNT
    return " ".join(
        text[start : start + _WINDOW_LENGTH] for start in range(0, _WINDOW_COUNT * stride, stride)
    )
