"""Loading a model of transformers and its tokenizer, and refusing one that loaded only in part."""

__lazy_modules__ = ["peft"]

from functools import partial
from pathlib import Path
from typing import Any

import peft
import torch
import transformers

from steersum.models.device import resolve_device
from steersum.models.hub import read_adapter_base, resolve_revision
from steersum.models.int8 import select_kernel_factory
from steersum.models.int8_conversion import CALIBRATION_TEXT, INT8_MODEL_TYPES, load_int8_model
from steersum.models.spec import ModelSpec

MAX_WEIGHT_MEMORY_SHARE = 0.8  # of one GPU's free memory. The rest is for the KV cache and activations.
MIN_VOCABULARY_SIZE = 8  # Without its files, transformers builds a tokenizer of little but special tokens.


def load_pretrained(auto_class: Any, spec: ModelSpec) -> tuple[Any, Any]:
    """Load the model and the tokenizer of `spec`. The model is not cached, so the caller may change it."""
    transformers.logging.disable_progress_bar()
    # Once it has freed a block this large, glibc reuses the memory of temporary tensors, where otherwise it
    # returns them to the system and faults them in again at every layer (M_MMAP_THRESHOLD in mallopt(3)).
    torch.empty(31 << 20, dtype=torch.uint8)
    base_name, base_revision = spec.model, spec.revision
    if base := read_adapter_base(spec.model):
        base_name, base_revision = base[0], resolve_revision(*base)
    base_source = get_source_arguments(base_name, base_revision)
    config = transformers.AutoConfig.from_pretrained(**base_source)
    adapter_directory = Path(spec.model).expanduser() if base else None
    if adapter_directory and (adapter_directory / "tokenizer_config.json").is_file():
        tokenizer = load_tokenizer(spec.model, None)
    else:
        tokenizer = load_tokenizer(base_name, base_revision)

    def load_model(**options: Any) -> Any:
        model = load_weights(auto_class, base_name, base_revision, **options)
        if adapter_directory:
            adapted = peft.PeftModel.from_pretrained(model, adapter_directory)
            # Merging into quantised weights would round the adapter away.
            model = (
                adapted.get_base_model() if "quantization_config" in options else adapted.merge_and_unload()
            )
        return model.eval().requires_grad_(False)

    device, dtype = resolve_device(spec.device), getattr(torch, spec.dtype)
    if spec.quantization == "8bit" and device == "cpu":
        if config.model_type in INT8_MODEL_TYPES and select_kernel_factory():
            calibration_ids = tokenizer(CALIBRATION_TEXT).input_ids[
                : getattr(config, "max_position_embeddings", None)
            ]
            return load_int8_model(partial(load_model, dtype="auto"), spec, calibration_ids), tokenizer
        return load_model(dtype=dtype), tokenizer
    options = {"dtype": dtype, "device_map": choose_device_map(auto_class, config, spec)}
    if spec.quantization:
        options["quantization_config"] = transformers.BitsAndBytesConfig(
            load_in_4bit=spec.quantization == "4bit",
            load_in_8bit=spec.quantization == "8bit",
            bnb_4bit_quant_type="nf4",
            bnb_4bit_compute_dtype=dtype,
        )
    return load_model(**options), tokenizer


def get_source_arguments(name: str, revision: str | None) -> dict[str, Any]:
    """Return the arguments of `from_pretrained` that locate the model. A directory has no hub revision."""
    if (directory := Path(name).expanduser()).is_dir():
        return {"pretrained_model_name_or_path": str(directory)}
    return {"pretrained_model_name_or_path": name, "revision": revision}


def load_weights(auto_class: Any, name: str, revision: str | None, **options: Any) -> Any:
    """Call `from_pretrained` with `options`, and refuse a model in which any weight stays random."""
    try:
        model, loading_info = auto_class.from_pretrained(
            **get_source_arguments(name, revision), output_loading_info=True, **options
        )
    except ValueError as error:  # Its further lines list every architecture that transformers knows.
        raise ValueError(f"model={name!r} does not fit this method: {str(error).splitlines()[0]}") from None
    if missing_keys := sorted(loading_info["missing_keys"]):
        message = (
            f"model={name!r} lacks {len(missing_keys)} weights of {type(model).__name__},"
            f" such as {missing_keys[0]!r}."
        )
        if unexpected_keys := sorted(loading_info["unexpected_keys"]):
            message += (
                f" It has {unexpected_keys[0]!r} instead. If torch.compile or DataParallel wrapped the model,"
                " save the unwrapped one."
            )
        raise ValueError(message)
    return model


def load_tokenizer(name: str, revision: str | None) -> Any:
    message = f"model={name!r} has no usable tokenizer. Save one beside it with `tokenizer.save_pretrained`."
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(**get_source_arguments(name, revision))
    except ValueError as error:
        raise ValueError(f"{message} {str(error).splitlines()[0]}") from None
    if len(tokenizer) - len(tokenizer.added_tokens_decoder) < MIN_VOCABULARY_SIZE:
        raise ValueError(message)
    return tokenizer


def choose_device_map(auto_class: Any, config: Any, spec: ModelSpec) -> str:
    """Return one device, or "balanced" to spread over all GPUs a model that is too large for one."""
    device = resolve_device(spec.device)
    if device != "cuda" or torch.cuda.device_count() < 2:
        return device
    with torch.device("meta"):
        parameter_count = auto_class.from_config(config).num_parameters()
    bytes_per_parameter = {"4bit": 0.5, "8bit": 1, None: getattr(torch, spec.dtype).itemsize}[
        spec.quantization
    ]
    free_bytes = torch.cuda.mem_get_info()[0]
    return (
        device
        if parameter_count * bytes_per_parameter <= MAX_WEIGHT_MEMORY_SHARE * free_bytes
        else "balanced"
    )
