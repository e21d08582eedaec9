import gzip
import json
import subprocess
import sys

import pandas as pd
import pytest
import torch
import transformers

import steersum as ss
from steersum.trained import dancer
from steersum.trained.generation import clean_generated_text
from tests.trained.model_factories import (
    MODEL_CONFIGS,
    PATENTS,
    copy_checkpoint,
    summarize_uncached,
)


def generate_alone(checkpoint, text, **options):
    """Return what transformers generates for `text`, with LED's documented global attention."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(checkpoint)
    inputs = tokenizer(text.strip(), truncation=True, max_length=200, return_tensors="pt")
    if model.config.model_type == "led":
        options["global_attention_mask"] = (torch.arange(inputs.input_ids.shape[1]) == 0).long()[None]
    return " ".join(
        tokenizer.decode(model.generate(**inputs, **options)[0], skip_special_tokens=True).split()
    )


@pytest.mark.parametrize("settings", [{}, {"beams": 5, "length_penalty": 0.8}, {"beams": 1}])
@pytest.mark.parametrize("name", MODEL_CONFIGS)
def test_batched_output_equals_generate(tiny_models, name, settings):
    texts = ["A pump.", PATENTS[0].text, PATENTS[1].text[:150], PATENTS[2].text]
    docs = [ss.Document(str(i), text) for i, text in enumerate(texts)]
    rows = summarize_uncached(
        docs, "seq2seq", tiny_models[name], max_input_tokens=200, batch_size=3, **settings
    )
    options = {"num_beams" if key == "beams" else key: value for key, value in settings.items()}
    assert list(rows.summary) == [generate_alone(tiny_models[name], text, **options) for text in texts]
    assert all(rows.summary)


@pytest.mark.parametrize(
    "options",
    [
        {"num_return_sequences": 2},
        {"return_dict_in_generate": True, "output_scores": True, "use_cache": False},
        {"cache_implementation": "static"},
        {"max_new_tokens": 20},
        {"encoder_no_repeat_ngram_size": 1, "encoder_repetition_penalty": 3.0},
    ],
)
def test_checkpoint_generation_config_gives_one_summary_like_generate(tiny_models, tmp_path, options):
    checkpoint = copy_checkpoint(tiny_models["bart"], tmp_path / "model", **options)
    docs = [ss.Document("short", "A pump."), ss.Document("long", PATENTS[0].text[:400])]
    rows = summarize_uncached(docs, "seq2seq", checkpoint, max_input_tokens=200, max_new_tokens=9)
    text_options = {name: value for name, value in options.items() if name.startswith("encoder_")}
    expected = [generate_alone(tiny_models["bart"], doc.text, max_length=10, **text_options) for doc in docs]
    assert list(rows.summary) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_beam_groups": 3, "diversity_penalty": 1.0}, "group_beam_search"),
        ({"guidance_scale": 2}, "guidance_scale"),
    ],
)
def test_unsupported_generation_config_is_rejected(tiny_models, tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        summarize_uncached(
            "A pump.", "seq2seq", copy_checkpoint(tiny_models["bart"], tmp_path / "model", **options)
        )


def test_rewrite_keeps_failed_rows_and_repeated_ids(tiny_models):
    rows = pd.DataFrame(
        {
            "id": ["a", "a", "b"],
            "summary": ["A pump.", "A valve.", None],
            "read": [9, 8, 0],
            "error": [None, None, "Bad."],
        },
        index=[7, 7, 3],
    )
    results = dancer.rewrite(rows, model=tiny_models["bart"], dtype="float32", store=None)
    assert list(results.id) == ["a", "a", "b"] and list(results.read) == [9, 8, 0]
    assert results.summary[1] == generate_alone(tiny_models["bart"], "A valve.")
    assert (results.ended[2], results.error[2]) == ("failed", "Bad.") and pd.isna(results.summary[2])


def test_rows_record_input_and_output_truncation(tiny_models):
    docs = [ss.Document("short", "A pump."), ss.Document("long", "the pump " * 5000)]
    rows = summarize_uncached(
        docs, "seq2seq", tiny_models["bart"], max_input_tokens=100_000, max_new_tokens=5
    )
    assert rows.read[0] == 100 and 0 < rows.read[1] < 3
    assert list(rows.ended) == ["cut", "cut"]


@pytest.mark.parametrize("method", ["seq2seq", "select-rephrase", "dancer", "factorsum"])
def test_empty_document_gives_empty_summary(tiny_models, method):
    rows = summarize_uncached(" \n", method, tiny_models["bart"])
    assert (rows.summary[0], rows.ended[0]) == ("", "short source")


def test_special_tokens_are_removed():
    assert (
        clean_generated_text("<s> pumps move water.<n>valves stop it.</s><pad>")
        == "pumps move water. valves stop it."
    )


def test_published_outputs_score_as_documented(shared):
    with gzip.open(shared / "published/pubmed_bigbird_longt5.jsonl.gz", "rt") as lines:
        records = [json.loads(line) for line in lines]
    docs = [
        ss.Document(str(i), record["article"], references=record["human"]) for i, record in enumerate(records)
    ]
    for system, rouge1 in {"bigbird_pegasus": 41.81, "longt5": 46.83}.items():
        rows = pd.DataFrame(
            {
                "id": [doc.id for doc in docs],
                "summary": [clean_generated_text(record[system]) for record in records],
            }
        )
        assert not rows.summary.str.contains("<(?:n|/?s|pad)>").any()
        assert ss.score(rows, docs, metrics="rouge1").rouge1.mean() == pytest.approx(rouge1, abs=0.05)


@pytest.mark.parametrize("settings", [{}, {"model": "checkpoints/absent"}])
@pytest.mark.parametrize("method", ["seq2seq", "select-rephrase", "dancer", "factorsum"])
def test_missing_checkpoint_error_explains_training(method, settings):
    with pytest.raises(ValueError, match="steersum run params/laptop/train.yaml"):
        ss.summarize(PATENTS, method, **settings)


def test_stored_result_does_not_import_torch(tiny_models):
    ss.summarize("A pump.", "dancer", model=tiny_models["bart"], dtype="float32")
    code = (
        f"import sys, steersum; steersum.summarize('A pump.', 'dancer', model={tiny_models['bart']!r},"
        " dtype='float32'); assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
