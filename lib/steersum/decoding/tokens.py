"""Helpers for lists of token ids."""

from bisect import bisect_left
from collections.abc import Sequence


def count_common_tokens(*sequences: list[int]) -> int:
    """Return the length of the longest prefix that all `sequences` share."""
    # The lexicographic extremes bound all the others. Comparing slices is far faster than a Python loop.
    first, last = min(sequences), max(sequences)
    return bisect_left(range(len(first)), True, key=lambda index: first[: index + 1] != last[: index + 1])


def get_shared_prefix(prompts: Sequence[list[int]]) -> list[int]:
    """Return the longest common prefix that leaves each prompt one token, from which its logits come."""
    return prompts[0][: min(count_common_tokens(*prompts), min(map(len, prompts)) - 1)]
