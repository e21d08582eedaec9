"""Fine-tuning on the examples that `train` prepared. torchrun runs this module in each process."""

import json
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import torch
import transformers
from rouge_score_rs.rouge_scorer import RougeScorer

from steersum.models.device import get_device_info
from steersum.models.hub import read_adapter_base
from steersum.models.loading import get_source_arguments, load_tokenizer, load_weights
from steersum.trained.generation import MAX_TOKEN_CHARACTERS, build_encoder_arguments, get_task_prefix
from steersum.trained.generation_config import get_max_positions
from steersum.trained.training_config import RECORD_FILENAME, TrainingConfig, read_training_record

IGNORE_INDEX = -100  # the label that the loss skips


class SingleDeviceArguments(transformers.Seq2SeqTrainingArguments):
    """Gives each process one GPU. Otherwise a single process uses DataParallel, with a batch for each."""

    @property
    def n_gpu(self) -> int:
        return min(1, super().n_gpu)


class TimedTrainer(transformers.Seq2SeqTrainer):
    """Adds `cpu_minutes` to each log entry: the total CPU time, including that before a resume."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._last_log_time = time.process_time()

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        history = self.state.log_history
        cpu_minutes = history[-1]["cpu_minutes"] if history else 0.0
        now = time.process_time()
        cpu_minutes += (now - self._last_log_time) / 60
        self._last_log_time = now
        super().log(logs | {"cpu_minutes": cpu_minutes}, start_time)


def fit_model(work_directory: Path) -> None:
    """Train, resuming from the last checkpoint if there is one, and save to `work_directory / "best"`."""
    record = read_training_record(work_directory)
    config = TrainingConfig(**record["recipe"])
    transformers.set_seed(config.seed)
    model, tokenizer = _load_initial_model(config, record)
    train_dataset = datasets.Dataset.from_file(str(work_directory / "train.arrow"))
    trainer = TimedTrainer(
        model,
        _build_arguments(config, work_directory),
        data_collator=partial(_collate_examples, tokenizer, model.config, config),
        train_dataset=train_dataset,
        eval_dataset=datasets.Dataset.from_file(str(work_directory / "validation.arrow")),
        processing_class=tokenizer,
        compute_metrics=partial(_compute_rouge2, tokenizer) if config.choose_by == "rouge2" else None,
        callbacks=[transformers.EarlyStoppingCallback(config.patience)] if config.patience else [],
    )
    trainer.train(resume_from_checkpoint=_find_last_checkpoint(work_directory))
    if not trainer.is_world_process_zero():
        return

    history = trainer.state.log_history
    best_step = trainer.state.best_global_step
    best_epoch = next(entry["epoch"] for entry in history if entry["step"] == best_step)
    record |= {
        "best_step": best_step,
        "pairs_seen": round(best_epoch * len(train_dataset)),
        "history": history,
        "cpu_minutes": history[-1]["cpu_minutes"],
        "processes": trainer.args.world_size,
    }
    output_directory = work_directory / "best"
    model.config.use_cache = True
    model.save_pretrained(output_directory)
    tokenizer.save_pretrained(output_directory)
    (output_directory / RECORD_FILENAME).write_text(json.dumps(record, indent=1))


def _find_last_checkpoint(work_directory: Path) -> str | None:
    """trainer_state.json is written last, so a checkpoint without it is incomplete."""
    state_files = work_directory.glob("checkpoint-*/trainer_state.json")
    checkpoints = [str(state_file.parent) for state_file in state_files if state_file.stat().st_size]
    return max(checkpoints, key=lambda checkpoint: int(checkpoint.rpartition("-")[2]), default=None)


def _load_initial_model(config: TrainingConfig, record: dict[str, Any]) -> tuple[Any, Any]:
    if read_adapter_base(config.model):
        raise ValueError(
            f"model={config.model!r} is a LoRA adapter. Save it with `merge_and_unload` to train it."
        )
    revision = record["revision"]
    model_config = transformers.AutoConfig.from_pretrained(**get_source_arguments(config.model, revision))
    _check_token_limits(config, model_config)
    if config.dropout is not None:
        dropout_names = [
            name for name in model_config.to_dict() if name.endswith(("dropout", "dropout_rate"))
        ]
        model_config.update(dict.fromkeys(dropout_names, config.dropout))
    transformers.logging.disable_progress_bar()
    tokenizer = load_tokenizer(config.model, revision)
    model = load_weights(
        transformers.AutoModelForSeq2SeqLM, config.model, revision, config=model_config, dtype=torch.float32
    )
    if config.section_types:
        _add_section_tokens(model, tokenizer, list(record["aligned"]))
    model.generation_config.update(
        num_beams=config.beams,
        max_length=config.max_target_tokens,
        max_new_tokens=None,
        num_return_sequences=1,
    )
    model.get_encoder().requires_grad_(not config.freeze_encoder)  # This includes the shared embeddings.
    return model, tokenizer


def _check_token_limits(config: TrainingConfig, model_config: Any) -> None:
    limits = {
        "max_input_tokens": get_max_positions(model_config, "encoder"),
        "max_target_tokens": get_max_positions(model_config, "decoder"),
    }
    for option, max_positions in limits.items():
        if max_positions and getattr(config, option) > max_positions:
            raise ValueError(
                f"{option}={getattr(config, option)}: {config.model} takes at most {max_positions}."
            )


def _add_section_tokens(model: Any, tokenizer: Any, kinds: list[str]) -> None:
    """Add a special token for each section type, initialised to the mean embedding of the type's name."""
    name_token_ids = tokenizer([kind.title() for kind in kinds], add_special_tokens=False).input_ids
    tokenizer.add_tokens([f"<{kind}>" for kind in kinds], special_tokens=True)
    embeddings = model.resize_token_embeddings(len(tokenizer), mean_resizing=False).weight.data
    for kind, token_ids in zip(kinds, name_token_ids, strict=True):
        embeddings[tokenizer.convert_tokens_to_ids(f"<{kind}>")] = embeddings[token_ids].mean(0)


