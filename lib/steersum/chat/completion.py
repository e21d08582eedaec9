"""Parsing a chat completion response, in the variants that OpenAI-compatible servers return."""

import re
from dataclasses import dataclass
from typing import Any

_STOP_REASONS = ("stop", "stop_sequence", "eos", "eos_token", "end_turn", "complete")
_LENGTH_REASONS = ("length", "max_tokens", "model_length")
_OPENING_TAG = r"<think>|<thinking>|<thought>|<reasoning>|\[THINK\]"
_CLOSING_TAG = r"</think>|</thinking>|</thought>|</reasoning>|\[/THINK\]"
_REASONING_PATTERN = re.compile(
    rf"""
      \s*(?:{_OPENING_TAG}).*?(?:{_CLOSING_TAG}|\Z)   # a leading block, which the token limit may truncate
    | (?:(?!{_OPENING_TAG}).)*?(?:{_CLOSING_TAG})     # a block that the chat template opened
    """,
    re.DOTALL | re.VERBOSE,
)


@dataclass(frozen=True)
class Completion:
    text: str  # the answer, without reasoning
    finish_reason: str | None
    refusal: str | None
    has_reasoning: bool
    prompt_tokens: int | None
    completion_tokens: int | None
    model: str | None
    system_fingerprint: str | None

    @property
    def is_truncated(self) -> bool:
        return self.finish_reason in _LENGTH_REASONS

    @property
    def error(self) -> str | None:
        """Why `text` is not a summary, or None if it is one."""
        if self.refusal:
            return f"The model refused: {self.refusal[:300]}"
        if not self.text and self.is_truncated:
            return "No answer within the token limit. Lower reasoning_effort, or raise max_new_tokens."
        if not self.text or self.finish_reason not in _STOP_REASONS + _LENGTH_REASONS:
            return f"The server returned no finished summary (finish_reason={self.finish_reason!r})."
        return None


def parse_completion(body: dict[str, Any]) -> Completion:
    """Read the first choice of `body`. Any field may be absent or null."""
    choice: dict[str, Any] = next(iter(body["choices"] or []), {})
    message = choice.get("message") or {}
    usage = body.get("usage") or {}
    parts = message.get("content") or []
    if isinstance(parts, str):
        parts = [{"type": "text", "text": parts}]

    text = "".join(part.get("text") or "" for part in parts if part.get("type") in ("text", "output_text"))
    if reasoning_block := _REASONING_PATTERN.match(text):
        text = text[reasoning_block.end() :]
    reasoning_signals = [
        reasoning_block and re.sub(f"{_OPENING_TAG}|{_CLOSING_TAG}", "", reasoning_block[0]).strip(),
        message.get("reasoning_content") or message.get("reasoning"),
        any(part.get("type") in ("thinking", "reasoning") for part in parts),
        (usage.get("completion_tokens_details") or {}).get("reasoning_tokens"),
        _count_hidden_tokens(usage) > 0,
    ]
    finish_reason = choice.get("finish_reason")
    return Completion(
        text=text.strip(),
        finish_reason=finish_reason.lower() if finish_reason else None,
        refusal=next((part["refusal"] for part in [message, *parts] if part.get("refusal")), None),
        has_reasoning=any(reasoning_signals),
        prompt_tokens=usage.get("prompt_tokens"),
        completion_tokens=usage.get("completion_tokens"),
        model=body.get("model"),
        system_fingerprint=body.get("system_fingerprint"),
    )


def _count_hidden_tokens(usage: dict[str, Any]) -> int:
    """Return the tokens that only `total_tokens` counts, which is how Gemini reports reasoning."""
    visible_count = (usage.get("prompt_tokens") or 0) + (usage.get("completion_tokens") or 0)
    return (usage.get("total_tokens") or 0) - visible_count
