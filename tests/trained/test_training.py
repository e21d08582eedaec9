import json
import sys

import pyarrow as pa
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import steersum as ss
from steersum.trained import dancer, trainer, training
from steersum.trained.training import train
from steersum.trained.training_config import get_training_size, read_training_record
from tests.trained.model_factories import (
    PATENTS,
    TRAINING_OPTIONS,
    copy_checkpoint,
    load_weights,
    summarize_uncached,
)


def test_training_memorizes_examples(tiny_models, tmp_path):
    pairs = {"The pump is red.": "the pump", "A valve stops the flow of water.": "a valve"}
    (data := tmp_path / "pairs").mkdir()
    for split in ("train", "validation"):
        lines = (json.dumps({"text": text, "references": [target]}) for text, target in pairs.items())
        (data / f"{split}.jsonl").write_text("\n".join(lines))
    options = TRAINING_OPTIONS | {
        "data": data,
        "steps": 80,
        "eval_steps": 40,
        "learning_rate": 0.03,
        "dropout": 0,
    }
    record = train(tmp_path / "new", model=tiny_models["bart"], choose_by="rouge2", **options)
    rows = summarize_uncached(ss.load(data, "train"), "seq2seq", tmp_path / "new")
    assert list(rows.summary) == list(pairs.values()) and set(rows.ended) == {"complete"}
    assert max(entry.get("eval_rouge2", 0) for entry in record["history"]) == 100
    assert record["pairs_seen"] == 2 * record["best_step"]


def test_early_stopping_keeps_best_weights(tiny_models, tmp_path):
    options = TRAINING_OPTIONS | {"steps": 1000, "patience": 2, "learning_rate": 1e-30}
    record = train(tmp_path / "new", model=tiny_models["bart"], **options)
    assert (record["best_step"], record["history"][-1]["step"]) == (2, 6)


