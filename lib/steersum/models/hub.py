"""Resolving a model name to a directory or a fixed hub commit, without importing torch."""

__lazy_modules__ = ["huggingface_hub", "huggingface_hub.errors"]

import json
import re
from pathlib import Path

import huggingface_hub
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

from steersum.utils.hashing import compute_hash

HUB_ID_PATTERN = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
LOCAL_DIRECTORY_NAMES = frozenset({"adapters", "checkpoints", "models", "outputs", "runs"})


def resolve_revision(model: str, revision: str | None = None) -> str:
    """Return the hub commit of `model`, or for a directory a hash of its files' names, sizes and times.

    A model that is already downloaded keeps its commit, so a rerun needs no network.
    """
    if Path(model).expanduser().is_dir():
        return _hash_directory(model)
    if HUB_ID_PATTERN.fullmatch(model):
        config_path = huggingface_hub.try_to_load_from_cache(model, "config.json", revision=revision)
        if isinstance(config_path, str):
            return Path(config_path).parent.name
    if _is_local_path(model):
        raise ValueError(f"model={model!r} looks like a local path, but no such directory exists.")
    try:
        return Path(huggingface_hub.hf_hub_download(model, "config.json", revision=revision)).parent.name
    except (OSError, ValueError) as error:
        if isinstance(error, LocalEntryNotFoundError) and not isinstance(error.__cause__, HfHubHTTPError):
            raise ValueError(
                f"model={model!r} is not downloaded, and the Hugging Face hub cannot be reached."
                " Check the network connection and HF_HUB_OFFLINE, or give a local directory."
            ) from None
        raise ValueError(
            f"model={model!r} is not a local directory, and downloading config.json from the Hugging Face hub"
            f" failed ({type(error).__name__}). Check the name; a gated model needs `hf auth login`."
        ) from None


def read_adapter_base(model: str) -> tuple[str, str | None] | None:
    """Return the base model and its revision if `model` is the directory of a LoRA adapter, or else None."""
    directory = Path(model).expanduser()
    config_path = directory / "adapter_config.json"
    if not config_path.is_file():
        return None
    config = json.loads(config_path.read_bytes())
    if config.get("peft_type") != "LORA":
        raise ValueError(
            f"The adapter {model} has peft_type={config.get('peft_type')!r}. Only LORA is supported."
        )
    if not (base := config.get("base_model_name_or_path")):
        raise ValueError(f"{config_path} has no base_model_name_or_path.")
    # A relative path was written in the training job's working directory, which may not be the current one.
    candidates = (Path(base), directory.parent / base)
    return next((str(path) for path in candidates if path.is_dir()), base), config.get("revision")


def _hash_directory(model: str) -> str:
    directory = Path(model).expanduser()
    files = sorted(
        (path.name, path.stat().st_size, path.stat().st_mtime_ns)
        for path in directory.iterdir()
        if path.is_file()
    )
    if base := read_adapter_base(model):
        return compute_hash(files, resolve_revision(*base))[:40]
    if not (directory / "config.json").is_file():
        raise ValueError(f"The directory {model} holds no model: it has no config.json.")
    return compute_hash(files)[:40]


def _is_local_path(model: str) -> bool:
    """Whether `model` may name something private on this machine, and so must not be sent to the hub."""
    owner = model.partition("/")[0]
    return not HUB_ID_PATTERN.fullmatch(model) or owner in LOCAL_DIRECTORY_NAMES or Path(owner).exists()
