"""The runner for CPUs: it prefills a shared prefix once, and decodes the rows of several groups together."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from steersum.decoding.attention import run_model
from steersum.decoding.model_runner import ModelRunner
from steersum.decoding.prefix_attention import (
    EMPTY_POSITION,
    CacheFilled,
    LayerCaches,
    Prefix,
    Segment,
    SegmentBatch,
)
from steersum.decoding.tokens import count_common_tokens, get_shared_prefix

SLOT_INCREMENT = 16  # Rows grow by this many slots, because matrix libraries compile a kernel per shape.


@dataclass
class PrefixRows:
    """The KV cache of one group. Rows are padded on the left, so all write their next token to one slot."""

    prefix: Prefix
    layers: LayerCaches  # [num_key_value_heads, row_count, slot_count, head_dim]
    slot_positions: Tensor  # [row_count, slot_count]
    used_slots: int

    def keep_rows(self, rows: list[int]) -> None:
        self.slot_positions = self.slot_positions[rows]
        for layer_index, (keys, values) in self.layers.items():
            indices = torch.tensor(rows, device=keys.device)
            self.layers[layer_index] = keys.index_select(1, indices), values.index_select(1, indices)

    def append_slot(self) -> Segment:
        """Reserve the slot of each row's next token."""
        slot = self.used_slots
        if slot == self.slot_positions.shape[1]:
            added = SLOT_INCREMENT - slot % SLOT_INCREMENT
            self.slot_positions = pad(self.slot_positions, (0, added), value=EMPTY_POSITION)
            for layer_index, (keys, values) in self.layers.items():
                self.layers[layer_index] = pad(keys, (0, 0, 0, added)), pad(values, (0, 0, 0, added))
        self.slot_positions[:, slot] = self.slot_positions[:, slot - 1] + 1
        self.used_slots += 1
        return Segment(self.prefix, self.slot_positions, slice(slot, slot + 1), self.layers)


def create_segment(prefix: Prefix, token_count: int) -> Segment:
    """Return the segment of one new row that follows `prefix`."""
    return Segment(prefix, len(prefix.token_ids) + torch.arange(token_count)[None], slice(0, token_count))


def stack_segments(segments: list[Segment]) -> PrefixRows:
    """Join prefilled segments of one row each."""
    slot_count = max(segment.token_count for segment in segments)

    def stack_rows(rows: Sequence[Tensor]) -> Tensor:
        return torch.cat([pad(row, (0, 0, slot_count - row.shape[2], 0)) for row in rows], dim=1)

    layers = {}
    for layer_index in segments[0].row_layers:
        keys, values = zip(*(segment.row_layers[layer_index] for segment in segments), strict=True)
        layers[layer_index] = stack_rows(keys), stack_rows(values)
    positions = [
        pad(segment.slot_positions, (slot_count - segment.token_count, 0), value=EMPTY_POSITION)
        for segment in segments
    ]
    return PrefixRows(segments[0].prefix, layers, torch.cat(positions), slot_count)


class PrefixRunner(ModelRunner[PrefixRows]):
    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.chunk_size = 128 if model.device.type == "cpu" else 2048  # keeps activations in the CPU's cache
        self.cached_prefixes = [Prefix()]  # A later call with another intent reuses the last articles.

    def prefill_prompts(self, prompts: Sequence[list[int]], max_new_tokens: int) -> tuple[PrefixRows, Tensor]:
        prefix = self._prefill_prefix(get_shared_prefix(prompts))
        suffixes = [tuple(prompt[len(prefix.token_ids) :]) for prompt in prompts]
        distinct_suffixes = list(dict.fromkeys(suffixes))
        segments = [create_segment(prefix, len(suffix)) for suffix in distinct_suffixes]
        token_ids = [token_id for suffix in distinct_suffixes for token_id in suffix]
        last_indices = torch.tensor(list(accumulate(map(len, distinct_suffixes)))) - 1
        logits = self._run_batch(SegmentBatch(segments), token_ids, last_indices)
        row_indices = [distinct_suffixes.index(suffix) for suffix in suffixes]
        return stack_segments([segments[index] for index in row_indices]), logits[row_indices]

    def decode_step(self, caches: Sequence[PrefixRows], token_ids: list[int]) -> Tensor:
        self.cached_prefixes = [rows.prefix for rows in caches]
        return self._run_batch(SegmentBatch([rows.append_slot() for rows in caches]), token_ids)

    def compute_logits(self, token_ids: list[int]) -> Tensor:
        return self._run_batch(SegmentBatch([create_segment(Prefix(), len(token_ids))]), token_ids)

    def clear_prefix_cache(self) -> None:
        self.cached_prefixes = [Prefix()]

    def _prefill_prefix(self, token_ids: list[int]) -> Prefix:
        """Compute the keys and values of `token_ids`, continuing the cached prefix that matches longest."""
        cached = max(
            self.cached_prefixes, key=lambda prefix: count_common_tokens(prefix.token_ids, token_ids)
        )
        cached_length = count_common_tokens(cached.token_ids, token_ids)
        layers = {
            layer_index: (keys[:, :cached_length].contiguous(), values[:, :cached_length].contiguous())
            for layer_index, (keys, values) in cached.layers.items()
        }
        last_layer_index = self.model.config.num_hidden_layers - 1
        for start in range(cached_length, len(token_ids), self.chunk_size):
            chunk = token_ids[start : start + self.chunk_size]
            segment = create_segment(Prefix(token_ids[:start], layers), len(chunk))
            with suppress(CacheFilled):
                self._run_batch(SegmentBatch([segment], stop_layer_index=last_layer_index), chunk)
            for layer_index, (row_keys, row_values) in segment.row_layers.items():
                keys, values = row_keys[:, 0], row_values[:, 0]
                if start:
                    keys = torch.cat([layers[layer_index][0], keys], dim=1)
                    values = torch.cat([layers[layer_index][1], values], dim=1)
                layers[layer_index] = keys, values
        self.cached_prefixes.append(Prefix(token_ids, layers))
        return self.cached_prefixes[-1]

    def _run_batch(
        self, batch: SegmentBatch, token_ids: list[int], logits_to_keep: Tensor | int = 0
    ) -> Tensor:
        device = self.model.device
        positions = torch.cat([segment.new_positions.flatten() for segment in batch.segments]).to(device)
        return run_model(self.model, batch, torch.tensor(token_ids, device=device), positions, logits_to_keep)
