"""int8 linear layers for x86 CPUs: int8 weights per output channel, and 8-bit inputs per token.

A few input channels are far larger than the rest, so one scale per token would round the rest away. Two
transformations that keep the product prevent that. Smoothing moves part of each channel's magnitude
from the input to the weights (Xiao et al., arXiv 2211.10438). A block Hadamard rotation of both then spreads
what remains over HADAMARD_SIZE channels (Ashkboos et al., arXiv 2404.00456).
"""

import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

HADAMARD_SIZE = 64
INPUT_ZERO_POINT = 128
MAGNITUDE_FLOOR = 0.2  # as a share of the mean over channels


class Int8Weight(NamedTuple):
    values: Tensor  # int8 [out_features, in_features], smoothed and rotated
    scales: Tensor  # float32 [out_features]
    smoothing: Tensor  # float32 [in_features], by which inputs are multiplied


type Kernel = Callable[[Tensor], Tensor]  # float32 inputs in [-127, 127] to their product with the weights


@cache
def get_hadamard_matrix() -> Tensor:
    with torch.inference_mode(False):
        matrix = torch.ones(1, 1)
        while len(matrix) < HADAMARD_SIZE:
            matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
        return matrix / HADAMARD_SIZE**0.5


def rotate_rows(rows: Tensor) -> Tensor:
    """Multiply each block of HADAMARD_SIZE columns by the Hadamard matrix, and return a 2-D tensor."""
    return (rows.reshape(-1, HADAMARD_SIZE) @ get_hadamard_matrix()).view(-1, rows.shape[-1])


def compute_smoothing(inputs: Tensor) -> Tensor:
    """Return a factor per channel: the inverse square root of its typical magnitude in sample `inputs`.

    It depends on `inputs` alone, so layers that share an input can be concatenated.
    """
    magnitudes = nn.functional.normalize(inputs.flatten(0, -2), dim=-1).square().mean(0).sqrt()
    # A channel that is quiet in the sample may not be quiet on other text.
    return (magnitudes + MAGNITUDE_FLOOR * magnitudes.mean() + 1e-12).rsqrt()


def quantize_weight(weight: Tensor, smoothing: Tensor) -> Int8Weight:
    """Smooth, rotate and round `weight` [out_features, in_features].

    Without VNNI, the CPU adds each pair of adjacent products in int16. The scales keep the sum of two
    adjacent weights within 128, so that the sum cannot saturate at any input up to 255.
    """
    values, scales = [], []
    for rows in weight.split(1024):  # bounds the float32 copies
        rotated = rotate_rows(rows / smoothing)
        pair_sums = rotated[:, 0::2] + rotated[:, 1::2]
        largest = torch.maximum(rotated.abs().amax(1), pair_sums.abs_().amax(1))
        scales.append(largest.clamp_(min=1e-30) / 127)  # Rounding adds at most 1 to a pair.
        values.append(rotated.div_(scales[-1][:, None]).round_().to(torch.int8))
    return Int8Weight(torch.cat(values), torch.cat(scales), smoothing)


def pack_fbgemm_tile(values: Tensor, scales: Tensor) -> Any:
    zero_points = torch.zeros(len(scales), dtype=torch.long)
    quantized = torch._empty_per_channel_affine_quantized(
        [0], scales=scales.double(), zero_points=zero_points, axis=0, dtype=torch.qint8
    )
    # A view, because freed copies between the packed tiles would fragment the heap by a third.
    quantized.set_(values.untyped_storage(), values.storage_offset(), values.shape, values.stride())
    return torch.ops.quantized.linear_prepack(quantized, None)


def create_fbgemm_kernel(weight: Int8Weight) -> Kernel:
    # FBGEMM's layout cannot be saved, and packing touches one page per output channel in each sweep.
    # Tiles that fit the TLB pack three times faster, and cost about a tenth of a single-row product.
    tile_size = 2048 if weight.values.shape[1] <= 4096 else 1024
    tile_weights = zip(weight.values.split(tile_size), weight.scales.split(tile_size), strict=True)
    tiles = [pack_fbgemm_tile(values, scales) for values, scales in tile_weights]
    linear = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32.default.op

    def compute_product(inputs: Tensor) -> Tensor:
        outputs = [linear(inputs, 1.0, INPUT_ZERO_POINT, tile) for tile in tiles]
        return outputs[0] if len(outputs) == 1 else torch.cat(outputs, dim=1)

    return compute_product


