"""The one cache of loaded models."""

import gc
from collections.abc import Callable
from typing import Any

from steersum.models.spec import ModelSpec

_models: dict[Callable[[ModelSpec], Any], dict[ModelSpec, Any]] = {}


def get_cached_model[Model](load: Callable[[ModelSpec], Model], spec: ModelSpec, max_count: int = 1) -> Model:
    """Return `load(spec)`, keeping the `max_count` most recently used results of each `load` function.

    Unlike `functools.lru_cache`, it evicts before it loads, so the old and the new weights never coexist.
    """
    models = _models.setdefault(load, {})
    if spec in models:
        models[spec] = models.pop(spec)
        return models[spec]
    if len(models) >= max_count:
        del models[next(iter(models))]
        gc.collect()  # Patched modules refer to themselves.
    models[spec] = load(spec)
    return models[spec]


def clear_model_cache() -> None:
    """Release every cached model."""
    _models.clear()
    gc.collect()
