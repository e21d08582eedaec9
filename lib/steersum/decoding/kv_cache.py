"""A paged KV cache: one static allocation, lent to groups of rows in blocks of slots.

A group's slots hold its shared prefix and then the tokens of all its rows, in the order of writing. Each slot
records its row and its position, from which the attention kernel derives the mask.
"""

from dataclasses import dataclass
from weakref import WeakSet

import numpy as np
import torch
from numpy.typing import NDArray

from steersum.decoding.model_runner import KVCacheShape
from steersum.decoding.tokens import count_common_tokens

SHARED_ROW = -1  # the row id of a prefix token, which every row of its group sees
PADDING_SLOT = 0  # Block 0 is never lent. Tokens that only pad a batch write their keys there.
BLOCK_BYTES = 16 * 1024  # One head's keys of one block. It keeps the kernel within every GPU's shared memory.


@dataclass(eq=False)
class PagedRows:
    """One group's share of the cache. Its blocks are free again once this object is garbage."""

    prefix: list[int]
    blocks: NDArray[np.int64]
    used_slots: int
    row_ids: list[int]
    next_positions: list[int]

    def keep_rows(self, rows: list[int]) -> None:
        self.row_ids = [self.row_ids[row] for row in rows]
        self.next_positions = [self.next_positions[row] for row in rows]


def get_block_size(shape: KVCacheShape) -> int:
    padded_head_dim = 1 << (shape.head_dim - 1).bit_length()
    return min(64, max(16, BLOCK_BYTES // (padded_head_dim * shape.dtype.itemsize)))


class PagedKVCache:
    def __init__(self, shape: KVCacheShape, slot_count: int, device: torch.device) -> None:
        self.block_size = get_block_size(shape)
        self.block_count = slot_count // self.block_size
        slot_count = self.block_count * self.block_size
        size = (2, shape.layer_count, shape.num_key_value_heads, slot_count, shape.head_dim)
        self.keys, self.values = torch.empty(size, dtype=shape.dtype, device=device)
        self.slot_rows, self.slot_positions = torch.zeros(2, slot_count, dtype=torch.int32, device=device)
        self.groups: WeakSet[PagedRows] = WeakSet()
        self.last_prefix: PagedRows | None = None  # kept for a later call with another intent

    def allocate_group(self, prefix: list[int], row_lengths: list[int], slot_count: int) -> PagedRows:
        """Lend `slot_count` slots. `used_slots` of the result counts the prefix tokens already cached.

        Raises `torch.OutOfMemoryError` if too few blocks are free.
        """
        shared_blocks = self._find_prefix_blocks(prefix)
        self.last_prefix = None
        is_free = np.ones(self.block_count, dtype=bool)
        is_free[0] = False
        for blocks in (shared_blocks, *(group.blocks for group in self.groups)):
            is_free[blocks] = False
        new_block_count = -(-slot_count // self.block_size) - len(shared_blocks)
        new_blocks = np.flatnonzero(is_free)[:new_block_count]
        if len(new_blocks) < new_block_count:
            raise torch.OutOfMemoryError(f"The KV cache has no room for slot_count={slot_count}.")
        blocks = np.concatenate([shared_blocks, new_blocks])
        cached_length = len(shared_blocks) * self.block_size
        group = PagedRows(prefix, blocks, cached_length, list(range(len(row_lengths))), row_lengths)
        self.groups.add(group)
        return group

    def keep_prefix(self, group: PagedRows) -> None:
        """Keep the prefilled prefix of `group` after the group ends, until the next allocation."""
        full_blocks = group.blocks[: len(group.prefix) // self.block_size]
        self.last_prefix = PagedRows(group.prefix, full_blocks, len(group.prefix), [], [])
        self.groups.add(self.last_prefix)

    def append_slots(self, group: PagedRows, count: int) -> NDArray[np.int64]:
        """Mark the next `count` slots of `group` as used, and return their indices in the cache."""
        offsets = np.arange(group.used_slots, group.used_slots + count)
        group.used_slots += count
        return group.blocks[offsets // self.block_size] * self.block_size + offsets % self.block_size

    def _find_prefix_blocks(self, prefix: list[int]) -> NDArray[np.int64]:
        """Return the longest run of full blocks that already hold the start of `prefix`."""
        matches = [
            group.blocks[: count_common_tokens(group.prefix, prefix) // self.block_size]
            for group in self.groups
            if group.used_slots >= len(group.prefix)
        ]
        return max(matches, key=len, default=np.zeros(0, dtype=np.int64))
