"""Continuous batching: requests wait, join the running batch when they fit, and leave as they finish."""

import math
import random
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import torch
from torch import Tensor

from steersum.decoding.model_runner import ModelRunner, RowCache, SchedulerConfig
from steersum.decoding.sampling import SamplingParams, apply_classifier_free_guidance, sample_tokens
from steersum.decoding.tokens import get_shared_prefix
from steersum.models.device import copy_to_device

MIN_LOGIT = -6e4  # Replaces -inf, so that guidance can subtract. It is finite in float16.


@dataclass(eq=False)
class GenerationRequest:
    """One text to generate. It has a batch row per prompt: the positive, then optionally the negative."""

    prompts: list[list[int]]
    guidance: float
    max_new_tokens: int
    eos_token_ids: frozenset[int]
    rng: random.Random
    tokens: list[int] = field(default_factory=list)
    finish_reason: str | None = None  # "complete" or "cut"
    temperature: float | None = None  # overrides the scheduler's

    def process_logits(self, logits: Tensor) -> None:
        """Change the guided `logits` [vocab_size] in place, without reading them back to the host."""

    def draw_uniform(self) -> float:
        """Return the quantile of the next token, where 0 selects the most probable one."""
        return self.rng.random()

    def append_token(self, token: int, logprob: float) -> None:
        """Record the sampled `token`. `logprob` is its log-probability under the positive prompt."""
        if token in self.eos_token_ids:
            self.finish_reason = "complete"
            return
        self.tokens.append(token)
        if len(self.tokens) >= self.max_new_tokens:
            self.finish_reason = "cut"


@dataclass
class RunningGroup[Request: GenerationRequest]:
    """Requests whose prompts share a prefix, with the KV cache of their rows."""

    requests: list[Request]
    cache: RowCache
    max_cache_tokens: int


def estimate_cache_tokens(requests: Sequence[GenerationRequest]) -> int:
    """Return an upper bound on the KV cache slots of one group: its prefix, and equally long rows."""
    prompts = [prompt for request in requests for prompt in request.prompts]
    prefix_length = len(get_shared_prefix(prompts))
    max_length = max(
        len(prompt) + request.max_new_tokens for request in requests for prompt in request.prompts
    )
    return prefix_length + len(prompts) * (max_length - prefix_length)


def get_next_group[Group](groups: Iterator[Group]) -> Group | None:
    try:
        return next(groups, None)
    except torch.OutOfMemoryError as error:  # It has ended the generator, so preempting would lose requests.
        raise MemoryError(
            f"The device ran out of memory while requests were being prepared: {error}"
        ) from None


