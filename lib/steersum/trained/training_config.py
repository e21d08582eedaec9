"""The training options, and the record of them that a checkpoint keeps."""

import json
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field, PositiveInt, field_validator

from steersum.utils.validation import FrozenModel

RECORD_FILENAME = "training.json"
Selector = Literal["textrank", "ranker"]


class TrainingExample(NamedTuple):
    """A source and its target. One without a target only counts towards the alignment rate of its `kind`."""

    source: str
    target: str
    kind: str = ""


class TrainingConfig(FrozenModel):
    """Everything that determines a checkpoint's weights. docs/trained.md describes each field.

    The field names are the keys under "recipe" in existing training.json files.
    """

    system: Literal["seq2seq", "select-rephrase", "dancer", "dancer-rewrite", "factorsum"] = "seq2seq"
    data: tuple[str, ...] = Field(min_length=1)
    text_column: str | None = None
    id_column: str | None = None
    reference_column: str | None = None
    limit: PositiveInt | None = None
    validation_limit: PositiveInt | None = 1000
    model: str = "facebook/bart-base"
    max_input_tokens: int = Field(1024, ge=16)
    max_target_tokens: int = Field(250, ge=4)
    beams: PositiveInt = 5

    epochs: PositiveInt = 3
    steps: PositiveInt | None = None
    batch_size: PositiveInt = 8
    learning_rate: float = Field(5e-5, gt=0)
    warmup_steps: int = Field(0, ge=0)
    dropout: float | None = Field(None, ge=0, lt=1)
    freeze_encoder: bool = False
    eval_steps: PositiveInt | None = None
    patience: PositiveInt | None = 5
    choose_by: Literal["loss", "rouge2"] = "loss"
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    seed: int = Field(17, ge=0, lt=2**32)

    selector: Selector = "textrank"
    select_words: tuple[PositiveInt, ...] = Field((1000,), min_length=1)
    section_types: bool = False
    first_step: dict[str, Any] = {}
    views: PositiveInt = 20

    @field_validator("data", "select_words", mode="before")
    @classmethod
    def _wrap_scalar(cls, value: Any) -> Any:
        values = value if isinstance(value, list | tuple) else [value]
        return [str(item) if isinstance(item, Path) else item for item in values]


def read_training_record(checkpoint: str | Path) -> dict[str, Any]:
    """Return a checkpoint's options, training size and loss history, or {} if `train` did not write it."""
    path = Path(checkpoint, RECORD_FILENAME)
    return json.loads(path.read_text()) if path.is_file() else {}


def get_training_size(checkpoint: str | Path) -> dict[str, Any]:
    """Return result columns: the examples seen by the best weights, and the CPU time of the whole run."""
    record = read_training_record(checkpoint)
    return {"pairs_seen": record.get("pairs_seen"), "training_cpu_minutes": record.get("cpu_minutes")}
