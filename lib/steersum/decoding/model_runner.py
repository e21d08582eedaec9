"""What the scheduler needs from a model: prefill, a decode step, and the limits of the device."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch import Tensor

from steersum.models.int8 import is_int8_model

GIB = 2**30


@dataclass
class SchedulerConfig:
    """A waiting group joins the batch while the batch is below these limits."""

    max_num_seqs: int
    max_kv_cache_tokens: int
    max_prefill_tokens: float = math.inf  # bounds the work that is lost when a run is killed


class RowCache(Protocol):
    """The KV cache of one group's rows."""

    def keep_rows(self, rows: list[int]) -> None:
        """Drop every row whose index is not in `rows`."""


class ModelRunner[Cache: RowCache](ABC):
    def __init__(self, model: Any) -> None:
        self.model = model

    @abstractmethod
    def prefill_prompts(self, prompts: Sequence[list[int]], max_new_tokens: int) -> tuple[Cache, Tensor]:
        """Return the cache of one row per prompt, and the next-token logits [len(prompts), vocab_size]."""

    @abstractmethod
    def decode_step(self, caches: Sequence[Cache], token_ids: list[int]) -> Tensor:
        """Append one of `token_ids` to each row of `caches`, and return logits [row_count, vocab_size]."""

    @abstractmethod
    def compute_logits(self, token_ids: list[int]) -> Tensor:
        """Return the logits [len(token_ids), vocab_size] at every position of one sequence."""

    def clear_prefix_cache(self) -> None:  # noqa: B027
        """Forget the prefixes that were kept for later prompts."""

    def release_memory(self) -> None:
        """Free what can be rebuilt. No row may be running."""
        self.clear_prefix_cache()

    def get_scheduler_config(self) -> SchedulerConfig:
        bytes_per_token = get_kv_cache_shape(self.model).bytes_per_token
        if self.model.device.type == "cuda":
            torch.cuda.empty_cache()
            free_bytes = torch.cuda.mem_get_info(self.model.device)[0]
            return SchedulerConfig(max_num_seqs=128, max_kv_cache_tokens=free_bytes // 2 // bytes_per_token)
        # int8 weights are chosen where memory is short. With 3B of them, this keeps the process under 6 GB.
        cache_bytes = 3 * GIB // 2 if is_int8_model(self.model) else 3 * GIB
        # Past about 40 rows a CPU is compute-bound, and more rows only delay each result.
        return SchedulerConfig(40, cache_bytes // bytes_per_token, max_prefill_tokens=12_000)


@dataclass(frozen=True)
class KVCacheShape:
    layer_count: int
    num_key_value_heads: int
    head_dim: int
    dtype: torch.dtype

    @property
    def bytes_per_token(self) -> int:
        return 2 * self.layer_count * self.num_key_value_heads * self.head_dim * self.dtype.itemsize


def get_kv_cache_shape(model: Any) -> KVCacheShape:
    config = model.config.get_text_config()
    num_attention_heads = getattr(config, "num_attention_heads", 1)
    return KVCacheShape(
        layer_count=config.num_hidden_layers,
        num_key_value_heads=getattr(config, "num_key_value_heads", None) or num_attention_heads,
        head_dim=getattr(config, "head_dim", None) or config.hidden_size // num_attention_heads,
        dtype=model.dtype,
    )