class Scheduler[Request: GenerationRequest]:
    def __init__(self, runner: ModelRunner, sampling: SamplingParams, config: SchedulerConfig) -> None:
        self.runner = runner
        self.sampling = sampling
        self.config = config
        self.waiting: deque[list[Request]] = deque()  # The caller may append during `run`.
        self.running: list[RunningGroup[Request]] = []
        # Kept until their tokens are appended, so that running out of memory skips no random draw.
        self._uniform_samples: dict[Request, float] = {}

    @torch.inference_mode()
    def run(self, groups: Iterator[list[Request]]) -> Iterator[Request]:
        """Decode `groups` of requests that share a prefix, and yield each request as it finishes."""
        try:
            while True:
                try:
                    logits = self._decode_running() + self._schedule_waiting(groups)
                    if not logits:
                        return
                    self._sample_next_tokens(torch.cat(logits))
                except torch.OutOfMemoryError:
                    self._preempt_running()
                    continue
                yield from self._remove_finished()
        finally:
            self.running.clear()  # After an interrupt, a notebook's traceback keeps this object alive.

    @property
    def _reserved_tokens(self) -> int:
        return sum(group.max_cache_tokens for group in self.running)

    def _get_running_requests(self) -> list[Request]:
        return [request for group in self.running for request in group.requests]

    def _decode_running(self) -> list[Tensor]:
        if not self.running:
            return []
        token_ids = [request.tokens[-1] for request in self._get_running_requests() for _ in request.prompts]
        return [self.runner.decode_step([group.cache for group in self.running], token_ids)]

    def _has_capacity(self) -> bool:
        row_count = sum(len(request.prompts) for request in self._get_running_requests())
        prompt_tokens = sum(len(group.requests[0].prompts[0]) for group in self.running)
        return row_count < self.config.max_num_seqs and prompt_tokens < self.config.max_prefill_tokens

    def _schedule_waiting(self, groups: Iterator[list[Request]]) -> list[Tensor]:
        """Prefill waiting groups while they fit, and return the logits of their first tokens."""
        logits = []
        while self._has_capacity():
            if not self.waiting:
                if (requests := get_next_group(groups)) is None:
                    break
                self.waiting.append(requests)
            requests = self.waiting[0]
            if self._reserved_tokens + estimate_cache_tokens(requests) > self.config.max_kv_cache_tokens:
                if self.running:
                    break
                if len(requests) > 1:  # Its halves run in turn, and the second reuses the cached prefix.
                    middle = len(requests) // 2
                    self.waiting[0] = requests[middle:]
                    self.waiting.appendleft(requests[:middle])
                    continue
            logits.append(self._prefill_group(requests))
            self.waiting.popleft()
        return logits

    def _prefill_group(self, requests: list[Request]) -> Tensor:
        prompts = [prompt + request.tokens for request in requests for prompt in request.prompts]
        remaining_tokens = max(request.max_new_tokens - len(request.tokens) for request in requests)
        cache, logits = self.runner.prefill_prompts(prompts, remaining_tokens)
        self.running.append(RunningGroup(requests, cache, estimate_cache_tokens(requests)))
        return logits

    def _sample_next_tokens(self, logits: Tensor) -> None:
        """Append a token to each running request, given `logits` [row_count, vocab_size].

        Reading the tokens back is the step's only synchronisation with the device.
        """
        requests = self._get_running_requests()
        row_ends = accumulate(len(request.prompts) for request in requests)
        # An unguided request is its own negative, which leaves its logits unchanged.
        row_pairs = [
            (end - len(request.prompts), end - 1) for request, end in zip(requests, row_ends, strict=True)
        ]
        rows = copy_to_device(torch.tensor(row_pairs), logits.device)
        positive, negative = logits[rows].float().clamp_(min=MIN_LOGIT).unbind(1)

        parameters = [self._get_step_parameters(request) for request in requests]
        columns = copy_to_device(torch.tensor(parameters, dtype=torch.float32), logits.device)
        guidance_scales, uniform_samples, temperatures = columns.split(1, dim=1)

        guided = apply_classifier_free_guidance(positive, negative, guidance_scales)
        for request, request_logits in zip(requests, guided, strict=True):
            request.process_logits(request_logits)
        token_ids = sample_tokens(
            guided, uniform_samples, temperatures, self.sampling.top_k, self.sampling.top_p
        )
        logprobs = positive.log_softmax(-1).gather(-1, token_ids[:, None])[:, 0]

        results = torch.stack([token_ids.float(), logprobs], dim=1).tolist()  # float32 is exact up to 2**24
        for request, (token_id, logprob) in zip(requests, results, strict=True):
            if math.isnan(logprob):
                raise ValueError(f"The model's logits overflow in {logits.dtype}. Use dtype='float32'.")
            request.append_token(int(token_id), logprob)
            del self._uniform_samples[request]

    def _get_step_parameters(self, request: Request) -> tuple[float, float, float]:
        """Return the guidance scale, the uniform sample and the temperature of the next token."""
        if request not in self._uniform_samples:
            self._uniform_samples[request] = request.draw_uniform()
        temperature = self.sampling.temperature if request.temperature is None else request.temperature
        return request.guidance, self._uniform_samples[request], temperature

    def _remove_finished(self) -> list[Request]:
        finished = [request for request in self._get_running_requests() if request.finish_reason]
        if not finished:
            return []
        for group in self.running:
            row_requests = [request for request in group.requests for _ in request.prompts]
            kept_rows = [row for row, request in enumerate(row_requests) if not request.finish_reason]
            if 0 < len(kept_rows) < len(row_requests):
                group.cache.keep_rows(kept_rows)
            group.requests = [request for request in group.requests if not request.finish_reason]
        self.running = [group for group in self.running if group.requests]
        return finished

    def _preempt_running(self) -> None:
        """Move all running requests to `waiting` and halve `max_kv_cache_tokens`, when out of memory.

        Generated tokens are kept and prefilled again.
        """
        if self.config.max_kv_cache_tokens == 0:
            raise ValueError(
                "One summary does not fit in memory. Lower max_input_tokens, or set quantization."
            )
        reserved_tokens = self._reserved_tokens or estimate_cache_tokens(self.waiting[0])
        self.config.max_kv_cache_tokens = min(self.config.max_kv_cache_tokens, reserved_tokens) // 2
        self.waiting.extendleft(group.requests for group in reversed(self.running))
        self.running = []
        self.runner.release_memory()
