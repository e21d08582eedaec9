import pytest

from steersum.models.device import DeviceInfo
from steersum.settings import CPU_MODEL, GPU_MODEL, ChatSettings


@pytest.fixture
def set_device_type(monkeypatch):
    monkeypatch.setattr("steersum.settings.resolve_revision", lambda name, _: f"commit of {name}")
    return lambda device_type: monkeypatch.setattr(
        "steersum.settings.get_device_info", lambda _: DeviceInfo(device_type, "float16")
    )


@pytest.mark.parametrize(("device_type", "expected_model"), [("cpu", CPU_MODEL), ("cuda", GPU_MODEL)])
def test_default_chat_model_depends_on_device(device_type, expected_model, set_device_type):
    set_device_type(device_type)
    assert ChatSettings().resolve_defaults().revision == f"commit of {expected_model}"
    assert ChatSettings(model="mine").resolve_defaults().model == "mine"


@pytest.mark.parametrize("quantization", [None, "4bit", "8bit"])
def test_only_8bit_cache_key_depends_on_device(quantization, set_device_type):
    cache_keys = {}
    for device_type in ("cpu", "cuda"):
        set_device_type(device_type)
        settings = ChatSettings(model="mine", quantization=quantization)
        cache_keys[device_type] = settings.resolve_defaults().get_cache_key()
    assert cache_keys["cuda"].keys() == ChatSettings.model_fields.keys() - {"device"}
    assert (cache_keys["cpu"] != cache_keys["cuda"]) == (quantization == "8bit")
