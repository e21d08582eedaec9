"""Configurations of tiny random encoder-decoders, and helpers that run them."""

import json
import shutil

import transformers

import steersum as ss

PATENTS = ss.load("sample:patents")
SIZES = {"d_model": 16, "max_position_embeddings": 256, "init_std": 0.5} | {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in {"layers": 1, "attention_heads": 2, "ffn_dim": 16}.items()
}
MODEL_CONFIGS = {
    "bart": lambda **ids: transformers.BartConfig(**SIZES, **ids),
    "mbart": lambda **ids: transformers.MBartConfig(**SIZES, **ids),
    "pegasus": lambda **ids: transformers.PegasusConfig(**SIZES, **ids),
    "bigbird": lambda **ids: transformers.BigBirdPegasusConfig(
        **SIZES, block_size=8, num_random_blocks=1, **ids
    ),
    "led": lambda **ids: transformers.LEDConfig(
        **SIZES,
        attention_window=4,
        max_encoder_position_embeddings=256,
        max_decoder_position_embeddings=256,
        **ids,
    ),
    "t5": lambda **ids: transformers.T5Config(d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=2, **ids),
}
TRAINING_OPTIONS = {
    "data": "sample:patents",
    "max_input_tokens": 64,
    "max_target_tokens": 12,
    "beams": 2,
    "steps": 6,
    "eval_steps": 2,
    "batch_size": 2,
    "learning_rate": 0.01,
    "dtype": "float32",
    "processes": 1,
}


def summarize_uncached(docs, method, model, intent=None, **settings):
    return ss.summarize(docs, method, intent, model=model, dtype="float32", store=None, **settings)


def load_weights(checkpoint):
    return transformers.AutoModelForSeq2SeqLM.from_pretrained(checkpoint).state_dict()


def copy_checkpoint(checkpoint, directory, **generation_options):
    config_path = shutil.copytree(checkpoint, directory) / "generation_config.json"
    config_path.write_text(json.dumps(json.loads(config_path.read_text()) | generation_options))
    return directory
