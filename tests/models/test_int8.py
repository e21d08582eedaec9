import pytest
import torch
import transformers
from transformers import AutoConfig

from steersum.decoding.runner_selection import create_model_runner
from steersum.models import int8, int8_conversion
from steersum.models.int8 import Int8Linear, compute_smoothing, quantize_weight
from steersum.models.int8_conversion import INT8_MODEL_TYPES, load_int8_model
from steersum.models.spec import ModelSpec
from tests.decoding.factories import SAMPLED, decode_groups, make_requests, make_tiny_model

pytestmark = pytest.mark.skipif(int8.select_kernel_factory() is None, reason="needs an x86 CPU with AVX2")
SIZES = {"hidden_size": 64, "intermediate_size": 128, "initializer_range": 0.05}
TOKEN_IDS, CALIBRATION_IDS = list(range(3, 40)), list(range(50, 90))
ENCODER_CLASSES = {
    **dict.fromkeys(["bart", "mbart", "pegasus", "t5"], transformers.AutoModelForSeq2SeqLM),
    **dict.fromkeys(["deberta-v2", "roberta"], transformers.AutoModelForSequenceClassification),
}


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("STEERSUM_HOME", str(tmp_path))
    return tmp_path


@pytest.fixture(params=["create_fbgemm_kernel", "create_onednn_kernel"])
def _each_kernel(request, monkeypatch):
    monkeypatch.setattr(int8, "select_kernel_factory", lambda: getattr(int8, request.param))


def compute_relative_error(actual, expected):
    return ((actual - expected).norm() / expected.norm()).item()


def load_tiny_llama(revision="1"):
    return load_int8_model(
        lambda: make_tiny_model("llama", **SIZES).bfloat16(), ModelSpec("tiny", revision), CALIBRATION_IDS
    )


def compute_logits(model):
    with torch.inference_mode():
        return create_model_runner(model).compute_logits(TOKEN_IDS)


@pytest.mark.usefixtures("_each_kernel")
def test_linear_approximates_float32_despite_outliers():
    torch.manual_seed(0)
    weight, bias, inputs = torch.randn(2100, 256), torch.randn(2100), torch.randn(2, 5, 256)
    inputs[..., 3] *= 100
    inputs[0, 0] *= 1000
    inputs[0, 1] = 0
    layer = Int8Linear([lambda: quantize_weight(weight, compute_smoothing(inputs))], bias)
    outputs, expected = layer(inputs), inputs @ weight.T + bias
    assert ((outputs - expected).norm(dim=-1) / expected.norm(dim=-1)).max() < 0.025
    assert torch.equal(layer(inputs[1:, :2]), outputs[1:, :2])  # A token does not depend on its batch.


@pytest.mark.usefixtures("_each_kernel")
def test_largest_products_do_not_saturate():
    """After the rotation, a lone channel fills its block with equal values: the worst case for int16 sums."""
    one_hot = torch.eye(64)[:1]
    layer = Int8Linear([lambda: quantize_weight(torch.cat([one_hot, -one_hot]), torch.ones(64))], None)
    torch.testing.assert_close(layer(one_hot), torch.tensor([[1.0, -1.0]]), atol=0.01, rtol=0)


@pytest.mark.parametrize("model_type", sorted(INT8_MODEL_TYPES - ENCODER_CLASSES.keys()))
def test_int8_decoder_approximates_float32(model_type):
    def load_model():
        return make_tiny_model(model_type, **SIZES | {"tie_word_embeddings": True}).bfloat16()

    expected = load_model().float()(torch.tensor([TOKEN_IDS])).logits[0]
    model = load_int8_model(load_model, ModelSpec("tiny"), CALIBRATION_IDS)
    assert 0 < compute_relative_error(compute_logits(model), expected) < 0.05
    assert isinstance(model.lm_head, Int8Linear)


@pytest.mark.parametrize("model_type", ENCODER_CLASSES)
def test_int8_encoder_approximates_float32(model_type):
    def load_model():
        torch.manual_seed(0)
        sizes = {"vocab_size": 96, "hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 4}
        sizes |= {"num_decoder_layers": 1}
        config = AutoConfig.for_model(
            model_type, decoder_layers=1, pooler_hidden_size=64, num_labels=16, **sizes
        )
        return ENCODER_CLASSES[model_type].from_config(config).eval().requires_grad_(False)

    inputs = {"input_ids": torch.tensor([TOKEN_IDS])}
    if load_model().config.is_encoder_decoder:
        inputs["decoder_input_ids"] = inputs["input_ids"]
    model = load_int8_model(load_model, ModelSpec("tiny"), CALIBRATION_IDS)
    assert 0 < compute_relative_error(model(**inputs).logits, load_model()(**inputs).logits) < 0.05


def test_int8_sampling_does_not_depend_on_batching():
    runner = create_model_runner(load_tiny_llama())
    expected = decode_groups(runner, [make_requests(1, 20, 4)], SAMPLED)
    single_requests = [[request] for request in make_requests(1, 20, 4)]
    assert decode_groups(runner, single_requests, SAMPLED, max_num_seqs=1) == expected


def test_cache_is_reused_per_revision_and_rebuilt_when_damaged(cache_directory, monkeypatch):
    monkeypatch.setattr(int8_conversion, "MAX_MAPPED_BYTES", 50_000)
    expected, converted = compute_logits(load_tiny_llama()), []
    monkeypatch.setattr(
        int8_conversion, "quantize_weight", lambda *args: converted.append(1) or quantize_weight(*args)
    )
    assert torch.equal(compute_logits(load_tiny_llama()), expected)
    assert not converted

    paths = sorted(cache_directory.glob("int8/*/*"))
    paths[0].unlink()
    paths[1].write_bytes(b"")
    paths[2].write_bytes(paths[2].read_bytes()[:-100])
    paths[3].write_bytes(paths[3].read_bytes()[:-100] + bytes(100))
    assert torch.equal(compute_logits(load_tiny_llama()), expected)
    assert len(converted) == 4

    load_tiny_llama(revision="2")
    assert len(converted) == 4 + len(paths)


def test_missing_operator_selects_next_kernel(monkeypatch):
    def raise_missing_operator(weight):
        raise AttributeError("no such operator")

    monkeypatch.setattr(int8, "create_fbgemm_kernel", raise_missing_operator)
    assert int8.select_kernel_factory.__wrapped__() is int8.create_onednn_kernel
    monkeypatch.setattr(int8, "create_onednn_kernel", raise_missing_operator)
    assert int8.select_kernel_factory.__wrapped__() is None
