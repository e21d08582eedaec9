import json
import shutil
from pathlib import Path

import huggingface_hub
import peft
import pytest
import safetensors.torch
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from steersum.models import loading
from steersum.models.cache import get_cached_model
from steersum.models.hub import resolve_revision
from steersum.models.linear import HalfLinear, pack_weights
from steersum.models.loading import choose_device_map, load_pretrained
from steersum.models.spec import ModelSpec
from tests.decoding.factories import make_tiny_model

INPUT_IDS = torch.arange(3, 40)[None]


@pytest.fixture
def model_directory(tiny_chat, tmp_path):
    return Path(shutil.copytree(tiny_chat, tmp_path / "base"))


def load_model(directory, **options):
    return load_pretrained(AutoModelForCausalLM, ModelSpec(str(directory), device="cpu", **options))[0]


@pytest.mark.parametrize("source_dtype", [torch.bfloat16, torch.float32])
def test_pack_weights_keeps_float32_logits(source_dtype):
    model = make_tiny_model("qwen2").to(source_dtype).float()
    expected = model(INPUT_IDS).logits
    pack_weights(model)
    torch.testing.assert_close(model(INPUT_IDS).logits, expected, rtol=0, atol=1e-5 * expected.abs().max())
    has_fbgemm = torch.backends.quantized.engine in ("x86", "fbgemm")
    assert isinstance(model.lm_head, HalfLinear) == (source_dtype == torch.bfloat16 and has_fbgemm)


@pytest.mark.parametrize("quantization", [None, "8bit"])
@pytest.mark.parametrize(("prefix", "message"), [("module.", "DataParallel"), ("", "lacks 1 weights")])
def test_checkpoint_with_missing_weights_is_refused(model_directory, prefix, message, quantization):
    path = model_directory / "model.safetensors"
    weights = safetensors.torch.load(path.read_bytes())
    del weights["model.norm.weight"]
    safetensors.torch.save_file({prefix + name: weight for name, weight in weights.items()}, path)
    with pytest.raises(ValueError, match=message):
        load_model(model_directory, quantization=quantization)


def test_checkpoint_without_tokenizer_is_refused(model_directory):
    for path in model_directory.glob("tokenizer*"):
        path.unlink()
    with pytest.raises(ValueError, match="no usable tokenizer"):
        load_model(model_directory)


def test_lora_adapter_is_applied_and_its_revision_follows_base(model_directory, tmp_path):
    torch.manual_seed(0)
    lora_config = peft.LoraConfig(r=2, target_modules=["v_proj"], init_lora_weights=False)
    adapted = peft.get_peft_model(load_model(model_directory), lora_config)
    adapted.save_pretrained(tmp_path / "adapter")
    expected = adapted(INPUT_IDS).logits
    torch.testing.assert_close(load_model(tmp_path / "adapter")(INPUT_IDS).logits, expected)
    assert not torch.allclose(load_model(model_directory)(INPUT_IDS).logits, expected, atol=1e-4)

    revision = resolve_revision(str(tmp_path / "adapter"))
    (model_directory / "model.safetensors").touch()
    assert resolve_revision(str(tmp_path / "adapter")) != revision


def test_other_adapter_type_is_refused(tmp_path):
    (tmp_path / "adapter_config.json").write_text(json.dumps({"peft_type": "PROMPT_TUNING"}))
    with pytest.raises(ValueError, match="Only LORA"):
        resolve_revision(str(tmp_path))


def test_8bit_without_kernel_loads_plain_layers(model_directory, monkeypatch):
    monkeypatch.setattr(loading, "select_kernel_factory", lambda: None)
    expected = load_model(model_directory)(INPUT_IDS).logits
    assert torch.equal(load_model(model_directory, quantization="8bit")(INPUT_IDS).logits, expected)


@pytest.mark.parametrize(
    "name", ["./best", "../best", "/data/best", "~/best", "a/b/c", "checkpoints/best", "mine/best"]
)
def test_local_path_is_not_sent_to_hub(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: pytest.fail("sent to the hub"))
    with pytest.raises(ValueError, match="no such directory"):
        resolve_revision(name)


def test_offline_error_names_network(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ValueError, match="network connection"):
        resolve_revision("example/not-downloaded")


@pytest.mark.parametrize(
    ("device", "quantization", "expected"),
    [("auto", None, "balanced"), ("auto", "4bit", "cuda"), ("cuda:1", None, "cuda:1")],
)
def test_model_too_large_for_one_gpu_is_spread(device, quantization, expected, monkeypatch):
    monkeypatch.setattr(loading, "resolve_device", lambda name: "cuda" if name == "auto" else name)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (12 * 2**30, 12 * 2**30))
    spec = ModelSpec("7b", dtype="float16", quantization=quantization, device=device)
    assert choose_device_map(AutoModelForCausalLM, AutoConfig.for_model("llama"), spec) == expected


def test_model_cache_evicts_least_recently_used():
    loaded = []

    def record_load(spec):
        loaded.append(spec.model)

    for name in "abacab":
        get_cached_model(record_load, ModelSpec(name), max_count=2)
    assert loaded == list("abcb")
