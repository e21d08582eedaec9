"""Each runner against transformers' `generate`."""

import pytest
import torch

from steersum.decoding.default_runner import DefaultRunner
from steersum.decoding.prefix_runner import PrefixRunner
from steersum.decoding.runner_selection import PREFIX_SHARING_MODEL_TYPES, create_model_runner
from tests.decoding.factories import (
    DEVICES,
    decode_groups,
    generate_references,
    make_requests,
    make_tiny_model,
)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("model_type", [*sorted(PREFIX_SHARING_MODEL_TYPES), "bloom", "gpt_neox", "lfm2"])
def test_greedy_tokens_equal_generate(model_type, device):
    model, groups = make_tiny_model(model_type, device), [make_requests(1, 150), make_requests(2, 7)]
    expected = generate_references(model, groups)
    token_ids = groups[1][1].prompts[0]
    expected_logits = model(torch.tensor([token_ids], device=device)).logits[0]

    runner = create_model_runner(model)

    sharing_runner = "PrefixRunner" if device == "cpu" else "PagedRunner"
    assert type(runner).__name__ == (
        sharing_runner if model_type in PREFIX_SHARING_MODEL_TYPES else "DefaultRunner"
    )
    with torch.inference_mode():
        tolerance = 1e-3 * expected_logits.abs().max().item()
        torch.testing.assert_close(runner.compute_logits(token_ids), expected_logits, rtol=0, atol=tolerance)
    assert decode_groups(runner, groups) == expected
    assert len({tuple(tokens) for tokens in expected}) >= 8


@pytest.mark.parametrize("device", DEVICES)
def test_unfused_prefix_attention_equals_generate(device):
    model, groups = make_tiny_model("llama", device).double(), [make_requests(1, 150)]
    expected = generate_references(model, groups)
    model.set_attn_implementation("steersum")
    assert decode_groups(PrefixRunner(model), groups) == expected


def test_softcap_selects_default_runner():
    options = {"attn_logit_softcapping": 1.0, "query_pre_attn_scalar": 1}
    model, groups = make_tiny_model("gemma2", **options), [make_requests(1, 30)]
    expected = generate_references(model, groups)
    runner = create_model_runner(model)
    assert isinstance(runner, DefaultRunner)
    assert decode_groups(runner, groups) == expected
    assert generate_references(make_tiny_model("gemma2", query_pre_attn_scalar=1), groups) != expected


@pytest.mark.parametrize(
    ("model_type", "overrides"),
    [
        ("llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}}),
        ("gemma3_text", {"use_bidirectional_attention": True}),
    ],
)
def test_unimplemented_attention_selects_default_runner(model_type, overrides):
    assert isinstance(create_model_runner(make_tiny_model(model_type, **overrides)), DefaultRunner)


@pytest.mark.parametrize("device", DEVICES)
def test_prefix_is_prefilled_once_and_reused_by_next_call(device):
    model, input_lengths = make_tiny_model("llama", device), []
    runner = create_model_runner(model)
    model.get_input_embeddings().register_forward_pre_hook(
        lambda _, inputs: input_lengths.append(inputs[0].numel())
    )
    with torch.inference_mode():
        runner.prefill_prompts(
            [prompt for request in make_requests(1, 321) for prompt in request.prompts], 20
        )
        assert 321 < sum(input_lengths) < 390
        input_lengths.clear()
        runner.prefill_prompts(make_requests(1, 321)[3].prompts, 20)
        assert sum(input_lengths) < 30
        runner.clear_prefix_cache()
        runner.prefill_prompts(make_requests(1, 321)[3].prompts, 20)
        assert sum(input_lengths) > 321
