"""BERTScore F1 (Zhang et al., 2020), without IDF weights or baseline rescaling."""

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import batched
from typing import Any

from tqdm import tqdm
lazy import torch
lazy from transformers import AutoModel, logging

from steersum.metrics.pair import Pair
from steersum.models.cache import get_cached_model
from steersum.models.spec import ModelSpec
from steersum.settings import ModelSettings
lazy from steersum.models.loading import load_pretrained

DEFAULT_MODEL = "FacebookAI/roberta-large"
# The layers that the bert-score package uses, by the last component of the model's name.
_DEFAULT_LAYERS = {
    "roberta-large": 17,
    "roberta-base": 10,
    "bert-base-uncased": 9,
    "distilbert-base-uncased": 5,
    "scibert_scivocab_uncased": 8,
    "deberta-xlarge-mnli": 40,
}
_MAX_WINDOW_TOKENS = 512


def parse_encoder(encoder: str) -> tuple[str, int]:
    """Return the model and layer of "MODEL@LAYER", or of "MODEL" if it has a default layer."""
    model, separator, layer = encoder.rpartition("@")
    if separator and layer.isdecimal():
        return model, int(layer)
    if (short_name := encoder.rpartition("/")[2]) not in _DEFAULT_LAYERS:
        raise ValueError(f"BERTScore has no default layer for {encoder!r}. Write bertscore={encoder}@LAYER.")
    return encoder, _DEFAULT_LAYERS[short_name]


def compute_bertscore(pairs: Sequence[Pair], model: str, layer: int) -> list[dict[str, float]]:
    """Return each summary's F1 in percent against its best reference, from the hidden states of `layer`."""
    scorable_pairs = (pair for pair in pairs if pair.summary and pair.source.reference_texts)
    if not any(scorable_pairs):
        return [{"bertscore": 0.0} if pair.source.reference_texts else {} for pair in pairs]
    spec = ModelSettings(model=model, dtype="float32").resolve_defaults().get_model_spec()
    encoder, tokenizer = get_cached_model(_load_encoder, spec)
    if layer > encoder.config.num_hidden_layers:
        raise ValueError(f"The model {model!r} has {encoder.config.num_hidden_layers} layers, not {layer}.")
    # A document's pairs are adjacent, so a small cache encodes each reference once.
    embed_text = lru_cache(maxsize=32)(partial(_embed_text, encoder, tokenizer, layer))
    scores = []
    for pair in tqdm(pairs, "bertscore", delay=2, mininterval=1):
        f1_scores = [
            _compute_f1(embed_text(pair.summary), embed_text(reference)) if pair.summary else 0.0
            for reference in pair.source.reference_texts
        ]
        scores.append({"bertscore": 100 * max(f1_scores)} if f1_scores else {})
    return scores


class _AutoEncoder:
    """`AutoModel`, except that a checkpoint may lack the pooler, which no hidden state depends on."""

    @staticmethod
    def from_config(config: Any) -> Any:
        return AutoModel.from_config(config)

    @staticmethod
    def from_pretrained(**options: Any) -> tuple[Any, dict[str, Any]]:
        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()  # The load report would list the pooler and the unused task head.
        try:
            model, loading_info = AutoModel.from_pretrained(**options)
        finally:
            logging.set_verbosity(verbosity)
        missing_keys = [key for key in loading_info["missing_keys"] if not key.startswith("pooler.")]
        return model, loading_info | {"missing_keys": missing_keys}


def _load_encoder(spec: ModelSpec) -> tuple[Any, Any]:
    return load_pretrained(_AutoEncoder, spec)


def _embed_text(encoder: Any, tokenizer: Any, layer: int, text: str) -> tuple[torch.Tensor, torch.Tensor]:
    """Return unit-length embeddings [token_count, hidden_size] and a mask of the non-special tokens.

    A text that exceeds the encoder's context is encoded in consecutive windows, so no token is dropped.
    """
    first_id, *token_ids, last_id = tokenizer.encode(text.strip(), split_special_tokens=True, verbose=False)
    window_size = min(tokenizer.model_max_length, _MAX_WINDOW_TOKENS) - 2
    embeddings, is_content = [], []
    for window in list(batched(token_ids, window_size, strict=False)) or [()]:
        input_ids = torch.tensor([[first_id, *window, last_id]], device=encoder.device)
        with torch.inference_mode():
            embeddings.append(encoder(input_ids, output_hidden_states=True).hidden_states[layer][0])
        is_content += [False, *[True] * len(window), False]
    normalized_embeddings = torch.nn.functional.normalize(torch.cat(embeddings), dim=-1)
    return normalized_embeddings, torch.tensor(is_content, device=encoder.device)


def _compute_f1(
    summary: tuple[torch.Tensor, torch.Tensor], reference: tuple[torch.Tensor, torch.Tensor]
) -> float:
    """Match each token greedily by cosine similarity. Special tokens can be matched, but have no weight."""
    (summary_embeddings, summary_mask), (reference_embeddings, reference_mask) = summary, reference
    similarities = summary_embeddings @ reference_embeddings.T
    precision = similarities.amax(dim=1)[summary_mask].mean()
    recall = similarities.amax(dim=0)[reference_mask].mean()
    return float((2 * precision * recall / (precision + recall)).nan_to_num())
