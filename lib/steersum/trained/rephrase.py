"""Select and rephrase (Casola and Lavelli, 7.1): an extract is the input of a trained summariser."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

from pydantic import Field

from steersum.documents.document import Document
from steersum.extractive.methods import extract_verbatim_text
from steersum.extractive.ranker import compute_weights_hash
from steersum.methods import Request, Results
from steersum.prompts import Intent
from steersum.trained.settings import Seq2SeqSettings
from steersum.trained.training_config import Selector, TrainingConfig, TrainingExample, read_training_record
lazy from steersum.trained.generation import Seq2SeqGenerator

# For a checkpoint that `train` did not write.
_DEFAULT_SELECTION = {"selector": "textrank", "select_words": [1000]}


class RephraseSettings(Seq2SeqSettings):
    selector: Selector | None = Field(None, description="the extractive method; by default as in training")
    select_words: int | None = Field(None, ge=1, description="words to extract; by default as in training")

    def resolve_defaults(self) -> Self:
        training_options = read_training_record(self.model).get("recipe", _DEFAULT_SELECTION)
        selection = {
            "selector": self.selector or training_options["selector"],
            "select_words": self.select_words or max(training_options["select_words"]),
        }
        return super().resolve_defaults().model_copy(update=selection)

    def get_cache_key(self) -> dict[str, Any]:
        cache_key = super().get_cache_key()
        if self.selector == "ranker":
            cache_key["ranker_weights"] = compute_weights_hash()
        return cache_key


def summarize_select_rephrase(requests: Sequence[Request], settings: RephraseSettings) -> Results:
    """The selector reads the whole document. `selection_read` is the percentage of its extract that fits."""
    intent = Intent(words=settings.select_words)
    extracts = (extract_verbatim_text(request.doc, str(settings.selector), intent) for request in requests)
    for index, summary in Seq2SeqGenerator(settings).summarize_texts(extracts):
        yield index, replace(summary, read=100.0, extra={"selection_read": summary.read})


def make_rephrase_examples(docs: Iterable[Document], config: TrainingConfig) -> Iterator[TrainingExample]:
    """Each document samples one of `config.select_words`, so that one model serves all of the lengths."""
    rng = random.Random(config.seed)
    for doc in docs:
        extract = extract_verbatim_text(doc, config.selector, Intent(words=rng.choice(config.select_words)))
        for reference in doc.references:
            yield TrainingExample(extract, reference)
