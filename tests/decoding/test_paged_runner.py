"""The CUDA runner. Without a GPU, Triton's interpreter runs the same kernels on the CPU."""

import warnings

import pytest
import torch

from steersum.decoding.runner_selection import create_model_runner
from steersum.decoding.scheduler import Scheduler
from tests.decoding.factories import (
    DEVICES,
    NEEDS_CUDA,
    SAMPLED,
    decode_groups,
    generate_references,
    make_paged_runner,
    make_requests,
    make_tiny_model,
)

CUDA_ONLY = pytest.mark.parametrize("device", [pytest.param("cuda", marks=NEEDS_CUDA)])
ODD_SHAPE = {"hidden_size": 36, "num_attention_heads": 3, "num_key_value_heads": 1}  # no powers of 2


@pytest.fixture
def _few_programs(monkeypatch):
    """The interpreter runs programs one by one, so 16 splits of a tiny cache would only cost time."""
    pytest.importorskip("triton")
    monkeypatch.setattr("steersum.decoding.paged_attention.MAX_SPLIT_COUNT", 2)


@pytest.mark.usefixtures("_few_programs")
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("model_type", ["llama", "mistral"])
def test_paged_tokens_equal_generate(model_type, device, monkeypatch):
    monkeypatch.setattr("steersum.decoding.paged_runner.PREFILL_CHUNK_SIZE", 100)
    model = make_tiny_model(model_type, device, **ODD_SHAPE)
    # The last group shares a block with the first, and joins the batch only when rows have finished.
    groups = [make_requests(1, 70, 5), make_requests(2, 7, 4)[2:3], make_requests(1, 70, 3)[3:4]]
    expected = generate_references(model, groups)
    runner = make_paged_runner(model)
    runner.kv_cache.keys.fill_(torch.nan)  # Unwritten slots must never be read.
    runner.kv_cache.values.fill_(torch.nan)
    assert decode_groups(runner, groups, max_num_seqs=10) == expected


@pytest.mark.usefixtures("_few_programs")
@pytest.mark.parametrize("device", DEVICES)
def test_full_cache_preempts_and_keeps_sampled_tokens(device):
    def make_groups():
        return [make_requests(seed, 50, 3)[2:3] for seed in range(3)]

    expected = decode_groups(
        create_model_runner(make_tiny_model("llama", **ODD_SHAPE)), make_groups(), SAMPLED
    )
    runner = make_paged_runner(make_tiny_model("llama", device, **ODD_SHAPE), max_slot_count=3 * 64)
    assert decode_groups(runner, make_groups(), SAMPLED) == expected


@CUDA_ONLY
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
@pytest.mark.parametrize(("head_dim", "num_key_value_heads"), [(128, 4), (256, 1)])
def test_logits_match_sdpa_at_real_head_sizes(device, dtype, head_dim, num_key_value_heads):
    sizes = {"head_dim": head_dim, "num_key_value_heads": num_key_value_heads, "initializer_range": 0.1}
    model = make_tiny_model("llama", device, **sizes)
    token_ids = make_requests(1, 400)[0].prompts[0]
    expected = model(torch.tensor([token_ids], device=device)).logits[0]
    runner = make_paged_runner(model.to(dtype))
    with torch.inference_mode():
        rows, first_logits = runner.prefill_prompts([token_ids[:390]], 20)
        logits = torch.cat(
            [first_logits, *(runner.decode_step([rows], [token]) for token in token_ids[390:])]
        )
    assert (logits - expected[389:]).norm() / expected[389:].norm() < 30 * torch.finfo(dtype).eps + 1e-4


@CUDA_ONLY
def test_decode_step_replays_graph_and_synchronises_once(device):
    runner = make_paged_runner(make_tiny_model("llama", device))
    requests = make_requests(1, 100)[3:4]
    requests[0].eos_token_ids = frozenset()
    decode_groups(runner, [make_requests(1, 100)[3:4]], SAMPLED)
    model_calls = []
    runner.model.register_forward_pre_hook(lambda *_: model_calls.append(1))
    scheduler = Scheduler(runner, SAMPLED, runner.get_scheduler_config())
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        torch.cuda.set_sync_debug_mode("warn")
        list(scheduler.run(iter([requests])))
        torch.cuda.set_sync_debug_mode("default")
    assert sum("called a synchronizing" in str(warning.message) for warning in caught) == 20
    assert len(model_calls) == 1  # the prefill


@CUDA_ONLY
def test_failed_graph_capture_continues_eagerly(device):
    model, groups = make_tiny_model("llama", device), [make_requests(1, 100)]
    expected = generate_references(model, groups)
    runner = make_paged_runner(model)

    def synchronize_device(module, inputs):
        inputs[0].sum().item()

    model.lm_head.register_forward_pre_hook(synchronize_device)
    with pytest.warns(UserWarning, match="graph capture failed"):
        assert decode_groups(runner, groups) == expected
    assert torch.rand(4, device=device).max() < 1  # The random generator is usable after the failure.
    assert torch.cuda.current_stream() == torch.cuda.default_stream()


@CUDA_ONLY
def test_real_out_of_memory_continues(device):
    runner = make_paged_runner(make_tiny_model("llama", device))
    expected = decode_groups(runner, [make_requests(1, 100), make_requests(2, 30)], SAMPLED)
    decode_step = runner.decode_step

    def exhaust_memory(caches, token_ids):
        if len(token_ids) > 8:
            torch.empty(2**42, device=device)
        return decode_step(caches, token_ids)

    runner.decode_step = exhaust_memory
    assert decode_groups(runner, [make_requests(1, 100), make_requests(2, 30)], SAMPLED) == expected


@CUDA_ONLY
def test_triton_failure_selects_prefix_runner(device, monkeypatch):
    model, groups = make_tiny_model("llama", device), [make_requests(1, 100)]
    expected = generate_references(model, groups)
    monkeypatch.setattr("steersum.decoding.paged_attention.attend_tiles", None)
    with pytest.warns(UserWarning, match="Triton failed"):
        runner = create_model_runner(model)
    assert decode_groups(runner, groups) == expected
