"""Priors, from section and paragraph position, that a sentence states the document's own main point."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from steersum.documents.prose import Sentence

_SECTION_PRIORS = {"methods": 0.7, "drawings": 0.5, "claims": 0.8, "abstract": 1.3, "conclusion": 1.3}
_KEY_PARAGRAPH_PRIOR = 1.15
_PARAGRAPH_START_PRIOR = 1.1
_DETAIL_PRIOR = 0.85
_PRIOR_ART_PRIOR = 0.8
_MAX_REWARDED_LENGTH = 350  # characters
_LENGTH_EXPONENT = 0.7


def compute_priors(source: str, sentences: Sequence[Sentence], is_patent: bool) -> np.ndarray:
    """Return a factor [sentence_count] on each sentence's score."""
    kinds = np.array([sentence.kind for sentence in sentences])
    has_line_break = (
        "\n" in source[previous.end : sentence.start] for previous, sentence in pairwise(sentences)
    )
    starts_paragraph = np.array([True, *has_line_break])
    priors = np.array([_SECTION_PRIORS.get(sentence.kind, 1.0) for sentence in sentences])
    if is_patent:
        if "summary" in kinds:  # Otherwise these sections are all that the patent has.
            priors[np.isin(kinds, ("background", "related art"))] *= _PRIOR_ART_PRIOR
            priors[kinds == "summary"] *= _KEY_PARAGRAPH_PRIOR
            priors[np.isin(kinds, ("description", "embodiments"))] *= _DETAIL_PRIOR
        return priors

    # A paper states its contribution at the end of the introduction and at both ends of the discussion.
    paragraph_ids = np.cumsum(starts_paragraph)
    introduction_ids = paragraph_ids[np.isin(kinds, ("introduction", "background"))]
    discussion_ids = paragraph_ids[kinds == "discussion"]
    body_ids = paragraph_ids[np.isin(kinds, ("results", "discussion", "other"))]
    key_ids = np.concatenate([introduction_ids[-1:], discussion_ids[:1], body_ids[-1:]])
    is_key_paragraph = np.isin(paragraph_ids, key_ids)
    priors[is_key_paragraph] *= _KEY_PARAGRAPH_PRIOR
    priors[~is_key_paragraph & np.isin(kinds, ("results", "discussion"))] *= _DETAIL_PRIOR
    priors[starts_paragraph] *= _PARAGRAPH_START_PRIOR
    return priors


def compute_length_priors(sentences: Sequence[Sentence]) -> np.ndarray:
    """Return factors against a paper's short sentences, which are often transitions and not statements."""
    lengths = np.array([min(len(sentence.text), _MAX_REWARDED_LENGTH) for sentence in sentences])
    return (lengths / _MAX_REWARDED_LENGTH) ** _LENGTH_EXPONENT
