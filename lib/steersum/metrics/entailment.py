"""Batched inference with a natural language inference (NLI) classifier."""

from collections.abc import Iterator, Sequence
from typing import Any

lazy import torch
lazy from transformers import AutoModelForSequenceClassification

from steersum.models.cache import get_cached_model
from steersum.models.spec import ModelSpec
from steersum.settings import ModelSettings
lazy from steersum.models.loading import load_pretrained

_MAX_PAIR_TOKENS = 512
_CPU_BATCH_TOKENS = 1024
_GPU_BATCH_TOKENS = 8192


def _load_classifier(spec: ModelSpec) -> tuple[Any, Any]:
    return load_pretrained(AutoModelForSequenceClassification, spec)


def predict_entailment(
    pairs: Sequence[tuple[str, str]], settings: ModelSettings
) -> Iterator[tuple[tuple[str, str], float]]:
    """Yield each (premise, hypothesis) of `pairs` with its probability of entailment.

    Pairs are yielded longest first, because batches of similar length need little padding.
    """
    if not pairs:
        return

    model, tokenizer = get_cached_model(_load_classifier, settings.get_model_spec(), max_count=2)
    label_ids = {label.lower(): int(label_id) for label_id, label in model.config.id2label.items()}
    if "entailment" not in label_ids:
        raise ValueError(
            f"The model {settings.model!r} has no label for entailment, only: {', '.join(label_ids)}."
        )
    premises, hypotheses = map(list, zip(*pairs, strict=True))
    encoded = tokenizer(
        premises, hypotheses, truncation=True, max_length=_MAX_PAIR_TOKENS, split_special_tokens=True
    )
    token_counts = [len(input_ids) for input_ids in encoded.input_ids]
    pending_indices = sorted(range(len(pairs)), key=lambda index: -token_counts[index])
    max_batch_tokens = _CPU_BATCH_TOKENS if model.device.type == "cpu" else _GPU_BATCH_TOKENS
    while pending_indices:
        batch_size = max_batch_tokens // token_counts[pending_indices[0]]
        batch_indices, pending_indices = pending_indices[:batch_size], pending_indices[batch_size:]
        features = {name: [rows[index] for index in batch_indices] for name, rows in encoded.items()}
        inputs = tokenizer.pad(features, return_tensors="pt").to(model.device)
        with torch.inference_mode():
            probs = model(**inputs).logits.float().softmax(-1)[:, label_ids["entailment"]]
        for index, probability in zip(batch_indices, probs.tolist(), strict=True):
            yield pairs[index], probability
