"""Fused attention over the paged KV cache, in Triton: one launch for all groups, with no mask in memory.

A tile is a run of tokens of one group. One program attends one tile's queries, for one key-value head, to a
split of the group's blocks. A second kernel merges the splits by their log-sum-exp (flash-decoding), so that
a small batch still fills the GPU.
"""

from dataclasses import dataclass

import torch
import triton
import triton.language as tl
from torch import Tensor

from steersum.decoding.kv_cache import SHARED_ROW, PagedKVCache

LOG2_E = 1.4426950408889634
NO_WINDOW = 2**30
TARGET_PROGRAM_COUNT = 2048  # several waves of programs on the largest GPUs
MAX_SPLIT_COUNT = 16
LAUNCH_OPTIONS = {"num_warps": 4, "num_stages": 3, "enable_fp_fusion": True}


@triton.jit(
    do_not_specialize=["token_count", "tile_stride", "window"],
    do_not_specialize_on_alignment=["token_rows", "token_positions"],
)
def attend_tiles(  # type: ignore[no-untyped-def]
    queries,  # [token_count, heads, HEAD_DIM]
    keys,  # [key-value heads, slot_count, HEAD_DIM]
    values,
    token_rows,  # [token_count]
    token_positions,
    slot_rows,  # [slot_count]
    slot_positions,
    tiles,  # [tile_count, tile_stride]: first token, token count, slot count, then the block table
    split_outputs,  # [splits, token_count, heads, HEAD_DIM]
    split_lse,  # [splits, token_count, heads], in base 2
    query_token_stride,
    query_head_stride,
    cache_head_stride,
    token_count,
    tile_stride,
    log2_scale,
    window,
    SHARED: tl.constexpr,
    GROUP_SIZE: tl.constexpr,  # query heads per key-value head
    HEAD_DIM: tl.constexpr,
    BLOCK_M: tl.constexpr,  # queries per program: tokens times GROUP_SIZE, padded
    BLOCK_N: tl.constexpr,  # slots per block
    BLOCK_D: tl.constexpr,  # HEAD_DIM, padded
):
    tile = tiles + tl.program_id(0) * tile_stride
    kv_head = tl.program_id(1).to(tl.int64)
    split = tl.program_id(2)
    slot_count = tl.load(tile + 2).to(tl.int32)

    query_indices, dims = tl.arange(0, BLOCK_M), tl.arange(0, BLOCK_D)
    tokens = tl.load(tile) + query_indices // GROUP_SIZE
    heads = kv_head * GROUP_SIZE + query_indices % GROUP_SIZE
    is_query = query_indices < tl.load(tile + 1) * GROUP_SIZE
    is_dim = dims[None, :] < HEAD_DIM
    query_offsets = tokens * query_token_stride + heads * query_head_stride
    query = tl.load(queries + query_offsets[:, None] + dims[None, :], is_query[:, None] & is_dim, other=0.0)
    query_rows = tl.load(token_rows + tokens, is_query, other=0).to(tl.int32)
    query_positions = tl.load(token_positions + tokens, is_query, other=0).to(tl.int32)

    max_score = tl.full([BLOCK_M], -1e30, tl.float32)
    prob_sum = tl.zeros([BLOCK_M], tl.float32)
    output = tl.zeros([BLOCK_M, BLOCK_D], tl.float32)
    block_count = (slot_count + BLOCK_N - 1) // BLOCK_N
    split_size = (block_count + tl.num_programs(2) - 1) // tl.num_programs(2)
    for block_index in range(split * split_size, tl.minimum((split + 1) * split_size, block_count)):
        slots = tl.load(tile + 3 + block_index) * BLOCK_N + tl.arange(0, BLOCK_N)
        is_written = block_index * BLOCK_N + tl.arange(0, BLOCK_N) < slot_count
        cache_offsets = kv_head * cache_head_stride + slots[:, None] * HEAD_DIM + dims[None, :]
        key = tl.load(keys + cache_offsets, is_written[:, None] & is_dim, other=0.0)
        value = tl.load(values + cache_offsets, is_written[:, None] & is_dim, other=0.0)

        key_rows = tl.load(slot_rows + slots)[None, :]
        distance = query_positions[:, None] - tl.load(slot_positions + slots)[None, :]
        is_in_row = (key_rows == SHARED) | (key_rows == query_rows[:, None])
        is_visible = is_written[None, :] & is_in_row & (distance >= 0) & (distance < window)
        scores = tl.dot(query, tl.trans(key), input_precision="ieee") * log2_scale
        scores = tl.where(is_visible, scores, float("-inf"))

        new_max_score = tl.maximum(max_score, tl.max(scores, 1))
        correction = tl.exp2(max_score - new_max_score)
        probs = tl.exp2(scores - new_max_score[:, None])
        prob_sum = prob_sum * correction + tl.sum(probs, 1)
        output = tl.dot(probs.to(value.dtype), value, output * correction[:, None], input_precision="ieee")
        max_score = new_max_score

    prob_sum = tl.maximum(prob_sum, 1e-30)  # A split may hold no visible slot.
    output_rows = (split * token_count + tokens) * tl.num_programs(1) * GROUP_SIZE + heads
    output_offsets = output_rows[:, None] * HEAD_DIM + dims[None, :]
    tl.store(split_outputs + output_offsets, output / prob_sum[:, None], is_query[:, None] & is_dim)
    tl.store(split_lse + output_rows, max_score + tl.log2(prob_sum), is_query)


