"""Time of steered decoding beside guidance, and of quantised weights."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd
import transformers
from measurement import measure_job

import steersum as ss
from steersum import keywords
from steersum.chat.model import get_chat_model
from steersum.documents.words import count_words
from steersum.models.loading import load_pretrained
from steersum.settings import ChatSettings


def _get_summarize_options(settings: ChatSettings) -> dict[str, Any]:
    return settings.model_dump(include={"model", "dtype", "device", "quantization"}) | {"store": None}


def time_steering(docs: Sequence[ss.Document], settings: ChatSettings) -> pd.DataFrame:
    """Return the time per word of guided and of steered lay summaries, generated one at a time."""
    options = _get_summarize_options(settings)
    ss.summarize("The first call loads the checker and is not timed.", "steered", **options)
    timings = []
    for doc in docs:
        lay = ss.Intent(kind="lay summary", sentences=14, keywords=keywords.from_text(doc.title)[:10])
        for method, intent in {"llm": lay.replace(guidance=1.5), "steered": lay.replace(grade=10)}.items():
            get_chat_model(settings.get_model_spec()).clear_prefix_cache()
            measurement = measure_job(partial(ss.summarize, doc, method, intent, **options))
            word_count = count_words(measurement.result.summary[0])
            timings.append({"method": method, "words": word_count, "seconds": measurement.seconds})
    totals = pd.DataFrame(timings).groupby("method", as_index=False).sum()
    totals["ms_a_word"] = 1000 * totals.seconds / totals.words
    totals.attrs = measurement.result.attrs
    return totals


def time_quantization(
    docs: Sequence[ss.Document], settings: ChatSettings, quantization: str | None, **token_limits: int
) -> pd.DataFrame:
    """Return greedy abstracts, with the size of the weights and the time for all `docs`."""
    settings = settings.model_copy(update={"quantization": quantization})
    spec = settings.get_model_spec()
    weight_bytes = load_pretrained(transformers.AutoModelForCausalLM, spec)[0].get_memory_footprint()
    get_chat_model(spec)  # Loading is not timed.
    options = _get_summarize_options(settings) | token_limits | {"temperature": 0}
    measurement = measure_job(partial(ss.summarize, docs, "llm", ss.Intent(kind="abstract"), **options))
    return measurement.result.assign(
        weights=quantization or settings.dtype,
        weights_MB=round(weight_bytes / 2**20),
        seconds=measurement.seconds,
    )
