"""The plain configuration from which a model is loaded."""

from dataclasses import dataclass
from datetime import date

# Some chat templates insert the current date. A fixed one keeps a summary the same on every day.
CHAT_TEMPLATE_DATE = date(2026, 1, 1)


@dataclass(frozen=True)
class ModelSpec:
    """Everything that decides which weights are loaded, and how. It is the key of the model cache."""

    model: str  # a hub id or a directory
    revision: str | None = None
    dtype: str = "float32"
    quantization: str | None = None  # "4bit" or "8bit"
    device: str = "auto"
