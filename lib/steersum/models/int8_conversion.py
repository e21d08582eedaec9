"""Converting a model to int8 layer by layer, through a cache of converted weights on disk."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import safetensors.torch
import torch
import xxhash
from torch import Tensor, nn

from steersum.models.int8 import HADAMARD_SIZE, Int8Linear, Int8Weight, compute_smoothing, quantize_weight
from steersum.models.spec import ModelSpec
from steersum.utils.cache_directory import get_cache_directory
from steersum.utils.hashing import compute_hash

CACHE_FORMAT = 1
MAX_MAPPED_BYTES = 2**30  # of a checkpoint's pages at a time

# A model-written sample, on which the magnitude of each input channel is measured.
CALIBRATION_TEXT = """Article: Introduction
Soil microbes release carbon faster as the ground warms (Fig. 2), but the size of this effect is disputed. We
heated 48 plots by 1.5 °C for three years, and found that respiration rose by 12% (p < 0.01). The invention
relates to a valve 14 having a housing and a spring, wherein the spring biases a piston toward its seat.
Write a summary of the article above in 2 sentences.

Why does this matter? Tiny organisms in the soil breathe out more gas when it is warm. The researchers showed
that this could speed up climate change."""

# Architectures that use their linear layers only by calling them. Each is tested.
INT8_MODEL_TYPES = frozenset(
    {
        "gemma",
        "gemma2",
        "gemma3_text",
        "granite",
        "llama",
        "mistral",
        "olmo2",
        "phi3",
        "qwen2",
        "qwen3",
        "smollm3",
    }
    | {"bart", "mbart", "pegasus", "t5", "deberta-v2", "roberta"}
)


class Float32Embedding(nn.Module):
    """Leaves the table memory-mapped in the checkpoint's dtype, so only the rows in use take memory."""

    def __init__(self, embedding: nn.Embedding) -> None:
        super().__init__()
        self.table = embedding.weight.detach()  # not a parameter, so that `model.float()` does not copy it

    def forward(self, token_ids: Tensor) -> Tensor:
        return nn.functional.embedding(token_ids, self.table).float()


def compute_checksum(weight: Int8Weight) -> str:
    checksum = xxhash.xxh3_64(str(weight.values.shape).encode())
    for tensor in weight:
        checksum.update(tensor.numpy().data)
    return checksum.hexdigest()


def read_weight(path: Path) -> Int8Weight:
    """Memory-map the cached weight at `path`."""
    return Int8Weight(**safetensors.torch.load_file(path))


def write_weight(path: Path, weight: Int8Weight) -> None:
    """Write `weight` atomically, so that neither a kill nor a second process leaves half a file."""
    contents = safetensors.torch.save(weight._asdict(), metadata={"checksum": compute_checksum(weight)})
    with NamedTemporaryFile(dir=path.parent, suffix=".tmp", delete_on_close=False) as file:
        file.write(contents)
        file.close()
        os.replace(file.name, path)


def is_weight_intact(path: Path) -> bool:
    try:
        with safetensors.safe_open(path, framework="pt") as file:
            return file.metadata()["checksum"] == compute_checksum(read_weight(path))
    except (OSError, KeyError, TypeError, safetensors.SafetensorError):
        return False


class CheckpointReader:
    """Gives a checkpoint's weights by name, and unmaps it regularly: mapped pages count as memory in use."""

    def __init__(self, load_model: Callable[[], Any]) -> None:
        self.load_model = load_model
        self.model: Any = None
        self.mapped_bytes = 0

    def get_weight(self, layer_name: str) -> Tensor:
        if self.model is None or self.mapped_bytes > MAX_MAPPED_BYTES:
            self.model = None
            self.model, self.mapped_bytes = self.load_model(), 0
        weight = self.model.get_submodule(layer_name).weight
        self.mapped_bytes += weight.nbytes
        return weight


@torch.no_grad()
def convert_weights(
    model: Any, reader: CheckpointReader, missing_paths: dict[str, Path], calibration_ids: list[int]
) -> None:
    """Run `model` once with its unquantised weights, converting each missing layer when its input arrives."""

    def run_layer(name: str, bias: Tensor | None, inputs: Tensor) -> Tensor:
        weight = reader.get_weight(name)
        if name in missing_paths:
            write_weight(missing_paths[name], quantize_weight(weight, compute_smoothing(inputs)))
        outputs = torch.cat([inputs @ rows.float().T for rows in weight.split(1024)], dim=-1)
        return outputs if bias is None else outputs + bias

    layers = {name: module for name, module in model.named_modules() if isinstance(module, Int8Linear)}
    for name, layer in layers.items():
        vars(layer)["forward"] = partial(run_layer, name, layer.bias)
    input_ids = torch.tensor([calibration_ids])
    model(input_ids, **{"decoder_input_ids": input_ids} if model.config.is_encoder_decoder else {})
    for layer in layers.values():
        del layer.forward


def load_int8_model(load_model: Callable[[], Any], spec: ModelSpec, calibration_ids: list[int]) -> Any:
    """Return the model of `load_model` with int8 linear layers and float32 activations.

    `load_model` must memory-map the checkpoint in its own dtype. Its linear weights are read only if a cached
    one is missing or damaged. `calibration_ids` are the tokens of CALIBRATION_TEXT.
    """
    model = load_model()
    key = compute_hash(CACHE_FORMAT, spec.model, spec.revision, type(model).__name__)
    directory = get_cache_directory() / "int8" / f"{Path(spec.model).name}-{key[:16]}"
    directory.mkdir(parents=True, exist_ok=True)
    paths = {
        name: directory / f"{name}.safetensors"
        for name, module in model.named_modules()
        if type(module) is nn.Linear and module.in_features % HADAMARD_SIZE == 0
    }
    for name, path in paths.items():
        bias = model.get_submodule(name).bias
        model.set_submodule(
            name, Int8Linear([partial(read_weight, path)], None if bias is None else bias.float())
        )
    embedding = model.get_input_embeddings()
    if type(embedding) is nn.Embedding and not model.config.is_encoder_decoder:
        model.set_input_embeddings(Float32Embedding(embedding))
    model.to(torch.float32)
    if missing_paths := {name: path for name, path in paths.items() if not is_weight_intact(path)}:
        convert_weights(model, CheckpointReader(load_model), missing_paths, calibration_ids)
    return model
