"""Tiny random models, requests, and transformers' `generate` as the oracle."""

import random

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from steersum.decoding.attention import ATTENTION_NAME
from steersum.decoding.fused_layers import FUSABLE_MODEL_TYPES, fuse_layers
from steersum.decoding.model_runner import SchedulerConfig
from steersum.decoding.sampling import SamplingParams
from steersum.decoding.scheduler import GenerationRequest, Scheduler

NEEDS_CUDA = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
]
DEVICES = ["cpu", pytest.param("cuda", marks=NEEDS_CUDA)]
GREEDY, SAMPLED = SamplingParams(temperature=0), SamplingParams()
EOS_TOKEN_ID = 2
BASE_CONFIG = {
    "vocab_size": 96,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 512,
    "initializer_range": 0.3,  # large enough that the context decides the tokens
    "tie_word_embeddings": False,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": EOS_TOKEN_ID,
}
SLIDING_WINDOW = {"sliding_window": 9, "layer_types": ["sliding_attention", "full_attention"], "head_dim": 8}
CONFIG_OVERRIDES = {
    "mistral": {"sliding_window": 9},
    "qwen2": {"use_sliding_window": True, **SLIDING_WINDOW},
    "smollm3": {"no_rope_layer_interval": 2},
    "gemma2": {"attn_logit_softcapping": None, **SLIDING_WINDOW},
    "gemma3_text": SLIDING_WINDOW,
    "qwen3_moe": {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16},
    "gpt2": {"scale_attn_by_inverse_layer_idx": True},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
}


def make_tiny_model(model_type, device="cpu", **overrides):
    torch.manual_seed(0)
    config = AutoConfig.for_model(
        model_type, **BASE_CONFIG | CONFIG_OVERRIDES.get(model_type, {}) | overrides
    )
    model = AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)
    for parameter in model.parameters():
        if parameter.ndim == 1:  # Biases and norms start as constants, which would hide a mistake in them.
            parameter += 0.1 * torch.randn_like(parameter)
    return model.to(device)


def make_paged_runner(model, max_slot_count=2048):
    """Return the CUDA runner on any device. On a CPU, Triton's interpreter runs its kernels."""
    paged_runner = pytest.importorskip("steersum.decoding.paged_runner", exc_type=ImportError)
    if model.device.type == "cpu" and not pytest.importorskip("triton").knobs.runtime.interpret:
        pytest.skip("needs TRITON_INTERPRET=1")
    model.set_attn_implementation(ATTENTION_NAME)
    if model.config.model_type in FUSABLE_MODEL_TYPES:
        fuse_layers(model)
    return paged_runner.PagedRunner(model, max_slot_count)


def make_requests(seed, article_length, max_new_tokens=20):
    """Return requests that share an article: plain and guided, short and long, two of them equal."""
    rng = random.Random(seed)
    lengths = (article_length, 1, 21, 5)
    article, short, long, negative = ([rng.randrange(3, 96) for _ in range(length)] for length in lengths)
    suffix_lists = [[short], [long], [short, negative], [long, negative], [short], [[]]]
    limits = (20, 6, 9, 20, 3, 4)
    return [
        GenerationRequest(
            prompts=[article + suffix for suffix in suffixes],
            guidance=1.5 if len(suffixes) > 1 else 1,
            max_new_tokens=min(limit, max_new_tokens),
            eos_token_ids=frozenset({EOS_TOKEN_ID}),
            rng=random.Random(index),
        )
        for index, (suffixes, limit) in enumerate(zip(suffix_lists, limits, strict=True))
    ]


def generate_reference(model, prompts, guidance, max_new_tokens):
    input_ids, *negative_ids = (torch.tensor([prompt], device=model.device) for prompt in prompts)
    options = {"guidance_scale": guidance, "negative_prompt_ids": negative_ids[0]} if guidance != 1 else {}
    mask = torch.ones_like(input_ids)
    output = model.generate(
        input_ids, attention_mask=mask, do_sample=False, max_new_tokens=max_new_tokens, **options
    )
    return [token for token in output[0, len(prompts[0]) :].tolist() if token != EOS_TOKEN_ID]


def generate_references(model, groups):
    requests = [request for group in groups for request in group]
    return [
        generate_reference(model, request.prompts, request.guidance, request.max_new_tokens)
        for request in requests
    ]


def decode_groups(runner, groups, sampling=GREEDY, max_num_seqs=20, max_kv_cache_tokens=10_000):
    scheduler = Scheduler(runner, sampling, SchedulerConfig(max_num_seqs, max_kv_cache_tokens))
    finished = list(scheduler.run(iter(groups)))
    requests = [request for group in groups for request in group]
    assert len(finished) == len(requests)
    return [request.tokens for request in requests]
