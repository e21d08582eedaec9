"""Attention for rows that share a prefix, whose keys and values are stored once.

Each row attends to the prefix and to its own tokens in two products under one softmax (Juravsky et al.,
Hydragen, arXiv 2402.05099), so a step reads the prefix once for all rows.

Shapes: H key-value heads, G query heads for each, R rows, T new tokens per row, N prefix tokens, L slots per
row, D head size.
"""

from dataclasses import dataclass, field

import torch
from torch import Tensor

EMPTY_POSITION = 2**30  # Marks a slot without a token: later than every query, so the causal mask hides it.

type LayerCaches = dict[int, tuple[Tensor, Tensor]]  # keys and values by layer index


@dataclass(frozen=True)
class Prefix:
    token_ids: list[int] = field(default_factory=list)
    layers: LayerCaches = field(default_factory=dict)  # [H, N, D]


@dataclass
class Segment:
    """The rows of one prefix during one forward pass. Their new tokens are written to `new_slots`."""

    prefix: Prefix
    slot_positions: Tensor  # [R, L]
    new_slots: slice
    row_layers: LayerCaches = field(default_factory=dict)  # [H, R, L, D]; empty before the rows' first pass
    _masks: dict[tuple[int | None, torch.device], Tensor] = field(default_factory=dict)

    @property
    def token_count(self) -> int:
        return len(self.slot_positions) * (self.new_slots.stop - self.new_slots.start)

    @property
    def new_positions(self) -> Tensor:
        return self.slot_positions[:, self.new_slots]

    def compute_attention(
        self, layer_index: int, query: Tensor, key: Tensor, value: Tensor, window: int | None
    ) -> Tensor:
        """Map the scaled `query` [H, R * T, G, D] and `key`, `value` [H, R * T, D] to [H, R * T, G, D]."""
        row_keys, row_values = self._store_tokens(layer_index, key, value)
        query = query.contiguous()
        if self.prefix.token_ids and not window and query.is_cpu and query.dtype == torch.float32:
            return self._attend_fused(layer_index, query, row_keys, row_values)
        return self._attend_unfused(layer_index, query, row_keys, row_values, window)

    def _store_tokens(self, layer_index: int, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        row_count = len(self.slot_positions)
        key, value = key.unflatten(1, (row_count, -1)), value.unflatten(1, (row_count, -1))
        if layer_index in self.row_layers:
            row_keys, row_values = self.row_layers[layer_index]
            row_keys[:, :, self.new_slots] = key
            row_values[:, :, self.new_slots] = value
        else:
            self.row_layers[layer_index] = key.contiguous(), value.contiguous()
        return self.row_layers[layer_index]

    def _get_mask(self, window: int | None, query: Tensor) -> Tensor:
        """Return the additive mask [R, T, 1, L], or with a `window` [R, T, 1, N + L]. All layers share it."""
        if (window, query.device) not in self._masks:
            key_positions = self.slot_positions
            if window:
                prefix_positions = torch.arange(len(self.prefix.token_ids)).expand(len(key_positions), -1)
                key_positions = torch.cat([prefix_positions, key_positions], dim=1)
            distance = self.new_positions[:, :, None, None] - key_positions[:, None, None, :]
            is_visible = (distance >= 0) & (distance < (window or EMPTY_POSITION))
            self._masks[window, query.device] = torch.where(is_visible, 0.0, -torch.inf).to(query)
        return self._masks[window, query.device]

    def _attend_fused(self, layer_index: int, query: Tensor, row_keys: Tensor, row_values: Tensor) -> Tensor:
        """Run flash attention on the rows and on the prefix, and merge the two by their log-sum-exp."""
        head_count, _, group_size, head_dim = query.shape
        flash_attention = torch._scaled_dot_product_flash_attention_for_cpu
        mask = self._get_mask(None, query).expand(-1, -1, group_size, -1).flatten(1, 2)[None]
        row_query = query.view(head_count, len(self.slot_positions), -1, head_dim)
        row_output, row_lse = flash_attention(row_query, row_keys, row_values, attn_mask=mask, scale=1)

        prefix_keys, prefix_values = self.prefix.layers[layer_index]
        prefix_query = query.view(1, head_count, -1, head_dim)
        output, prefix_lse = flash_attention(prefix_query, prefix_keys[None], prefix_values[None], scale=1)

        row_weight = (row_lse.reshape(prefix_lse.shape) - prefix_lse).sigmoid_()[..., None]
        return output.lerp_(row_output.reshape(output.shape), row_weight).reshape(query.shape)

    def _attend_unfused(
        self, layer_index: int, query: Tensor, row_keys: Tensor, row_values: Tensor, window: int | None
    ) -> Tensor:
        head_count, token_count, group_size, head_dim = query.shape
        row_count, prefix_length = len(self.slot_positions), len(self.prefix.token_ids)
        if prefix_length:
            prefix_keys, prefix_values = self.prefix.layers[layer_index]
            if row_count == 1 and token_count * group_size > head_dim:  # Keys are then smaller than scores.
                row_keys = torch.cat([prefix_keys[:, None], row_keys], dim=2)
                row_values = torch.cat([prefix_values[:, None], row_values], dim=2)
                prefix_length = 0
        # The rows are separate matrices against their own tokens, and one tall matrix against the prefix.
        row_query = query.view(head_count * row_count, -1, head_dim)
        prefix_query = query.view(head_count, -1, head_dim)

        scores = torch.bmm(row_query, row_keys.flatten(0, 1).mT).view(*prefix_query.shape[:2], -1)
        if prefix_length:
            scores = torch.cat([torch.bmm(prefix_query, prefix_keys.mT), scores], dim=-1)
        mask = self._get_mask(window, query)
        scores.view(head_count, row_count, -1, group_size, scores.shape[-1])[..., -mask.shape[-1] :].add_(
            mask
        )
        probs = scores.softmax(-1)

        row_probs = probs[..., prefix_length:].reshape(*row_query.shape[:2], -1)
        output = torch.bmm(row_probs, row_values.flatten(0, 1)).view(prefix_query.shape)
        if prefix_length:
            output += torch.bmm(probs[..., :prefix_length], prefix_values)
        return output.view(query.shape)


class CacheFilled(Exception):
    """Ends a forward pass whose output is not needed, once the last layer has its keys and values."""


@dataclass
class SegmentBatch:
    """The `AttentionBatch` of several segments, whose tokens follow each other in the input."""

    segments: list[Segment]
    stop_layer_index: int | None = None

    def compute_attention(
        self, layer_index: int, query: Tensor, key: Tensor, value: Tensor, scale: float, window: int | None
    ) -> Tensor:
        query = (query * scale).unflatten(1, (key.shape[1], -1)).transpose(0, 1)
        key, value = key.transpose(0, 1), value.transpose(0, 1)
        outputs, start = [], 0
        for segment in self.segments:
            end = start + segment.token_count
            output = segment.compute_attention(
                layer_index, query[:, start:end], key[:, start:end], value[:, start:end], window
            )
            outputs.append(output.transpose(0, 1))
            start = end
        if layer_index == self.stop_layer_index:
            raise CacheFilled
        return torch.cat(outputs).flatten(1, 2)
