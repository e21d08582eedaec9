"""The runner for CUDA: a static paged KV cache, one attention launch per layer, and CUDA graphs."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from steersum.decoding.attention import run_model
from steersum.decoding.cuda_graphs import GraphCache
from steersum.decoding.kv_cache import PADDING_SLOT, SHARED_ROW, PagedKVCache, PagedRows, get_block_size
from steersum.decoding.model_runner import GIB, ModelRunner, SchedulerConfig, get_kv_cache_shape
from steersum.decoding.paged_attention import PagedBatch
from steersum.decoding.tokens import get_shared_prefix
from steersum.models.device import copy_to_device

MAX_NUM_SEQS = 256
MAX_SLOT_COUNT = 2**17  # More would take memory from other programs and add no speed.
PREFILL_CHUNK_SIZE = 4096
DECODE_TILE_SIZE = 16

type IntArray = NDArray[np.int64]


def round_up_to_bucket(size: int, max_step: int) -> int:
    """Round up to a power of 2, or past `max_step` to a multiple of it, so that few graphs are captured."""
    step = min(max_step, 1 << (size - 1).bit_length())
    return -(-size // step) * step


def build_tiles(spans: Sequence[tuple[PagedRows, int]], tile_size: int, *, padded: bool) -> Tensor:
    """Split each group's newest tokens into tiles. `spans` gives the groups with their token counts."""
    tiles: list[tuple[int, int, int, IntArray]] = []
    first_token = 0
    for group, token_count in spans:
        for start in range(0, token_count, tile_size):
            end = min(start + tile_size, token_count)
            visible_slots = group.used_slots - token_count + end  # Later slots hold later tokens.
            tiles.append((first_token + start, end - start, visible_slots, group.blocks))
        first_token += token_count
    tile_count, block_count = len(tiles), max(len(group.blocks) for group, _ in spans)
    if padded:
        tile_count, block_count = (
            round_up_to_bucket(tile_count, 8),
            round_up_to_bucket(max(block_count, 512), 4096),
        )
    table = np.zeros((tile_count, 3 + block_count), dtype=np.int64)
    for row, (*header, blocks) in zip(table, tiles, strict=False):
        row[:3] = header
        row[3 : 3 + len(blocks)] = blocks
    return torch.from_numpy(table)


