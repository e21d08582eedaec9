"""The settings that all trained methods share."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field

from steersum.settings import ModelSettings

_TRAINING_HINT = (
    "Train one with `steersum run params/laptop/train.yaml` (the notebook 07_train) or"
    " steersum.trained.training.train, and pass its directory as `model`. The method seq2seq also takes a"
    " summariser from the hub, such as facebook/bart-large-cnn."
)


class Seq2SeqSettings(ModelSettings):
    """Settings of an encoder-decoder. A setting that is None takes the checkpoint's value."""

    model: str = Field("", description="a checkpoint directory or hub id")
    beams: int | None = Field(None, ge=1, le=64, description="number of beams in beam search")
    length_penalty: float | None = Field(None, description="exponent of the length in a beam's score")
    batch_size: int = Field(16, ge=1, description="number of inputs decoded together")

    def resolve_defaults(self) -> Self:
        if not self.model:
            raise ValueError(f"This method needs a checkpoint as `model`. {_TRAINING_HINT}")
        path = Path(self.model)
        is_local_path = path.is_absolute() or len(path.parts) > 2 or path.parts[:1] == ("checkpoints",)
        if is_local_path and not path.is_dir():
            raise ValueError(f"There is no checkpoint {self.model}. {_TRAINING_HINT}")
        return super().resolve_defaults()

    def get_cache_key(self) -> dict[str, Any]:
        cache_key = super().get_cache_key()
        del cache_key["batch_size"]
        return cache_key

    def create_auxiliary_settings(
        self, model: str, revision: str | None, **overrides: Any
    ) -> Seq2SeqSettings:
        """Return resolved settings for a second `model`, with this one's device, dtype and batch size."""
        shared = self.model_dump(include={"dtype", "quantization", "device", "batch_size"})
        return Seq2SeqSettings(model=model, revision=revision, **shared, **overrides).resolve_defaults()