def test_interrupted_training_resumes_to_same_weights(tiny_models, tmp_path, monkeypatch):
    train(tmp_path / "uninterrupted", model=tiny_models["bart"], **TRAINING_OPTIONS)
    steps, step = [], trainer.TimedTrainer.training_step

    def raise_interrupt(trainer, *arguments):
        steps.append(trainer.state.global_step)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return step(trainer, *arguments)

    monkeypatch.setattr(trainer.TimedTrainer, "training_step", raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "killed", model=tiny_models["bart"], **TRAINING_OPTIONS)
    assert not (tmp_path / "killed").exists()
    with pytest.raises(FileExistsError, match="seed was 17"):
        train(tmp_path / "killed", model=tiny_models["bart"], seed=1, **TRAINING_OPTIONS)
    (tmp_path / "killed.unfinished/checkpoint-4").mkdir()  # as a kill in the middle of a save leaves it
    train(tmp_path / "killed", model=tiny_models["bart"], **TRAINING_OPTIONS)
    assert steps == [0, 1, 2, 3, 2, 3, 4, 5]
    torch.testing.assert_close(load_weights(tmp_path / "killed"), load_weights(tmp_path / "uninterrupted"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["killed", "uninterrupted"]


def test_finished_checkpoint_is_not_overwritten_or_retrained(tiny_models, tmp_path, monkeypatch):
    first = train(tmp_path / "new", model=tiny_models["bart"], **TRAINING_OPTIONS)
    monkeypatch.delattr(training, "fit_model")
    assert train(tmp_path / "new", model=tiny_models["bart"], **TRAINING_OPTIONS) == first
    with pytest.raises(FileExistsError, match="steps was 6"):
        train(tmp_path / "new", model=tiny_models["bart"], **TRAINING_OPTIONS | {"steps": 8})
    with pytest.raises(FileExistsError, match="contains other files"):
        train(tiny_models["bart"], model=tiny_models["bart"], **TRAINING_OPTIONS)


def test_invalid_training_input_is_rejected(tiny_models, tmp_path):
    (tmp_path / "note.txt").write_text("A pump moves water.")
    with pytest.raises(ValueError, match="no document with a reference"):
        train(
            tmp_path / "new", model=tiny_models["bart"], **TRAINING_OPTIONS | {"data": tmp_path / "note.txt"}
        )
    with pytest.raises(ValueError, match="takes at most 256"):
        train(tmp_path / "new", model=tiny_models["bart"], **TRAINING_OPTIONS | {"max_input_tokens": 300})
    assert (
        train(tmp_path / "new", model=tiny_models["bart"], **TRAINING_OPTIONS | {"steps": 1})["best_step"]
        == 1
    )


def test_frozen_encoder_in_mixed_precision_changes_only_decoder(tiny_models, tmp_path):
    train(
        tmp_path / "new",
        model=tiny_models["bart"],
        freeze_encoder=True,
        **TRAINING_OPTIONS | {"dtype": "bfloat16"},
    )
    before, after = load_weights(tiny_models["bart"]), load_weights(tmp_path / "new")
    assert {name.split(".")[1] for name in before if not before[name].equal(after[name])} == {"decoder"}


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_processes_share_examples(tiny_models, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    record = train(
        tmp_path / "new",
        model=tiny_models["bart"],
        **TRAINING_OPTIONS | {"processes": 2, "steps": 2, "batch_size": 1},
    )
    assert (record["processes"], record["pairs_seen"]) == (2, 4)


def test_select_rephrase_uses_training_selector(tiny_models, tmp_path):
    checkpoint = tmp_path / "new"
    train(
        checkpoint,
        model=tiny_models["bart"],
        system="select-rephrase",
        selector="ranker",
        select_words=30,
        **TRAINING_OPTIONS,
    )
    for selector, settings in {"ranker": {}, "textrank": {"selector": "textrank"}}.items():
        extract = ss.summarize(PATENTS[0], selector, ss.Intent(words=30)).summary[0]
        rows = summarize_uncached(PATENTS[0], "select-rephrase", checkpoint, **settings)
        assert rows.summary[0] == summarize_uncached(extract, "seq2seq", checkpoint).summary[0]


def test_dancer_with_rewriter_end_to_end(tiny_models, tmp_path):
    first, second = str(tmp_path / "first"), str(tmp_path / "second")
    train(first, model=tiny_models["bart"], system="dancer", section_types=True, **TRAINING_OPTIONS)
    train(
        second,
        model=tiny_models["bart"],
        system="dancer-rewrite",
        first_step={"model": first, "dtype": "float32"},
        **TRAINING_OPTIONS,
    )
    assert transformers.AutoTokenizer.from_pretrained(first).tokenize("<field>") == ["<field>"]
    all_sections, aligned = (
        summarize_uncached(PATENTS, "dancer", first),
        read_training_record(first)["aligned"],
    )
    for choice in (2, "preselection"):
        assembled = [dancer.assemble(parts, choice, aligned).text for parts in all_sections.parts]
        assert list(summarize_uncached(PATENTS, "dancer", first, sections=choice).summary) == assembled
    rewritten = summarize_uncached(PATENTS, "dancer", first, rewriter=second, batch_size=3)
    assert list(rewritten.summary) == list(
        dancer.rewrite(all_sections, model=second, dtype="float32").summary
    )
    with pytest.raises(ValueError, match="trained as system dancer"):
        summarize_uncached(PATENTS, "dancer", tiny_models["bart"], sections=2)


@pytest.mark.parametrize("guide", [None, "bigbird"])
def test_factorsum_end_to_end(tiny_models, tmp_path, guide):
    train(tmp_path / "new", model=tiny_models["bart"], system="factorsum", views=4, **TRAINING_OPTIONS)
    intents = [ss.Intent(sentences=1), ss.Intent(sentences=3)]
    rows = summarize_uncached(
        PATENTS[0], "factorsum", tmp_path / "new", intents, views=6, guide=tiny_models.get(guide)
    )
    assert 0 < len(rows.summary[0]) < len(rows.summary[1]) and 0 < rows.read[0] < 100


def test_single_process_uses_requested_batch_size_with_several_gpus(tmp_path):
    arguments = trainer._build_arguments(
        training.TrainingConfig(data="unread", batch_size=3, dtype="float32"), tmp_path
    )
    arguments._n_gpu = 4  # what transformers sets on a machine with four GPUs
    assert (arguments.n_gpu, arguments.train_batch_size, arguments.eval_batch_size) == (1, 3, 3)


def test_led_trains_its_global_attention(tiny_models, tmp_path):
    train(tmp_path / "new", model=tiny_models["led"], **TRAINING_OPTIONS | {"steps": 2})
    before, after = load_weights(tiny_models["led"]), load_weights(tmp_path / "new")
    names = [name for name in before if name.endswith("value_global.weight")]
    assert names and not any(before[name].equal(after[name]) for name in names)


def test_initial_model_with_missing_weights_or_tokenizer_is_rejected(tiny_models, tmp_path):
    model = copy_checkpoint(tiny_models["bart"], tmp_path / "compiled")
    weights = {
        f"_orig_mod.{name}": tensor.clone() for name, tensor in load_file(model / "model.safetensors").items()
    }
    save_file(weights, model / "model.safetensors", {"format": "pt"})
    with pytest.raises(ValueError, match="lacks .* weights"):
        train(tmp_path / "new", model=str(model), **TRAINING_OPTIONS)
    for path in model.glob("tokenizer*"):
        path.unlink()
    with pytest.raises(ValueError, match="tokenizer"):
        train(tmp_path / "new", model=str(model), **TRAINING_OPTIONS)


def make_legacy_record(model):
    """Return training.json as release 0.1.0 writes it before training, for the options below."""
    recipe = json.loads(
        """{"system": "dancer", "data": ["sample:patents"], "text_column": null, "id_column": null,
        "reference_column": null, "limit": null, "validation_limit": 1000, "max_input_tokens": 64,
        "max_target_tokens": 12, "beams": 2, "epochs": 3, "steps": 6, "batch_size": 2, "learning_rate": 0.01,
        "warmup_steps": 0, "dropout": null, "freeze_encoder": false, "eval_steps": 2, "patience": 5,
        "choose_by": "loss", "dtype": "float32", "seed": 17, "selector": "textrank", "select_words": [1000],
        "section_types": false, "first_step": {}, "views": 20}"""
    )
    aligned = {"field": 0.0, "description": 1.0}
    return {"recipe": recipe | {"model": model}, "revision": "0" * 40, "pairs": 2, "aligned": aligned}


def test_finished_legacy_checkpoint_opens(tiny_models, tmp_path):
    checkpoint = copy_checkpoint(tiny_models["bart"], tmp_path / "old")
    record = make_legacy_record(tiny_models["bart"])
    record |= {"best_step": 6, "pairs_seen": 12, "history": [], "cpu_minutes": 0.5, "processes": 1}
    (checkpoint / "training.json").write_text(json.dumps(record))
    assert train(checkpoint, model=tiny_models["bart"], system="dancer", **TRAINING_OPTIONS) == record
    assert get_training_size(checkpoint) == {"pairs_seen": 12, "training_cpu_minutes": 0.5}
    patent = "TECHNICAL FIELD\nThis relates to pumps.\nDETAILED DESCRIPTION\nA ring seals the shaft."
    assert list(summarize_uncached(patent, "dancer", checkpoint, sections=1).parts[0]) == ["description"]


def test_unfinished_legacy_checkpoint_resumes_from_its_examples(tiny_models, tmp_path):
    (work_directory := tmp_path / "old.unfinished").mkdir()
    (work_directory / "training.json").write_text(json.dumps(make_legacy_record(tiny_models["bart"])))
    examples = pa.table({"source": ["A red pump.", "A blue valve."], "target": ["pump", "valve"]})
    for split in ("train", "validation"):
        with pa.ipc.new_stream(str(work_directory / f"{split}.arrow"), examples.schema) as writer:
            writer.write(examples)
    record = train(tmp_path / "old", model=tiny_models["bart"], system="dancer", **TRAINING_OPTIONS)
    assert (record["pairs"], record["revision"], record["history"][-1]["step"]) == (2, "0" * 40, 6)
