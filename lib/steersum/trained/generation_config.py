"""Combining a checkpoint's generation config with the settings of a trained method."""

from copy import deepcopy
from typing import Any, Literal

from steersum.trained.settings import Seq2SeqSettings

DEFAULT_MAX_NEW_TOKENS = 256
_LIBRARY_MAX_LENGTH = 20  # transformers' default, which means that the checkpoint sets no length
# Whatever the checkpoint sets, `generate` must return one tensor of token ids, without sampling.
_FIXED_OPTIONS = {
    "do_sample": False,
    "num_return_sequences": 1,
    "return_dict_in_generate": False,
    "output_attentions": False,
    "output_hidden_states": False,
    "output_logits": False,
    "output_scores": False,
    "use_cache": True,
    "cache_implementation": "dynamic",
    "low_memory": False,
}
# Options that change the text and are not implemented, with the values that disable them.
_UNSUPPORTED_OPTIONS: dict[str, tuple[Any, ...]] = {
    "guidance_scale": (None, 1),
    "max_time": (None,),
    "stop_strings": (None, []),
    "token_healing": (None, False),
}


def build_generation_config(model: Any, settings: Seq2SeqSettings) -> Any:
    """Return the config for `generate`, or raise ValueError if the checkpoint needs an unsupported search."""
    max_new_tokens = _resolve_max_new_tokens(model, settings)
    config = deepcopy(model.generation_config)
    for name, value in _FIXED_OPTIONS.items():
        setattr(config, name, value)
    config.max_length = max_new_tokens + 1
    config.min_length = min(config.min_length or 0, max_new_tokens)
    config.num_beams = settings.beams or config.num_beams or 1
    if settings.length_penalty is not None:
        config.length_penalty = settings.length_penalty
    if config.num_beams == 1:  # transformers warns about beam options in greedy search.
        config.early_stopping = False
        config.length_penalty = 1.0

    unsupported = [
        name for name, values in _UNSUPPORTED_OPTIONS.items() if getattr(config, name) not in values
    ]
    search_mode = config.get_generation_mode().value
    if search_mode not in ("greedy_search", "beam_search"):
        unsupported.append(search_mode)
    if unsupported:
        raise ValueError(
            f"The generation config of model={settings.model!r} asks for {', '.join(unsupported)}, which is"
            " not supported. Remove it from generation_config.json."
        )
    return config


def normalize_max_length(config: Any) -> None:
    """Express a checkpoint's own limit as `max_length`, which includes the decoder's start token.

    `generate` fills unset options from the model's config, where `max_new_tokens` would override ours.
    """
    if config.max_new_tokens:
        config.max_length = config.max_new_tokens + 1
    elif config.max_length in (None, _LIBRARY_MAX_LENGTH):
        config.max_length = DEFAULT_MAX_NEW_TOKENS + 1
    config.max_new_tokens = None


def uses_input_tokens(config: Any) -> bool:
    """Return whether a logits processor reads the input's tokens, so that padding would change the text."""
    return bool(config.encoder_no_repeat_ngram_size) or config.encoder_repetition_penalty not in (None, 1)


def get_max_positions(model_config: Any, stack: Literal["encoder", "decoder"]) -> int | None:
    """Return the maximum sequence length of `stack`, or None for relative position embeddings."""
    shared_limit = getattr(model_config, "max_position_embeddings", None)
    return getattr(model_config, f"max_{stack}_position_embeddings", shared_limit)


def _resolve_max_new_tokens(model: Any, settings: Seq2SeqSettings) -> int:
    max_new_tokens = settings.max_new_tokens or model.generation_config.max_length - 1
    if max_positions := get_max_positions(model.config, "decoder"):
        return min(max_new_tokens, max_positions - 1)
    return max_new_tokens
