"""The requested properties of a summary, and the prompts of Fonseca and Cohen that express them."""

from bisect import bisect_left
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from steersum.prompts.template import PromptTemplate
from steersum.utils.validation import FrozenModel
lazy from steersum.keywords import parse_keywords

MIN_NEW_TOKENS = 512
# Generous upper bounds, so that a model that overshoots the target length is not truncated.
MAX_TOKENS_PER_SENTENCE = 64
MAX_TOKENS_PER_WORD = 3


class Intent(FrozenModel):
    """The requested properties of a summary. Every field is optional; `guidance=1` disables guidance."""

    sentences: int | None = Field(None, ge=1, le=1_000, description="length in sentences")
    words: int | None = Field(None, ge=1, le=50_000, description="length in words")
    person: Literal["first", "third"] | None = Field(None, description="narrative voice")
    keywords: tuple[str, ...] = Field((), description="terms to include, separated by commas")
    grade: float | None = Field(None, ge=1, le=30, description="Flesch-Kincaid reading grade")
    kind: Literal["summary", "abstract", "lay summary", "brief"] = Field(
        "summary", description="a brief gives a patent's field, problem, solution and benefit"
    )
    guidance: float = Field(1.0, ge=1, le=20, description="classifier-free guidance strength; 1 is off")

    @field_validator("keywords", mode="before")
    @classmethod
    def _normalize_keywords(cls, value: Any) -> tuple[str, ...]:
        """Split a string, normalise whitespace, and drop empty and duplicate keywords."""
        if value is None:
            return ()
        terms = parse_keywords(value) if isinstance(value, str) else value
        try:
            keywords = [" ".join(term.split()) for term in terms]
        except AttributeError, TypeError:
            raise ValueError("expected a list of strings, or one comma-separated string") from None
        return tuple(dict.fromkeys(keyword for keyword in keywords if keyword))

    @model_validator(mode="after")
    def _validate_length(self) -> Self:
        if self.sentences and self.words:
            raise ValueError("Set `sentences` or `words`, not both.")
        return self

    def get_requested_fields(self) -> dict[str, Any]:
        """Return the fields that differ from their defaults."""
        return self.model_dump(exclude_defaults=True)

    def replace(self, **changes: Any) -> Intent:
        """Return a validated copy with `changes` applied."""
        return Intent(**self.get_requested_fields() | changes)


def build_instruction(intent: Intent) -> str:
    """Return the paper's instructions in its order: length, keywords, person. Third person adds none."""
    indefinite_article = "an" if intent.kind == "abstract" else "a"
    parts = [f"Write {indefinite_article} {intent.kind} of the article above{_format_length(intent)}."]
    if intent.keywords:
        parts.append(f"Focus on the following keywords: {', '.join(intent.keywords)}.")
    if intent.person == "first":
        parts.append('Write in first person "we" when applicable.')
    return " ".join(parts)


def _format_length(intent: Intent) -> str:
    count, unit = (intent.words, "word") if intent.words else (intent.sentences, "sentence")
    if count is None:
        return ""
    return f" in 1 {unit}" if count == 1 else f" in {count} {unit}s"


TEMPLATE_VARIABLES = ("text", "title", "instruction", *Intent.model_fields)


def build_prompt(
    article: str, intent: Intent, template: PromptTemplate | None = None, title: str = ""
) -> str:
    """Return the user message: `template` rendered for this article, or by default the paper's prompt."""
    instruction = build_instruction(intent)
    if template is None:
        return f"Article: {article}\n{instruction}"
    return template.render_prompt(
        {"text": article, "title": title, "instruction": instruction, **dict(intent)}
    )


def build_negative_prompt(article: str, intent: Intent, template: PromptTemplate | None, title: str) -> str:
    """Return the negative prompt of guidance: by default, the same article with the plain request."""
    return build_prompt(article, intent if template else Intent(), template, title)


def count_used_characters(article: str, intent: Intent, template: PromptTemplate | None, title: str) -> int:
    """Return how many characters of `article` reach the prompt. A template can slice the text."""
    prompt = build_prompt(article, intent, template, title)
    if article in prompt:
        return len(article)

    def is_sufficient(length: int) -> bool:
        return build_prompt(article[:length], intent, template, title) == prompt

    return min(bisect_left(range(len(article)), True, key=is_sufficient), len(prompt))


def estimate_max_new_tokens(intent: Intent) -> int:
    """Return the default `max_new_tokens` for the target length of `intent`."""
    sentence_tokens = MAX_TOKENS_PER_SENTENCE * (intent.sentences or 0)
    word_tokens = MAX_TOKENS_PER_WORD * (intent.words or 0)
    return max(MIN_NEW_TOKENS, sentence_tokens, word_tokens)
