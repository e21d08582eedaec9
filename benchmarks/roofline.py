"""The roofline model: the least decoding time that a device's matrix rate and memory bandwidth allow."""

import timeit
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch

from steersum.decoding.tokens import count_common_tokens

REPEAT_COUNT = 5


class DeviceLimits(NamedTuple):
    flops: float  # floating-point operations a second, on a large matrix product
    bandwidth: float  # bytes a second, on reading a large array


def measure_device_limits(device: torch.device, dtype: torch.dtype) -> DeviceLimits:
    size = 2048 if device.type == "cpu" else 8192
    matrix = torch.randn(size, size).to(device, dtype)
    array = torch.ones(2**28 if device.type == "cpu" else 2**31, device=device)
    flops = 2 * size**3 / _time_best(lambda: matrix @ matrix.T)
    return DeviceLimits(flops, array.nbytes / _time_best(array.sum))


def _time_best(operation: Callable[[], torch.Tensor]) -> float:
    # Reading one element waits for an asynchronous device.
    return min(timeit.repeat(lambda: operation().flatten()[0].item(), repeat=REPEAT_COUNT, number=1))


def estimate_floor_seconds(
    model: Any,
    prompts: Sequence[list[int]],
    new_tokens: int,
    limits: DeviceLimits,
    batched_articles: int = 1,
    weight_size: int | None = None,
) -> float:
    """Return the prefill's operations over the matrix rate, plus the roofline time of each decode step.

    Each distinct prompt token is computed once, and the KV cache of the shared prefix is stored once.
    `batched_articles` like this one share each read of the weights. `weight_size` is the bytes of a
    weight, if it is quantised.
    """
    config, item_size = model.config, model.dtype.itemsize
    head_parameters = model.get_output_embeddings().weight.numel()
    body_parameters = model.num_parameters() - head_parameters * (1 if config.tie_word_embeddings else 2)
    head_dim = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    kv_heads = getattr(config, "num_key_value_heads", config.num_attention_heads)
    attention_flops_per_key = 4 * config.num_hidden_layers * config.num_attention_heads * head_dim
    kv_bytes_per_token = 2 * config.num_hidden_layers * kv_heads * head_dim * item_size

    prefix_length = count_common_tokens(*prompts)
    positions = list(range(prefix_length))
    for prompt in set(map(tuple, prompts)):
        positions += range(prefix_length, len(prompt))
    prefill_flops = sum(2 * body_parameters + attention_flops_per_key * position for position in positions)

    seconds = prefill_flops / limits.flops
    parameters = body_parameters + head_parameters
    for step in range(1, new_tokens):
        lengths = [len(prompt) + step for prompt in prompts]
        step_flops = sum(2 * parameters + attention_flops_per_key * length for length in lengths)
        cached_tokens = prefix_length + sum(length - prefix_length for length in lengths)
        step_bytes = (
            parameters * (weight_size or item_size) / batched_articles + kv_bytes_per_token * cached_tokens
        )
        seconds += max(step_flops / limits.flops, step_bytes / limits.bandwidth)
    return seconds
