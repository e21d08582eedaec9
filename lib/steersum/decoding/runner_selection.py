"""Choosing the fastest runner that is correct for a model and its device."""

__lazy_modules__ = ["steersum.decoding.paged_runner"]  # It imports Triton, which only CUDA installs have.

import warnings
from importlib.util import find_spec
from typing import Any

import torch

from steersum.decoding.attention import ATTENTION_NAME, find_unsupported_arguments
from steersum.decoding.default_runner import DefaultRunner
from steersum.decoding.fused_layers import FUSABLE_MODEL_TYPES, fuse_layers
from steersum.decoding.model_runner import ModelRunner
from steersum.decoding.paged_runner import PagedRunner
from steersum.decoding.prefix_runner import PrefixRunner
from steersum.models.linear import pack_weights

# Architectures in which only attention mixes tokens. Each is tested against `generate`.
PREFIX_SHARING_MODEL_TYPES = FUSABLE_MODEL_TYPES | {
    "gemma", "gemma2", "gemma3_text", "gpt2", "mixtral", "olmo2", "phi3", "qwen3", "qwen3_moe",
}  # fmt: skip
# These rotary embeddings depend on the longest row of a batch, so rows would affect each other.
LENGTH_DEPENDENT_ROPE_TYPES = frozenset({"dynamic", "longrope"})


def create_model_runner(model: Any, *, allow_paged: bool = True) -> ModelRunner[Any]:
    """Return the runner for `model`, whose layers it may replace. `allow_paged` matters only on CUDA."""
    if not can_share_prefix(model):
        return DefaultRunner(model)
    model.set_attn_implementation(ATTENTION_NAME)
    is_on_one_device = len({parameter.device for parameter in model.parameters()}) == 1
    if model.config.model_type in FUSABLE_MODEL_TYPES and is_on_one_device:
        fuse_layers(model)
    pack_weights(model)
    if allow_paged and is_on_one_device and supports_triton(model.device):
        try:
            runner = PagedRunner(model)
            with torch.inference_mode():
                runner.compute_logits([0])
            return runner
        except Exception as error:  # Triton compiles at run time, which needs a C compiler and headers.
            warnings.warn(f"Triton failed, so decoding uses slower attention: {error!r}", stacklevel=2)
    return PrefixRunner(model)


def can_share_prefix(model: Any) -> bool:
    config = model.config
    if config.model_type not in PREFIX_SHARING_MODEL_TYPES:
        return False
    rope = getattr(config, "rope_parameters", None) or {}
    rope_by_layer_type = [parameters for parameters in rope.values() if isinstance(parameters, dict)]
    if any(
        parameters.get("rope_type") in LENGTH_DEPENDENT_ROPE_TYPES
        for parameters in (rope, *rope_by_layer_type)
    ):
        return False
    # A probe of the fusable types would pack int8 layers before they are concatenated.
    return config.model_type in FUSABLE_MODEL_TYPES or not find_unsupported_arguments(model)


def supports_triton(device: torch.device) -> bool:
    if device.type != "cuda" or find_spec("triton") is None:
        return False
    return torch.cuda.get_device_capability(device) >= (8, 0)
