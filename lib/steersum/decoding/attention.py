"""The attention function through which a model of transformers reaches our KV caches.

The new tokens of all rows run as one sequence. The runner passes an `AttentionBatch`, which knows the row and
the cache slot of each token.
"""

from typing import Any, Protocol

import torch
from torch import Tensor
from transformers import AttentionInterface

ATTENTION_NAME = "steersum"


class AttentionBatch(Protocol):
    def compute_attention(
        self, layer_index: int, query: Tensor, key: Tensor, value: Tensor, scale: float, window: int | None
    ) -> Tensor:
        """Cache `key` and `value`, and return the attention output in the shape of `query`.

        `query` is [token_count, num_attention_heads, head_dim], and `key` and `value` are
        [token_count, num_key_value_heads, head_dim]. `window` is the size of a sliding window.
        """


def run_model(
    model: Any, batch: AttentionBatch, token_ids: Tensor, positions: Tensor, logits_to_keep: Tensor | int = 0
) -> Tensor:
    """Return the logits at the indices `logits_to_keep`, by default at all of `token_ids` [token_count]."""
    output = model(
        input_ids=token_ids[None],
        position_ids=positions[None],
        attention_batch=batch,
        use_cache=False,
        logits_to_keep=logits_to_keep,
    )
    return output.logits[0]


def dispatch_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    attention_batch: AttentionBatch,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **arguments: Any,
) -> tuple[Tensor, None]:
    """Implement transformers' attention interface, whose tensors are [1, heads, token_count, head_dim]."""
    query, key, value = (states[0].transpose(0, 1) for states in (query, key, value))
    scale = scaling or query.shape[-1] ** -0.5
    output = attention_batch.compute_attention(module.layer_idx, query, key, value, scale, sliding_window)
    return output[None], None


AttentionInterface.register(ATTENTION_NAME, dispatch_attention)

# The arguments that `dispatch_attention` implements, or that do not change attention at inference.
SUPPORTED_ARGUMENTS = frozenset(
    {"scaling", "sliding_window", "dropout", "position_ids", "use_cache", "output_router_logits"}
)


@torch.inference_mode()
def find_unsupported_arguments(model: Any) -> set[str]:
    """Run `model` on one token, and return the attention arguments that we lack, such as `softcap`."""
    names: set[str] = set()

    def record_arguments(
        module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: Any, **arguments: Any
    ) -> tuple[Tensor, None]:
        names.update(name for name, value in arguments.items() if value is not None and value is not False)
        if not getattr(module, "is_causal", True):
            names.add("is_causal")
        return query.transpose(1, 2), None

    original_implementation = model.config._attn_implementation
    AttentionInterface.register("steersum_probe", record_arguments)
    model.set_attn_implementation("steersum_probe")
    model(torch.zeros(1, 1, dtype=torch.long, device=model.device), use_cache=False)
    model.set_attn_implementation(original_implementation)
    return names - SUPPORTED_ARGUMENTS