def _build_arguments(config: TrainingConfig, work_directory: Path) -> Any:
    dtype = get_device_info("auto").dtype if config.dtype == "auto" else config.dtype
    strategy = "steps" if config.eval_steps else "epoch"
    return SingleDeviceArguments(
        output_dir=str(work_directory),
        num_train_epochs=config.epochs,
        max_steps=config.steps or -1,
        per_device_train_batch_size=config.batch_size,
        per_device_eval_batch_size=config.batch_size,
        learning_rate=config.learning_rate,
        warmup_steps=config.warmup_steps,
        optim="adamw_torch_fused",
        bf16=dtype == "bfloat16",
        fp16=dtype == "float16",
        use_cpu=not torch.accelerator.is_available(),
        eval_strategy=strategy,
        save_strategy=strategy,
        eval_steps=config.eval_steps,
        save_steps=config.eval_steps or 1,
        logging_steps=10,
        save_total_limit=2,
        load_best_model_at_end=True,
        metric_for_best_model=config.choose_by,
        predict_with_generate=config.choose_by == "rouge2",
        restore_callback_states_from_checkpoint=True,
        remove_unused_columns=False,
        ddp_find_unused_parameters=False,
        report_to="none",
        seed=config.seed,
    )


def _collate_examples(
    tokenizer: Any, model_config: Any, config: TrainingConfig, examples: list[dict[str, str]]
) -> dict[str, torch.Tensor]:
    encode = partial(tokenizer, truncation=True, padding=True, return_tensors="pt")
    max_characters = MAX_TOKEN_CHARACTERS * config.max_input_tokens
    sources = [get_task_prefix(model_config) + example["source"][:max_characters] for example in examples]
    inputs = encode(sources, max_length=config.max_input_tokens)
    targets = encode(
        text_target=[example["target"] for example in examples], max_length=config.max_target_tokens
    )
    labels = targets.input_ids.masked_fill(targets.attention_mask == 0, IGNORE_INDEX)
    return {**inputs, **build_encoder_arguments(model_config, inputs.input_ids), "labels": labels}


def _compute_rouge2(tokenizer: Any, evaluation: Any) -> dict[str, float]:
    def decode_batch(token_ids: np.ndarray) -> list[str]:
        token_ids = np.where(token_ids == IGNORE_INDEX, tokenizer.pad_token_id, token_ids)
        return tokenizer.batch_decode(token_ids, skip_special_tokens=True)

    scorer = RougeScorer(["rouge2"], use_stemmer=True)
    scores = scorer.score_batch(decode_batch(evaluation.label_ids), decode_batch(evaluation.predictions))
    return {"rouge2": 100 * float(np.mean([score["rouge2"].fmeasure for score in scores]))}


if __name__ == "__main__":
    fit_model(Path(sys.argv[1]))