def create_onednn_kernel(weight: Int8Weight) -> Kernel:
    packed = torch.ops.onednn.qlinear_prepack(weight.values, [16, weight.values.shape[1]])
    scales, zero_points = weight.scales.clone(), torch.zeros(len(weight.scales), dtype=torch.long)
    linear = torch.ops.onednn.qlinear_pointwise.default

    def compute_product(inputs: Tensor) -> Tensor:
        quantized = inputs.add_(INPUT_ZERO_POINT + 0.5).to(torch.uint8)  # The cast truncates.
        return linear(
            quantized,
            1.0,
            INPUT_ZERO_POINT,
            packed,
            scales,
            zero_points,
            None,
            1.0,
            0,
            torch.float32,
            "none",
            [],
            "",
        )

    return compute_product


def is_kernel_correct(create_kernel: Callable[[Int8Weight], Kernel]) -> bool:
    """Try the kernel on a small product, because operators come and go between builds of torch."""
    values = torch.arange(-32, 32, dtype=torch.int8).repeat(16, 1)
    try:
        output = create_kernel(Int8Weight(values, torch.ones(16), torch.ones(64)))(torch.full((2, 64), 127.0))
    except (AttributeError, RuntimeError):
        return False
    return bool((output == -32 * 127).all())


@cache
def select_kernel_factory() -> Callable[[Int8Weight], Kernel] | None:
    """Return the fastest kernel for this CPU: oneDNN's with VNNI, FBGEMM's with AVX2 alone, or else None."""
    # Only a quantized tensor can be packed for FBGEMM. Once torch removes those, oneDNN's kernel is selected.
    warnings.filterwarnings("ignore", message=".*quantized tensor creation functions.*", module=__name__)
    capabilities = torch.cpu.get_capabilities()
    if not capabilities.get("avx2"):
        return None
    has_vnni = capabilities.get("avx512_vnni") or capabilities.get("avx_vnni")
    factories = [create_fbgemm_kernel, create_onednn_kernel]
    return next(filter(is_kernel_correct, reversed(factories) if has_vnni else factories), None)


class Int8Linear(nn.Module):
    """A linear layer whose weights stay on disk until `pack_weight` lays them out for the kernel.

    `weight_loaders` give its blocks of output channels, so layers with the same input are concatenated
    without reading them.
    """

    weight = None  # Some models check whether this is a tensor.

    def __init__(self, weight_loaders: Sequence[Callable[[], Int8Weight]], bias: Tensor | None) -> None:
        super().__init__()
        self.weight_loaders = weight_loaders
        self.bias = bias
        self.kernel: Kernel | None = None

    def pack_weight(self) -> Kernel:
        if self.kernel is None:
            create_kernel = select_kernel_factory()
            if create_kernel is None:
                raise RuntimeError("torch has no int8 kernel for this CPU.")
            values, scales, smoothing = zip(*(load() for load in self.weight_loaders), strict=True)
            self.smoothing = smoothing[0].clone()  # A view would keep its file mapped.
            all_values = values[0] if len(values) == 1 else torch.cat(values)
            self.kernel = create_kernel(Int8Weight(all_values, torch.cat(scales), self.smoothing))
        return self.kernel

    def forward(self, inputs: Tensor) -> Tensor:
        kernel = self.kernel or self.pack_weight()
        rotated = rotate_rows(inputs * self.smoothing)
        token_scales = rotated.abs().amax(1, keepdim=True).clamp_(min=1e-30).div_(127)
        outputs = kernel(rotated.div_(token_scales)).mul_(token_scales)
        if self.bias is not None:
            outputs += self.bias
        return outputs.view(*inputs.shape[:-1], -1)


def is_int8_model(model: Any) -> bool:
    return any(isinstance(module, Int8Linear) for module in model.modules())
