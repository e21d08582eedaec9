"""Choosing the device and its dtype."""

__lazy_modules__ = ["torch"]

import os
import platform
from importlib.metadata import version
from typing import NamedTuple

import torch

from steersum.utils.cache_directory import get_cache_directory
from steersum.utils.hashing import compute_hash


class DeviceInfo(NamedTuple):
    type: str  # cpu, cuda or mps
    dtype: str  # the dtype with the fastest matrix products


def resolve_device(device: str) -> str:
    """Return `device`, or for "auto" the accelerator that torch finds, or else "cpu"."""
    available = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    if device.split(":")[0] not in ("auto", "cpu", available):
        raise ValueError(f"device={device!r}: torch finds no such device here. Use {available!r}.")
    return available if device == "auto" else device


def copy_to_device(tensor: "torch.Tensor", device: "torch.device") -> "torch.Tensor":
    """Copy a host `tensor`. The copy is asynchronous only on CUDA, whose driver stages it at once."""
    return tensor.to(device, non_blocking=device.type == "cuda")


def get_device_info(device: str) -> DeviceInfo:
    """Describe `device`. The result is cached on disk, because importing torch takes seconds."""
    key = compute_hash(platform.node(), version("torch"), device, os.environ.get("CUDA_VISIBLE_DEVICES"))
    cache_path = get_cache_directory() / "processors" / key[:16]
    if cache_path.is_file() and len(fields := cache_path.read_text().split()) == 2:
        return DeviceInfo(*fields)
    device_type = resolve_device(device).split(":")[0]
    if device_type == "cpu":
        capabilities = torch.cpu.get_capabilities()
        has_bfloat16 = any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
        dtype = "bfloat16" if has_bfloat16 else "float32"
    else:
        has_bfloat16 = device_type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        dtype = "bfloat16" if has_bfloat16 else "float16"
    cache_path.parent.mkdir(parents=True, exist_ok=True)
    cache_path.write_text(f"{device_type} {dtype}")
    return DeviceInfo(device_type, dtype)
