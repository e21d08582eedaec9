"""Classification of a text as a patent, by the phrases of patent drafting."""

import re
from functools import lru_cache

# Each pattern starts with a literal, which `re` scans for many times faster than for one alternation.
_DRAFTING_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        r"invention(?:(?<=present invention)|(?<=this invention)|(?<=the invention)(?! (?:of|and)\b))\b",
        r"embodiment(?:(?<=one embodiment)|(?<=another embodiment)|(?<=preferred embodiment)|s)\b"
        r"(?! of (?!the ))",
        r"disclos(?:ure(?<=present disclosure)|ure (?:\w+ly )?(?:relates|describes|provides)|ed herein)",
        r"described herein(?:(?<=aspects described herein)| (?:are|provides?)\b)",
        r"skill(?:ed)? in the art\b",
        r"subject matter (?:described|disclosed|relates)",
        r" of (?:the )?invention +(?:\[\d+\] |1\. |\*|th[ei]s?\b)",
        r"technical field +(?:\[\d+\] )?(?:th[ei]|embodiments|aspects)",
        r"what is claimed(?: is)?:",
        r"description of (?:the )?(?:drawings?|(?:related|prior) art)",
        r"fig\. \d+[a-z]? is an? (?:[\w-]+ ){0,3}(?:view|diagram|flow ?chart)",
    )
]
_PATENT_HEADINGS = (
    "\nDETAILED DESCRIPTION\n",
    "\nDETAILED DESCRIPTION OF THE INVENTION",
    "\nBRIEF DESCRIPTION OF THE DRAWINGS",
)
_ACADEMIC_MARKERS = (" we ", " our ", " et al")
_WINDOW_LENGTH = 20_000  # Only the opening is read: a bibliography at the end has many markers.
_MARKERS_PER_PHRASE = 5  # Patents in biology and computing also cite papers and say "we".


@lru_cache(maxsize=2)
def is_patent(text: str) -> bool:
    """Return whether `text` is a patent, by a heading, or by drafting phrases against academic markers.

    The number of phrases is multiplied by the number of distinct patterns that match, so that a paper that
    repeats one phrase, such as "the invention", is not classified as a patent.
    """
    if any(heading in text for heading in _PATENT_HEADINGS):
        return True
    lowercase_text = text[:_WINDOW_LENGTH].lower().replace("\n", " ")
    match_counts = [len(pattern.findall(lowercase_text)) for pattern in _DRAFTING_PATTERNS]
    drafting_score = sum(match_counts) * (len(match_counts) - match_counts.count(0))
    if drafting_score == 0:
        return False
    marker_count = sum(map(lowercase_text.count, _ACADEMIC_MARKERS))
    return marker_count < _MARKERS_PER_PHRASE * drafting_score
