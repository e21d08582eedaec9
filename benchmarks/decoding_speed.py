"""Decoding time of the method `llm`, of transformers' `generate`, and of the roofline model."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pandas as pd
import torch
import transformers
from measurement import measure_job
from roofline import estimate_floor_seconds, measure_device_limits

import steersum as ss
from steersum import keywords
from steersum.chat.llm import INSTRUCTION_RESERVE_TOKENS
from steersum.chat.model import get_chat_model
from steersum.decoding.tokens import count_common_tokens
from steersum.models.loading import load_pretrained
from steersum.prompts import build_prompt
from steersum.settings import ChatSettings

GUIDANCE = 1.5
DEFAULT_NEW_TOKENS = 64
SWEEP_TARGETS = (1, 2, 4, 6, 8, 10, 12, 14, 16)
KEY_COLUMNS = ["case", "articles", "rows", "new_tokens", "tool"]


def save_random_llama(settings: ChatSettings, directory: Path) -> str:
    """Save random weights in the shape of Llama-2-7B, with the tokenizer of `settings.model`."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(settings.model)
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), max_position_embeddings=4096)
    with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=settings.dtype)
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return str(directory)


def build_case_intents(case: str, doc: ss.Document) -> list[ss.Intent]:
    """Return the intents of one benchmark case: "grid", "sweep", "guided" or "plain"."""
    first_person = ss.Intent(sentences=6, person="first")
    if case == "plain":
        return [first_person]
    if case == "guided":
        return [first_person.replace(guidance=GUIDANCE)]
    if case == "sweep":
        baselines, controlled = [], [ss.Intent(sentences=count) for count in SWEEP_TARGETS]
    else:
        extract = ss.summarize(doc, "textrank", ss.Intent(words=200), store=None).summary[0]
        with_keywords = first_person.replace(keywords=keywords.from_text(extract)[:60])
        baselines = [ss.Intent(kind="abstract"), ss.Intent()]
        controlled = [ss.Intent(sentences=6), first_person, with_keywords]
    return [*baselines, *controlled, *(intent.replace(guidance=GUIDANCE) for intent in controlled)]


@torch.inference_mode()
def generate_batch(
    model: Any, prompts: list[list[int]], new_tokens: int, guided: bool = False, copy_cache: bool = False
) -> None:
    """Run `model.generate` on one padded batch.

    With `guided`, the last prompt is the negative prompt of `guidance_scale`. With `copy_cache`, the shared
    prefix is prefilled once and its KV cache is copied to every row.
    """
    options: dict[str, Any] = {"do_sample": True, "temperature": 0.8, "top_k": 50, "top_p": 0.95}
    options |= {"min_new_tokens": new_tokens, "max_new_tokens": new_tokens, "pad_token_id": 0}
    if guided:
        *prompts, negative_prompt = prompts
        options["guidance_scale"] = GUIDANCE
        options["negative_prompt_ids"] = torch.tensor([negative_prompt], device=model.device)

    # The padding, marked -1, follows the shared prefix so that the prefix has the same positions in each row.
    prefix_length = count_common_tokens(*prompts) if copy_cache else 0
    width = max(map(len, prompts))
    padded = [row[:prefix_length] + [-1] * (width - len(row)) + row[prefix_length:] for row in prompts]
    input_ids = torch.tensor(padded, device=model.device)
    if copy_cache:
        outputs = model(input_ids[:1, :prefix_length], logits_to_keep=1)
        cache_name = "cache" if "cache" in outputs else "past_key_values"
        outputs[cache_name].batch_repeat_interleave(len(prompts))
        options[cache_name] = outputs[cache_name]
    model.generate(input_ids.clamp(min=0), attention_mask=(input_ids >= 0).long(), **options)


