"""The runner for every architecture: the model's own attention and cache, one row at a time."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from steersum.decoding.model_runner import ModelRunner


@dataclass
class SeparateCaches:
    """One cache of transformers per row."""

    caches: list[Any]

    def keep_rows(self, rows: list[int]) -> None:
        self.caches = [self.caches[row] for row in rows]


class DefaultRunner(ModelRunner[SeparateCaches]):
    """Runs one forward pass per row. Without padding, it is correct for recurrent models too."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        parameters = inspect.signature(model.forward).parameters
        self.cache_argument = next(filter(parameters.get, ("cache", "cache_params")), "past_key_values")
        self.forward_options: dict[str, Any] = {"use_cache": True}
        if "logits_to_keep" in parameters:
            self.forward_options["logits_to_keep"] = 1

    def prefill_prompts(
        self, prompts: Sequence[list[int]], max_new_tokens: int
    ) -> tuple[SeparateCaches, Tensor]:
        caches, logits = zip(*(self._run_model(None, prompt) for prompt in prompts), strict=True)
        return SeparateCaches(list(caches)), torch.stack(logits)

    def decode_step(self, caches: Sequence[SeparateCaches], token_ids: list[int]) -> Tensor:
        row_caches = [cache for group in caches for cache in group.caches]
        rows = zip(row_caches, token_ids, strict=True)
        return torch.stack([self._run_model(cache, [token_id])[1] for cache, token_id in rows])

    def compute_logits(self, token_ids: list[int]) -> Tensor:
        return self.model(torch.tensor([token_ids], device=self.model.device)).logits[0]

    def _run_model(self, cache: Any, token_ids: list[int]) -> tuple[Any, Tensor]:
        input_ids = torch.tensor([token_ids], device=self.model.device)
        output = self.model(input_ids, **{self.cache_argument: cache}, **self.forward_options)
        return getattr(output, self.cache_argument), output.logits[0, -1]
