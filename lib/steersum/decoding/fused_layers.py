"""Layers of the Llama family with fewer kernel launches: one QKV product, one gate-up product, one norm."""

from typing import Any

from torch import Tensor, nn

from steersum.decoding.attention import AttentionBatch
from steersum.models.linear import can_concatenate_linears, concatenate_linears

# Their attention, MLP and RMSNorm differ from Llama's only in what the classes below read from them.
FUSABLE_MODEL_TYPES = frozenset({"granite", "llama", "mistral", "qwen2", "smollm3"})


def apply_rotary_embedding(states: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Rotate `states` [token_count, heads, head_dim] by `cos` and `sin` [1, token_count, head_dim]."""
    rotated = states * cos.transpose(0, 1)
    first_half, second_half = states.chunk(2, dim=-1)
    first_sin, second_sin = sin.transpose(0, 1).chunk(2, dim=-1)
    rotated_first, rotated_second = rotated.chunk(2, dim=-1)
    rotated_first.addcmul_(second_half, first_sin, value=-1)
    rotated_second.addcmul_(first_half, second_sin)
    return rotated


class FusedAttention(nn.Module):
    def __init__(self, attention: Any) -> None:
        super().__init__()
        config = attention.config
        self.qkv_proj = concatenate_linears(attention.q_proj, attention.k_proj, attention.v_proj)
        self.o_proj = attention.o_proj
        self.layer_index: int = attention.layer_idx
        self.head_dim: int = attention.head_dim
        self.head_counts = [config.num_attention_heads, config.num_key_value_heads]
        self.scale: float = attention.scaling
        self.uses_rope = bool(getattr(attention, "use_rope", True))  # SmolLM3 has layers without it.
        window_source = config if config.model_type == "mistral" else attention
        self.window: int | None = getattr(window_source, "sliding_window", None)

    def forward(
        self,
        hidden_states: Tensor,
        position_embeddings: tuple[Tensor, Tensor],
        attention_batch: AttentionBatch,
        **unused: Any,
    ) -> tuple[Tensor, None]:
        heads = self.qkv_proj(hidden_states[0]).unflatten(-1, (-1, self.head_dim))
        query_and_key, value = heads.tensor_split([sum(self.head_counts)], dim=1)
        if self.uses_rope:
            query_and_key = apply_rotary_embedding(query_and_key, *position_embeddings)
        query, key = query_and_key.split_with_sizes(self.head_counts, dim=1)
        output = attention_batch.compute_attention(
            self.layer_index, query, key, value, self.scale, self.window
        )
        return self.o_proj(output.flatten(1))[None], None


class FusedMLP(nn.Module):
    def __init__(self, mlp: Any) -> None:
        super().__init__()
        self.gate_up_proj = concatenate_linears(mlp.gate_proj, mlp.up_proj)
        self.down_proj = mlp.down_proj
        self.activation = mlp.act_fn

    def forward(self, hidden_states: Tensor) -> Tensor:
        gate, up = self.gate_up_proj(hidden_states).chunk(2, dim=-1)
        return self.down_proj(self.activation(gate) * up)


def convert_rms_norm(norm: Any) -> nn.RMSNorm:
    fused_norm = nn.RMSNorm(norm.weight.shape, eps=norm.variance_epsilon, device="meta")
    fused_norm.weight = norm.weight
    return fused_norm


def fuse_layers(model: Any) -> None:
    """Replace the layers of a `model` in FUSABLE_MODEL_TYPES. Afterwards only `run_model` can call it."""
    for layer in model.base_model.layers:
        attention, mlp = layer.self_attn, layer.mlp
        if can_concatenate_linears(attention.q_proj, attention.k_proj, attention.v_proj):
            layer.self_attn = FusedAttention(attention)
        if can_concatenate_linears(mlp.gate_proj, mlp.up_proj):
            layer.mlp = FusedMLP(mlp)
        layer.input_layernorm = convert_rms_norm(layer.input_layernorm)
        layer.post_attention_layernorm = convert_rms_norm(layer.post_attention_layernorm)
