"""Beam search in which the beams of one input share its cross-attention keys and values.

By default `generate` projects the encoder states once for each beam, and copies the result at every step.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForSeq2SeqLM

from steersum.models.cache import get_cached_model
from steersum.models.linear import pack_weights
from steersum.models.loading import load_pretrained
from steersum.models.spec import ModelSpec
from steersum.trained.generation_config import normalize_max_length

BART_MODEL_TYPES = ("bart", "mbart", "pegasus", "bigbird_pegasus")


def get_seq2seq_model(spec: ModelSpec) -> tuple[Any, Any]:
    """Return the cached model and tokenizer. DANCER and FactorSum use two models at once."""
    return get_cached_model(_load_seq2seq_model, spec, max_count=2)


@contextmanager
def share_cross_attention(model: Any, num_beams: int) -> Iterator[None]:
    """Within the block, compute a BART-like model's cross-attention once for every `num_beams` rows."""
    layers = model.get_decoder().layers if model.config.model_type in BART_MODEL_TYPES else []
    original_forwards = {layer.encoder_attn: layer.encoder_attn.forward for layer in layers}
    for attention, forward in original_forwards.items():
        attention.forward = partial(_attend_across_beams, forward, num_beams)
    try:
        yield
    finally:
        for attention, forward in original_forwards.items():
            attention.forward = forward


def _load_seq2seq_model(spec: ModelSpec) -> tuple[Any, Any]:
    model, tokenizer = load_pretrained(AutoModelForSeq2SeqLM, spec)
    normalize_max_length(model.generation_config)
    model._reorder_cache = _reorder_self_attention_cache
    if model.config.model_type in BART_MODEL_TYPES:
        if model.device.type == "cpu" and model.dtype == torch.bfloat16:
            model.set_attn_implementation("eager")  # There it is faster than the fused kernel.
        pack_weights(model)
    return model, tokenizer


def _attend_across_beams(
    forward: Callable[..., Any],
    num_beams: int,
    hidden_states: Tensor,
    key_value_states: Tensor,
    attention_mask: Tensor | None,
    **kwargs: Any,
) -> tuple[Tensor, None]:
    """Treat beams as query positions: [batch_size * num_beams, 1, dim] as [batch_size, num_beams, dim]."""
    encoder_states = key_value_states[::num_beams]
    queries = hidden_states.reshape(len(encoder_states), -1, hidden_states.shape[-1])
    if attention_mask is not None:
        attention_mask = attention_mask[::num_beams, :, :1]
    output = forward(queries, key_value_states=encoder_states, attention_mask=attention_mask, **kwargs)[0]
    return output.reshape(hidden_states.shape), None


def _reorder_self_attention_cache(cache: Any, beam_indices: Tensor) -> Any:
    """The cross-attention cache is equal for all beams of an input, so it needs no reordering."""
    cache.self_attention_cache.reorder_cache(beam_indices)
    return cache
