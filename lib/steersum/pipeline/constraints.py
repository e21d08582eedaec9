"""The column `unmet_constraints`: what an intent requests and a summary does not deliver."""

from steersum.documents.words import count_words
from steersum.keywords import find_missing_keywords
from steersum.methods import Summary
from steersum.prompts import Intent
lazy from steersum.metrics.control import is_first_person
lazy from steersum.metrics.pair import split_worded_sentences
lazy from steersum.metrics.readability import fkgl

WORD_COUNT_TOLERANCE = 0.1  # as a fraction of the target
GRADE_TOLERANCE = 1.0


def find_unmet_constraints(summary: Summary, intent: Intent) -> list[str]:
    """Return the unmet fields of `intent`, measured as the metrics measure them.

    A truncated summary meets no length target, because its length is that of `max_new_tokens`.
    """
    if summary.ended in ("failed", "dry run"):
        return []
    text, is_truncated = summary.text, summary.ended == "cut"
    sentences = split_worded_sentences(text) if intent.sentences or intent.person else []
    unmet = []
    if intent.sentences and (is_truncated or len(sentences) != intent.sentences):
        unmet.append("sentences")
    if intent.words and (
        is_truncated or abs(count_words(text) - intent.words) > WORD_COUNT_TOLERANCE * intent.words
    ):
        unmet.append("words")
    if intent.person and any(map(is_first_person, sentences)) != (intent.person == "first"):
        unmet.append("person")
    if intent.grade and ((grade := fkgl(text)) is None or abs(grade - intent.grade) > GRADE_TOLERANCE):
        unmet.append("grade")
    if intent.keywords:
        unmet += [f"keywords: {keyword}" for keyword in find_missing_keywords(text, intent.keywords)]
    return list(dict.fromkeys([*unmet, *summary.extra.get("unmet_constraints", ())]))
