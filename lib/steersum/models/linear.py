"""Concatenating linear layers, and laying their weights out once for the CPU's kernels."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch import Tensor, nn

from steersum.models.int8 import Int8Linear

TYPICAL_BATCH_SIZE = 16  # oneDNN chooses the weights' layout for it
MAX_RELATIVE_ERROR = 4 * torch.finfo(torch.float32).eps


class PackedLinear(nn.Module):
    """A linear layer in oneDNN's layout, in the weights' own dtype."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), TYPICAL_BATCH_SIZE)
        self.bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise.default(inputs, self.packed, self.bias, "none", [], "")


class HalfLinear(nn.Module):
    """A linear layer of FBGEMM, which stores float16 weights and multiplies in float32."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.quantized.linear_prepack_fp16(linear.weight.detach(), linear.bias)

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.quantized.linear_dynamic_fp16.default.op(inputs, self.packed)


def can_store_as_float16(weight: Tensor) -> bool:
    """Whether float16 loses no more than float32's own rounding, as with weights published in 16 bits."""
    if weight.dtype != torch.float32 or torch.backends.quantized.engine not in ("x86", "fbgemm"):
        return False
    return bool(weight.half().float().sub_(weight).abs_().max() <= MAX_RELATIVE_ERROR * weight.abs().max())


def can_concatenate_linears(*linears: nn.Module) -> bool:
    """False for the layers of bitsandbytes and of unmerged adapters."""
    return {type(linear) for linear in linears} in ({nn.Linear}, {Int8Linear})


def concatenate_linears(*linears: Any) -> nn.Module:
    """Return one layer whose output is the outputs of `linears`, side by side."""
    bias = None if linears[0].bias is None else torch.cat([linear.bias for linear in linears])
    if isinstance(linears[0], Int8Linear):
        return Int8Linear([loader for linear in linears for loader in linear.weight_loaders], bias)
    weight = torch.cat([linear.weight for linear in linears])
    concatenated = nn.Linear(weight.shape[1], weight.shape[0], bias=False, device="meta")
    concatenated.weight = nn.Parameter(weight, requires_grad=False)
    if bias is not None:
        concatenated.bias = nn.Parameter(bias, requires_grad=False)
    return concatenated


def pack_weights(model: Any) -> None:
    """Pack the linear layers of a `model` on the CPU, where there is a kernel for their dtype."""
    if model.device.type != "cpu":
        return
    int8_layers = [module for module in model.modules() if isinstance(module, Int8Linear)]
    with ThreadPoolExecutor(min(4, torch.get_num_threads())) as executor:  # FBGEMM packs on one thread.
        # The output layer is the largest, so it goes first, while the least memory is in use.
        list(executor.map(Int8Linear.pack_weight, reversed(int8_layers)))
    if not supports_onednn(model.dtype):
        return
    for name in [name for name, module in model.named_modules() if type(module) is nn.Linear]:
        linear = model.get_submodule(name)
        layer_class = HalfLinear if can_store_as_float16(linear.weight) else PackedLinear
        model.set_submodule(name, layer_class(linear))


def supports_onednn(dtype: torch.dtype) -> bool:
    if not torch.backends.mkldnn.is_available():
        return False
    if dtype == torch.bfloat16:
        return bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())
    return dtype == torch.float32