@triton.jit(do_not_specialize=["split_count"])
def merge_splits(  # type: ignore[no-untyped-def]
    split_outputs,
    split_lse,
    outputs,
    split_count,
    HEAD_DIM: tl.constexpr,
    BLOCK_S: tl.constexpr,
    BLOCK_D: tl.constexpr,
):
    """One program per token and head."""
    output_row = tl.program_id(0).to(tl.int64)
    splits, dims = tl.arange(0, BLOCK_S), tl.arange(0, BLOCK_D)
    split_rows = splits * tl.num_programs(0) + output_row
    is_split, is_dim = splits < split_count, dims < HEAD_DIM
    lse = tl.load(split_lse + split_rows, is_split, other=float("-inf"))
    weights = tl.exp2(lse - tl.max(lse, 0))
    offsets = split_rows[:, None] * HEAD_DIM + dims[None, :]
    partial_outputs = tl.load(split_outputs + offsets, is_split[:, None] & is_dim[None, :], other=0.0)
    output = tl.sum(partial_outputs * weights[:, None], 0) / tl.sum(weights, 0)
    tl.store(outputs + output_row * HEAD_DIM + dims, output, is_dim)


@dataclass
class PagedBatch:
    """The `AttentionBatch` of the paged cache. All its tensors are on the device."""

    cache: PagedKVCache
    slots: Tensor  # [token_count], like `rows` and `positions`
    rows: Tensor
    positions: Tensor
    tiles: Tensor  # as `attend_tiles` reads them
    tile_size: int  # the most tokens in a tile

    def compute_attention(
        self, layer_index: int, query: Tensor, key: Tensor, value: Tensor, scale: float, window: int | None
    ) -> Tensor:
        keys, values = self.cache.keys[layer_index], self.cache.values[layer_index]
        keys.index_copy_(1, self.slots, key.transpose(0, 1))
        values.index_copy_(1, self.slots, value.transpose(0, 1))

        token_count, head_count, head_dim = query.shape
        group_size = head_count // len(keys)
        split_count = min(MAX_SPLIT_COUNT, max(1, TARGET_PROGRAM_COUNT // (len(self.tiles) * len(keys))))
        split_outputs = query.new_empty(split_count, *query.shape, dtype=torch.float32)
        split_lse = query.new_empty(split_count, token_count, head_count, dtype=torch.float32)
        sizes = {"HEAD_DIM": head_dim, "BLOCK_D": max(16, triton.next_power_of_2(head_dim))}
        attend_tiles[len(self.tiles), len(keys), split_count](
            query,
            keys,
            values,
            self.rows,
            self.positions,
            self.cache.slot_rows,
            self.cache.slot_positions,
            self.tiles,
            split_outputs,
            split_lse,
            query.stride(0),
            query.stride(1),
            keys.stride(0),
            token_count,
            self.tiles.stride(0),
            scale * LOG2_E,
            window or NO_WINDOW,
            SHARED=SHARED_ROW,
            GROUP_SIZE=group_size,
            BLOCK_M=max(16, triton.next_power_of_2(self.tile_size * group_size)),
            BLOCK_N=self.cache.block_size,
            **sizes,
            **LAUNCH_OPTIONS,
        )
        outputs = query.new_empty(query.shape)
        merge_splits[(token_count * head_count,)](
            split_outputs,
            split_lse,
            outputs,
            split_count,
            BLOCK_S=1 if split_count == 1 else MAX_SPLIT_COUNT,
            num_warps=1,
            **sizes,
        )
        return outputs
