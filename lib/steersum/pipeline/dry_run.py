"""The log of a dry run: one JSON line for each request that a model would receive."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from steersum.methods import Job
from steersum.prompts import build_negative_prompt, build_prompt, estimate_max_new_tokens
from steersum.settings import PromptSettings

_LOGGED_SETTINGS = ("model", "seed", "temperature", "max_input_tokens", "max_new_tokens")


def log_jobs(log_path: Path, method_name: str, jobs: Iterable[Job]) -> None:
    """Append `jobs` to `log_path`. Prompts hold the whole article, since truncation needs the tokenizer."""
    with log_path.open("a", encoding="utf-8") as log_file:
        for job in jobs:
            print(json.dumps({"method": method_name} | _describe_job(job)), file=log_file)


def _describe_job(job: Job) -> dict[str, Any]:
    (doc, intent), settings = job
    record: dict[str, Any] = {"id": doc.id} | {
        name: getattr(settings, name, None) for name in _LOGGED_SETTINGS
    }
    record["intent"] = intent.get_requested_fields()
    if isinstance(settings, PromptSettings):
        record["max_new_tokens"] = record["max_new_tokens"] or estimate_max_new_tokens(intent)
        record["prompt"] = build_prompt(doc.text, intent, settings.prompt_template, doc.title)
        record["negative_prompt"] = None
        if intent.guidance != 1:
            template = getattr(settings, "negative_prompt_template", None)
            record["negative_prompt"] = build_negative_prompt(doc.text, intent, template, doc.title)
    return record
