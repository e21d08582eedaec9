"""The method `api`: the prompts of `llm`, sent to an OpenAI-compatible server."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, Self

from pydantic import Field, model_validator

from steersum.chat.api_errors import ApiError, ErrorKind
from steersum.chat.client import OPENAI_URL, ChatCompletionClient, resolve_base_url
from steersum.chat.completion import Completion
from steersum.chat.token_budget import TokenBudget
from steersum.methods import Request, Results, Summary
from steersum.prompts import build_prompt, count_used_characters, estimate_max_new_tokens
from steersum.settings import PromptSettings, SamplingSettings

# Some servers ignore the parameter that they do not support, so both are sent first. Others reject it.
_LIMIT_PARAMETERS = [("max_completion_tokens", "max_tokens"), ("max_completion_tokens",), ("max_tokens",)]
_MIN_WINDOW_TOKENS = 256
_PROBE_WORD_COUNT = 64
_COUNT_TOLERANCE = 4  # tokens by which the count of a truncated prompt may differ from the window


class ApiSettings(SamplingSettings, PromptSettings):
    """Settings of a chat server. They are recorded with every result, so they contain no API key."""

    model: str = Field(description="the server's name for the model")
    base_url: str | None = Field(None, description="the chat server; by default OPENAI_BASE_URL, or OpenAI")
    seed: int | None = Field(None, ge=0, description="random seed")  # type: ignore[assignment]
    reasoning_effort: str | None = Field(None, description="a reasoning model's effort, such as low or high")
    concurrency: int = Field(8, ge=1, le=256, description="concurrent requests to the chat server")
    timeout: float = Field(600, gt=0, description="seconds to wait for the chat server's response")
    retries: int = Field(6, ge=0, description="retries after a rate limit, server error or timeout")

    @model_validator(mode="after")
    def _reject_credentials(self) -> Self:
        if "@" in (self.base_url or ""):
            raise ValueError(
                "base_url is recorded, so it may contain no credentials. Use OPENAI_BASE_URL for them."
            )
        return self

    def resolve_defaults(self) -> Self:
        return self.model_copy(update={"base_url": resolve_base_url(self.base_url)})

    def get_cache_key(self) -> dict[str, Any]:
        transport_settings = ("concurrency", "timeout", "retries")
        return {
            name: value for name, value in super().get_cache_key().items() if name not in transport_settings
        }


def summarize_with_api(requests: Sequence[Request], settings: ApiSettings) -> Results:
    """An error of one request fails its row. An account or server error raises, after the finished rows."""
    summarizer = ApiSummarizer(settings)
    try:
        for index, summary in _map_concurrently(summarizer.summarize_request, requests, settings.concurrency):
            if summary:
                yield index, summary
        if summarizer.fatal_error:
            raise summarizer.fatal_error
    finally:
        summarizer.client.close()


class ApiSummarizer:
    """Turns requests into chat completions, and adapts a request that the server rejects or truncates."""

    def __init__(self, settings: ApiSettings) -> None:
        self.settings = settings
        self.client = ChatCompletionClient(str(settings.base_url), settings.timeout, settings.retries)
        self.fatal_error: Exception | None = None
        # A server may reject any of these, so those that are not set are not sent.
        self._sampling_parameters = settings.model_dump(
            include={"temperature", "top_p", "seed", "reasoning_effort"}, exclude_none=True
        )
        # What the responses so far have shown. It spares later requests the same retries.
        self._limit_parameters = _LIMIT_PARAMETERS
        self._needs_reasoning_tokens = settings.reasoning_effort not in (None, "none")
        self._verified_prompt_tokens = _MIN_WINDOW_TOKENS - 1

    def summarize_request(self, request: Request) -> Summary | None:
        """Return the summary or a failed row, or None if the run has stopped."""
        if not request.doc.text.strip():
            return Summary("", ended="short source")
        try:
            return self._request_summary(request)
        except ApiError as error:
            fatal_error = self._convert_to_fatal_error(error)
            if not fatal_error:
                return Summary.from_error(str(error))
            self._stop_run(fatal_error)
        except (TimeoutError, ValueError) as error:  # ValueError: the template fails for this document.
            return Summary.from_error(str(error))
        except CancelledError:
            pass
        except Exception as error:
            self._stop_run(error)
        return None

    def _request_summary(self, request: Request) -> Summary:
        doc, intent = request
        template = self.settings.prompt_template
        answer_tokens = self.settings.max_new_tokens or estimate_max_new_tokens(intent)
        budget = TokenBudget(doc.text, self.settings.max_input_tokens, answer_tokens)
        if self._needs_reasoning_tokens:
            budget.add_reasoning_tokens()
        window = None
        while True:
            prompt = build_prompt(budget.article, intent, template, doc.title)
            try:
                completion = self._send_prompt(prompt, budget.max_output_tokens)
            except ApiError as error:
                if error.kind is ErrorKind.CONTEXT_OVERFLOW and budget.shrink_request():
                    continue
                if error.kind is ErrorKind.OUTPUT_LIMIT_TOO_HIGH and budget.shrink_output():
                    continue
                raise
            prompt_tokens = completion.prompt_tokens or 0
            if window is None and self._is_prompt_truncated(prompt, prompt_tokens):
                window = prompt_tokens
            if window and budget.fit_window(window, prompt_tokens):
                continue
            if window and prompt_tokens >= window and len(prompt) > 2 * window:
                return Summary.from_error(
                    f"The instructions do not fit the server's window of {window} tokens."
                )
            self._needs_reasoning_tokens |= completion.is_truncated and completion.has_reasoning
            spent_limit_on_reasoning = completion.is_truncated and (
                completion.has_reasoning or not completion.text
            )
            if not (spent_limit_on_reasoning and budget.add_reasoning_tokens()):
                break
        read = 100 * count_used_characters(budget.article, intent, template, doc.title) / len(doc.text)
        return _convert_to_summary(completion, read)

    def _send_prompt(self, prompt: str, max_output_tokens: int) -> Completion:
        """Send `prompt` with each form of the token limit, until the server accepts one."""
        parameters = {"model": self.settings.model, **self._sampling_parameters}
        limit_names, *alternatives = self._limit_parameters
        while True:
            try:
                completion = self.client.create_completion(
                    prompt, parameters | dict.fromkeys(limit_names, max_output_tokens)
                )
            except ApiError as error:
                may_reject_limit = error.kind is ErrorKind.BAD_REQUEST and error.status != 200
                if not may_reject_limit or not alternatives or self._find_rejected_settings(error):
                    raise
                limit_names, *alternatives = alternatives
            else:
                self._limit_parameters = [limit_names]
                return completion

    def _is_prompt_truncated(self, prompt: str, prompt_tokens: int) -> bool:
        """Return whether the server silently dropped a part of `prompt`, as Ollama does."""
        if prompt_tokens <= self._verified_prompt_tokens or self.client.base_url == OPENAI_URL:
            return False
        if prompt_tokens < 0.8 * len(prompt.split()):  # A word is at least one token.
            return True
        is_common_window = any(
            abs(math.remainder(prompt_tokens, step)) <= _COUNT_TOLERANCE for step in (500, 512)
        )
        has_few_tokens = len(prompt) > 5 * prompt_tokens
        if not (is_common_window or has_few_tokens):
            return False
        # The count may be true. It is not if a longer prompt gets the same count.
        try:
            probe_tokens = self._send_prompt(prompt + " word" * _PROBE_WORD_COUNT, 1).prompt_tokens or 0
        except ApiError:  # A server that rejects a long prompt does not truncate it.
            return False
        if abs(probe_tokens - prompt_tokens) <= _COUNT_TOLERANCE:
            return True
        self._verified_prompt_tokens = max(self._verified_prompt_tokens, prompt_tokens)
        return False

    def _convert_to_fatal_error(self, error: ApiError) -> Exception | None:
        """Return the exception that stops the run, if every other request would also cause `error`."""
        url = self.client.base_url
        if error.kind is ErrorKind.QUOTA_EXHAUSTED:
            return OSError(f"The quota at {url} is exhausted (insufficient_quota).")
        if error.kind is ErrorKind.UNAUTHORIZED:  # The server's message may quote a part of the key.
            return PermissionError(f"{url} rejected the key (401). Check {self.client.key_variable}.")
        if error.status == 403 and not self.client.has_chat_response:  # A firewall may block one document.
            with suppress(ApiError, OSError, CancelledError):
                self._send_prompt("Hello.", 1)
        if self.client.has_chat_response:
            return None  # The URL, the model and the settings work, so the document is the cause.
        if names := self._find_rejected_settings(error):
            return ValueError(
                f"{url} rejects {' with '.join(names)}. Unset it for the server's default. {error}"
            )
        if error.kind is ErrorKind.WRONG_ENDPOINT:
            return ValueError(f"{url} cannot run the model {self.settings.model!r}. {error}")
        return None

    def _find_rejected_settings(self, error: ApiError) -> list[str]:
        if error.status not in (400, 422):
            return []
        return [name for name in self._sampling_parameters if name in str(error)]

    def _stop_run(self, error: Exception) -> None:
        self.fatal_error = self.fatal_error or error
        self.client.stop_event.set()


def _convert_to_summary(completion: Completion, read: float) -> Summary:
    columns = {
        "prompt_tokens": completion.prompt_tokens,
        "new_tokens": completion.completion_tokens,
        "served_model": completion.model,
        "system_fingerprint": completion.system_fingerprint,
    }
    if completion.error:
        return Summary("", read, "failed", columns | {"error": completion.error})
    return Summary(completion.text, read, "cut" if completion.is_truncated else "complete", columns)


def _map_concurrently[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], thread_count: int
) -> Iterator[tuple[int, Result]]:
    """Yield (index, result) in order of completion. `function` must not raise.

    The threads are daemons, because Python would wait at exit for a ThreadPoolExecutor's slow response.
    """
    pending_indices: SimpleQueue[int] = SimpleQueue()
    results: SimpleQueue[tuple[int, Result]] = SimpleQueue()
    for index in range(len(items)):
        pending_indices.put(index)

    def process_items() -> None:
        with suppress(Empty):
            while True:
                index = pending_indices.get_nowait()
                results.put((index, function(items[index])))

    for _ in range(min(thread_count, len(items))):
        threading.Thread(target=process_items, daemon=True).start()
    for _ in items:
        yield results.get()