class PagedRunner(ModelRunner[PagedRows]):
    """A batch of tokens is an array [4, token_count] of token ids, positions, row ids and slots."""

    def __init__(self, model: Any, max_slot_count: int = MAX_SLOT_COUNT) -> None:
        super().__init__(model)
        self.max_slot_count = max_slot_count
        self.cache_shape = get_kv_cache_shape(model)
        self.graphs = GraphCache(model.device)
        group_size = model.config.num_attention_heads // self.cache_shape.num_key_value_heads
        self.prefill_tile_size = max(1, get_block_size(self.cache_shape) // group_size)
        self.decode_tile_size = min(DECODE_TILE_SIZE, self.prefill_tile_size)

    @cached_property
    def kv_cache(self) -> PagedKVCache:
        """Allocated at first use. It leaves a part of the free memory to activations and other models."""
        slot_count, device = self.max_slot_count, self.model.device
        if device.type == "cuda":
            torch.cuda.empty_cache()
            free_bytes = torch.cuda.mem_get_info(device)[0]
            cache_bytes = max(free_bytes // 2, int(0.85 * free_bytes) - 2 * GIB)
            slot_count = min(slot_count, cache_bytes // self.cache_shape.bytes_per_token)
        return PagedKVCache(self.cache_shape, slot_count, device)

    def get_scheduler_config(self) -> SchedulerConfig:
        # The margin covers each group's partly filled last block, and `compute_logits`.
        slot_count = self.kv_cache.block_count * self.kv_cache.block_size
        return SchedulerConfig(MAX_NUM_SEQS, max_kv_cache_tokens=int(0.97 * slot_count) - 512)

    def prefill_prompts(self, prompts: Sequence[list[int]], max_new_tokens: int) -> tuple[PagedRows, Tensor]:
        prefix = get_shared_prefix(prompts)
        suffixes = [prompt[len(prefix) :] for prompt in prompts]
        slot_count = len(prefix) + sum(map(len, suffixes)) + len(prompts) * max_new_tokens
        group = self.kv_cache.allocate_group(prefix, [len(prompt) for prompt in prompts], slot_count)

        new_prefix = prefix[group.used_slots :]
        token_ids, positions = list(new_prefix), list(range(group.used_slots, len(prefix)))
        row_ids = [SHARED_ROW] * len(new_prefix)
        for row_id, suffix in enumerate(suffixes):
            token_ids += suffix
            positions += range(len(prefix), len(prefix) + len(suffix))
            row_ids += [row_id] * len(suffix)
        last_indices = len(new_prefix) - 1 + np.array(list(accumulate(map(len, suffixes))))
        logits = self._prefill_tokens(group, np.array([token_ids, positions, row_ids]), last_indices)
        self.kv_cache.keep_prefix(group)
        return group, logits

    def decode_step(self, caches: Sequence[PagedRows], token_ids: list[int]) -> Tensor:
        row_count = len(token_ids)
        tokens = np.zeros((4, round_up_to_bucket(row_count, 32)), dtype=np.int64)
        tokens[3] = PADDING_SLOT
        tokens[:, :row_count] = (
            token_ids,
            [position for group in caches for position in group.next_positions],
            [row_id for group in caches for row_id in group.row_ids],
            np.concatenate([self.kv_cache.append_slots(group, len(group.row_ids)) for group in caches]),
        )
        for group in caches:
            group.next_positions = [position + 1 for position in group.next_positions]
        tiles = build_tiles(
            [(group, len(group.row_ids)) for group in caches], self.decode_tile_size, padded=True
        )
        with self._select_device():
            return self.graphs.run_function(self._run_decode_batch, torch.from_numpy(tokens), tiles)[
                :row_count
            ]

    def compute_logits(self, token_ids: list[int]) -> Tensor:
        group = self.kv_cache.allocate_group([], [len(token_ids)], len(token_ids))
        positions = np.arange(len(token_ids))
        return self._prefill_tokens(
            group, np.array([token_ids, positions, np.zeros_like(positions)]), positions
        )

    def clear_prefix_cache(self) -> None:
        self.kv_cache.last_prefix = None

    def release_memory(self) -> None:
        """Free the cache and the graphs that point into it. The next cache fits the memory free by then."""
        self.graphs = GraphCache(self.model.device)
        vars(self).pop("kv_cache", None)

    def _select_device(self) -> AbstractContextManager[Any]:
        """Triton and CUDA graphs use the current device, whichever the tensors are on."""
        return torch.cuda.device(self.model.device) if self.model.device.type == "cuda" else nullcontext()

    def _prefill_tokens(self, group: PagedRows, tokens: IntArray, logits_to_keep: IntArray) -> Tensor:
        """Write `tokens` [3, token_count] to the next slots of `group`, in chunks that bound activations."""
        logits = []
        for start in range(0, tokens.shape[1], PREFILL_CHUNK_SIZE):
            chunk = tokens[:, start : start + PREFILL_CHUNK_SIZE]
            chunk_size = chunk.shape[1]
            chunk = np.vstack([chunk, self.kv_cache.append_slots(group, chunk_size)])
            tiles = build_tiles([(group, chunk_size)], self.prefill_tile_size, padded=False)
            kept = logits_to_keep[(start <= logits_to_keep) & (logits_to_keep < start + chunk_size)] - start
            inputs = [
                copy_to_device(torch.as_tensor(array), self.model.device) for array in (chunk, tiles, kept)
            ]
            with self._select_device():
                logits.append(self._run_batch(self.prefill_tile_size, *inputs))
        return torch.cat(logits)

    def _run_decode_batch(self, tokens: Tensor, tiles: Tensor) -> Tensor:
        return self._run_batch(self.decode_tile_size, tokens, tiles)

    def _run_batch(
        self, tile_size: int, tokens: Tensor, tiles: Tensor, logits_to_keep: Tensor | int = 0
    ) -> Tensor:
        token_ids, positions, row_ids, slots = tokens
        self.kv_cache.slot_rows.index_copy_(0, slots, row_ids.int())
        self.kv_cache.slot_positions.index_copy_(0, slots, positions.int())
        batch = PagedBatch(self.kv_cache, slots, row_ids, positions, tiles, tile_size)
        return run_model(self.model, batch, token_ids, positions, logits_to_keep)