class DecodingBenchmark:
    """One model, loaded for steersum and for `generate`, on articles truncated to `article_tokens`."""

    def __init__(self, settings: ChatSettings, article_tokens: int, peers: Sequence[str]) -> None:
        self.settings, self.article_tokens, self.peers = settings, article_tokens, peers
        self.peer_model, _ = load_pretrained(transformers.AutoModelForCausalLM, settings.get_model_spec())
        self.chat = get_chat_model(settings.get_model_spec())
        self.limits = measure_device_limits(self.peer_model.device, self.peer_model.dtype)

    def describe_device(self) -> pd.DataFrame:
        device = self.peer_model.device
        description = {
            "dtype": self.settings.dtype,
            "threads": torch.get_num_threads(),
            "GFLOP/s": self.limits.flops / 1e9,
            "GB/s": self.limits.bandwidth / 1e9,
            "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
        }
        return pd.DataFrame([description])

    def time_cases(
        self,
        docs: Sequence[ss.Document],
        articles: Mapping[str, int],
        new_tokens: Mapping[str, int],
        peer_times: str | None = None,
    ) -> pd.DataFrame:
        """Return one row for each case and tool.

        `articles` and `new_tokens` map a case to its size. `peer_times` is the path of an earlier result:
        the peers' rows in it that match in `KEY_COLUMNS` are copied instead of measured.
        """
        earlier_rows = pd.read_csv(peer_times).to_dict("records") if peer_times else []
        earlier_times = {
            tuple(row[column] for column in KEY_COLUMNS): {name: row[name] for name in ("seconds", "peak_MB")}
            for row in earlier_rows
            if row["tool"] in self.peers
        }
        generate_batch(self.peer_model, [self.chat.encode_chat("Warm-up.")], 2)
        self._summarize_docs("Warm-up.", ss.Intent(), 2)

        rows, remaining_docs = [], cycle(docs)
        with patch.object(self.chat, "eos_token_ids", frozenset()):  # Every tool writes `new_tokens` tokens.
            for case, count in articles.items():
                if case_docs := list(islice(remaining_docs, count)):
                    rows += self._time_case(
                        case, case_docs, new_tokens.get(case, DEFAULT_NEW_TOKENS), earlier_times
                    )
        times = pd.DataFrame(rows)
        our_seconds = times[times.tool == "steersum"].set_index("case").seconds
        times["times_ours"] = times.seconds / times.case.map(our_seconds)
        times.attrs["settings"] = {"method": "llm", **self.settings.get_cache_key()}
        return times

    def _time_case(
        self, case: str, docs: list[ss.Document], new_tokens: int, earlier_times: Mapping[tuple, dict]
    ) -> list[dict[str, Any]]:
        intents = {doc.id: build_case_intents(case, doc) for doc in docs}
        grid = [dict(zip(intents, column, strict=True)) for column in zip(*intents.values(), strict=True)]
        truncated = [
            ss.Document(doc.id, self.chat.truncate_text(doc.text, self.article_tokens)) for doc in docs
        ]
        batches = [self._encode_prompts(doc.text, intents[doc.id]) for doc in truncated]

        def generate_batches(**options: bool) -> None:
            for prompts in batches:
                generate_batch(self.peer_model, prompts, new_tokens, **options)

        jobs = {"steersum": partial(self._summarize_docs, truncated, grid, new_tokens)}
        if "generate" in self.peers:
            jobs["generate"] = partial(generate_batches, guided=case == "guided")
        if "generate, copied cache" in self.peers and case in ("grid", "sweep"):
            jobs["generate, copied cache"] = partial(generate_batches, copy_cache=True)

        labels = {"case": case, "articles": len(docs), "rows": len(batches[0]), "new_tokens": new_tokens}
        rows = []
        for tool, job in jobs.items():
            earlier = earlier_times.get((*labels.values(), tool))
            self.chat.clear_prefix_cache()
            timing = earlier or measure_job(job).to_columns()
            rows.append(labels | {"tool": tool, **timing, "reused": earlier is not None})
        floor = sum(
            estimate_floor_seconds(self.peer_model, batch, new_tokens, self.limits) for batch in batches
        )
        return [*rows, labels | {"tool": "floor", "seconds": floor, "reused": False}]

    def _encode_prompts(self, article: str, intents: list[ss.Intent]) -> list[list[int]]:
        """Return the prompt of each intent, then a negative prompt for each guided one."""
        negative_intents = [ss.Intent() for intent in intents if intent.guidance != 1]
        return [self.chat.encode_chat(build_prompt(article, intent)) for intent in intents + negative_intents]

    def _summarize_docs(self, docs: Any, intents: Any, new_tokens: int) -> None:
        ss.summarize(
            docs,
            "llm",
            intents,
            store=None,
            max_new_tokens=new_tokens,
            max_input_tokens=self.article_tokens + 2 * INSTRUCTION_RESERVE_TOKENS,
            **self.settings.model_dump(include={"model", "dtype", "device"}),
        )
