"""Times guided decoding on a CUDA device beside transformers' `generate`, and prints a CSV table.

usage: PYTHONPATH=lib python benchmarks/gpu_decoding.py

The model has random float16 weights in Llama-2-7B's shape, and the prompts are random token ids, so only
torch and transformers are needed. Both sides sample with the paper's settings, and neither stops early.
"""

import argparse
import csv
import random
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import transformers
from roofline import estimate_floor_seconds, measure_device_limits

from steersum.decoding.model_runner import ModelRunner
from steersum.decoding.runner_selection import create_model_runner
from steersum.decoding.sampling import SamplingParams
from steersum.decoding.scheduler import GenerationRequest, Scheduler

GUIDANCE_SCALE = 1.5
SAMPLING = SamplingParams(temperature=0.8, top_k=50, top_p=0.95)
VOCAB_SIZE = 32_000
# Tokens after the article, in the study's prompts: two baselines, then length, person and keywords.
BASELINE_LENGTHS = (14, 14)
CONTROLLED_LENGTHS = (18, 30, 180)
FLOOR_BATCH_SIZE = 16  # articles whose KV caches fit an 80 GB card at once

type Grid = list[list[list[int]]]  # for each summary, its positive and optionally its negative prompt


def make_grid(seed: int, article_tokens: int) -> Grid:
    """Return the study's 8 summaries of one article, which take 11 rows."""
    rng = random.Random(seed)
    article = rng.choices(range(VOCAB_SIZE), k=article_tokens)
    baselines = [article + rng.choices(range(VOCAB_SIZE), k=length) for length in BASELINE_LENGTHS]
    controlled = [article + rng.choices(range(VOCAB_SIZE), k=length) for length in CONTROLLED_LENGTHS]
    return [[prompt] for prompt in baselines + controlled] + [[prompt, baselines[1]] for prompt in controlled]


def flatten_grid(grid: Grid) -> list[list[int]]:
    return [prompt for prompts in grid for prompt in prompts]


def measure_seconds(job: Callable[[], object]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    job()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def run_generate(model: Any, grid: Grid, new_tokens: int) -> None:
    """Generate one guided summary with `guidance_scale`, or a larger grid as one unguided batch."""
    prompts, options = flatten_grid(grid), {}
    if len(grid) == 1:
        prompts = prompts[:1]
        options = {"guidance_scale": GUIDANCE_SCALE, "negative_prompt_ids": torch.tensor(grid[0][1:]).cuda()}
    pad_left = partial(torch.nn.utils.rnn.pad_sequence, batch_first=True, padding_side="left")
    rows = [torch.tensor(prompt) for prompt in prompts]
    output = model.generate(
        pad_left(rows).cuda(),
        attention_mask=pad_left([torch.ones_like(row) for row in rows]).cuda(),
        max_new_tokens=new_tokens,
        do_sample=True,
        **vars(SAMPLING),
        **options,
    )
    assert output.shape[1] == max(map(len, prompts)) + new_tokens


def run_steersum(runner: ModelRunner[Any], grids: list[Grid], new_tokens: int) -> None:
    def make_request(prompts: list[list[int]]) -> GenerationRequest:
        guidance = GUIDANCE_SCALE if len(prompts) == 2 else 1
        return GenerationRequest(prompts, guidance, new_tokens, frozenset(), random.Random(0))

    runner.clear_prefix_cache()
    groups = ([make_request(prompts) for prompts in grid] for grid in grids)
    for request in Scheduler(runner, SAMPLING, runner.get_scheduler_config()).run(groups):
        assert len(request.tokens) == new_tokens


def create_random_model() -> Any:
    config = transformers.LlamaConfig(max_position_embeddings=4096)  # The defaults are Llama-2-7B's.
    with torch.device("cuda"):
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.float16)
    model.generation_config.update(eos_token_id=None, pad_token_id=0)
    return model.eval().requires_grad_(False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles", type=int, default=32, help="articles of the grid")
    parser.add_argument("--peer-articles", type=int, default=3, help="of those, how many `generate` runs")
    parser.add_argument("--article-tokens", type=int, default=3300)
    parser.add_argument("--new-tokens", type=int, default=256)
    args = parser.parse_args()

    model = create_random_model()
    limits = measure_device_limits(model.device, model.dtype)
    grids = [make_grid(seed, args.article_tokens) for seed in range(args.articles)]
    cases = {"grid": grids, "guided": [grid[5:6] for grid in grids[: args.peer_articles]]}
    warm_up_grid = make_grid(-1 - args.articles, args.article_tokens)
    warm_up_grids = {"grid": warm_up_grid, "guided": warm_up_grid[5:6]}

    # `generate` goes first: the runner changes the model, and its cache takes most of the memory.
    rows: dict[str, dict[str, Any]] = {}
    for case, case_grids in cases.items():
        run_generate(model, warm_up_grids[case], args.new_tokens)
        peer_grids = case_grids[: args.peer_articles]
        peer_seconds = [
            measure_seconds(partial(run_generate, model, grid, args.new_tokens)) for grid in peer_grids
        ]
        batch_size = min(FLOOR_BATCH_SIZE, args.articles) if case == "grid" else 1
        rows[case] = {
            "device": torch.cuda.get_device_name(),
            "TFLOP/s": limits.flops / 1e12,
            "TB/s": limits.bandwidth / 1e12,
            "case": case,
            "articles": len(case_grids),
            "generate_seconds": sum(peer_seconds) / len(peer_seconds),
            "floor_seconds": estimate_floor_seconds(
                model, flatten_grid(case_grids[0]), args.new_tokens, limits, batch_size
            ),
        }

    runner = create_model_runner(model)
    for case, case_grids in cases.items():
        run_steersum(runner, [warm_up_grids[case]], args.new_tokens)
        calls = [case_grids] if case == "grid" else [[grid] for grid in case_grids]
        seconds = sum(measure_seconds(partial(run_steersum, runner, call, args.new_tokens)) for call in calls)
        row = rows[case]
        row["steersum_seconds"] = seconds / len(case_grids)
        row["times_faster"] = row["generate_seconds"] / row["steersum_seconds"]
        row["times_floor"] = row["steersum_seconds"] / row["floor_seconds"]

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(rows["grid"])
    for row in rows.values():
        writer.writerow(round(value, 3) if isinstance(value, float) else value for value in row.values())


if __name__ == "__main__":
    main()
