"""Times `ss.summarize` with int8 layers beside llama.cpp on this CPU, and prints a CSV row per measurement.

usage: python benchmarks/cpu_decoding.py DATA --llama-bench PATH --gguf Q8_0.gguf Q4_0.gguf

PATH is a `llama-batched-bench` built for this CPU, and the GGUF files hold the same model. llama.cpp decodes
as many rows after one shared prompt, with no guidance and no sampling. Loading is timed apart from decoding.
"""

import argparse
import csv
import json
import resource
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
import transformers
from decoding_speed import build_case_intents
from measurement import measure_job
from roofline import DeviceLimits, estimate_floor_seconds, measure_device_limits

import steersum as ss
from steersum.chat.model import get_chat_model
from steersum.models.int8 import Int8Linear, quantize_weight
from steersum.prompts import build_prompt
from steersum.settings import ChatSettings

COLUMNS = ["case", "tool", "rows", "seconds", "prefill_seconds", "peak_MB"]
LOAD_MODEL_CODE = """
import sys
from steersum.chat.model import get_chat_model
from steersum.settings import ChatSettings
settings = ChatSettings(model=sys.argv[1], quantization="8bit", device="cpu")
get_chat_model(settings.resolve_defaults().get_model_spec())
"""


def measure_int8_limits() -> DeviceLimits:
    """Return the int8 kernel's rate on a large product, and the memory bandwidth."""
    size, row_count = 2048, 480
    layer = Int8Linear([partial(quantize_weight, torch.randn(size, size), torch.ones(size))], None)
    kernel = layer.pack_weight()
    seconds = min(measure_job(partial(kernel, torch.randn(row_count, size))).seconds for _ in range(10))
    bandwidth = measure_device_limits(torch.device("cpu"), torch.float32).bandwidth
    return DeviceLimits(2 * row_count * size**2 / seconds, bandwidth)


def time_llama_cpp(
    executable: Path, gguf: Path, prompt_tokens: int, new_tokens: int, row_count: int
) -> dict[str, Any]:
    options = {
        "--model": gguf,
        "--threads": torch.get_num_threads(),
        "--ctx-size": prompt_tokens + row_count * new_tokens + 256,
        "-npp": prompt_tokens,
        "-ntg": new_tokens,
        "-npl": row_count,
        "--output-format": "jsonl",
    }
    arguments = [str(part) for option in options.items() for part in option]
    output = subprocess.run(
        [executable, "-pps", "--kv-unified", *arguments], capture_output=True, text=True, check=True
    )
    result = json.loads(next(line for line in output.stdout.splitlines() if line.startswith("{")))
    return {"tool": f"llama.cpp {gguf.stem}", "seconds": result["t"], "prefill_seconds": result["t_pp"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--split", default="test")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM3-3B")
    parser.add_argument("--llama-bench", type=Path)
    parser.add_argument("--gguf", type=Path, nargs="*", default=[])
    parser.add_argument("--article-tokens", type=int, default=1700)
    parser.add_argument("--new-tokens", type=int, default=128)
    args = parser.parse_args()
    writer = csv.DictWriter(sys.stdout, COLUMNS, lineterminator="\n")
    writer.writeheader()

    def print_row(**row: Any) -> None:
        writer.writerow(
            {name: round(value, 1) if isinstance(value, float) else value for name, value in row.items()}
        )
        sys.stdout.flush()

    limits = measure_int8_limits()
    settings = {"model": args.model, "quantization": "8bit", "device": "cpu"}
    chat = get_chat_model(
        ChatSettings(**settings).resolve_defaults().get_model_spec()
    )  # also fills the cache
    with torch.device("meta"):
        unquantized_model = transformers.AutoModelForCausalLM.from_config(chat.config, dtype=torch.float32)

    peer_jobs = []
    for case, doc in zip(("grid", "plain"), ss.load(args.data, split=args.split, limit=2), strict=True):
        article, intents = chat.truncate_text(doc.text, args.article_tokens), build_case_intents(case, doc)
        negative_intents = [ss.Intent() for intent in intents if intent.guidance != 1]
        prompts = [chat.encode_chat(build_prompt(article, intent)) for intent in intents + negative_intents]
        job = partial(
            ss.summarize, article, "llm", intents, store=None, max_new_tokens=args.new_tokens, **settings
        )
        with patch.object(chat, "eos_token_ids", frozenset()):  # Every tool writes `new_tokens` tokens.
            seconds = measure_job(job).seconds
        peak_megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024  # in KiB on Linux
        print_row(case=case, tool="steersum", rows=len(prompts), seconds=seconds, peak_MB=peak_megabytes)
        floor = estimate_floor_seconds(unquantized_model, prompts, args.new_tokens, limits, weight_size=1)
        print_row(case=case, tool="floor", rows=len(prompts), seconds=floor)
        peer_jobs.append((case, len(prompts[0]), len(prompts)))

    startup = measure_job(
        partial(subprocess.run, [sys.executable, "-c", LOAD_MODEL_CODE, args.model], check=True)
    )
    print_row(case="load", tool="steersum", seconds=startup.seconds, peak_MB=startup.peak_megabytes)
    for gguf in args.gguf:
        for case, prompt_tokens, row_count in peer_jobs:
            timing = time_llama_cpp(args.llama_bench, gguf, prompt_tokens, args.new_tokens, row_count)
            print_row(case=case, rows=row_count, **timing)


if __name__ == "__main__":
    main()
