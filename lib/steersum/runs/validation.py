"""Checks on a plan that parameter types cannot express, made before the first notebook starts."""

from functools import cache
from typing import Any

from steersum.models.hub import resolve_revision
from steersum.prompts import Intent
from steersum.runs.plan import Plan, Step, add_error_prefix
from steersum.settings import ChatSettings
lazy from steersum.documents.loading import stream
lazy from steersum.metrics.scoring import get_metric_names
lazy from steersum.utils.imports import resolve_function


def check_inputs(plan: Plan) -> None:
    """Raise a ValueError for a setting out of range, an unknown model or metric, or unreadable data."""
    deferred_models = {"auto"}  # and the checkpoints that earlier steps will train
    for step in plan.steps:
        with add_error_prefix(step.name):
            _check_parameters(step.parameters, deferred_models)
        deferred_models.add(step.parameters.get("checkpoint", "auto"))
    _check_data([step for step in plan.steps if step.parameters.get("data") is not None])


def _check_parameters(parameters: dict[str, Any], deferred_models: set[str]) -> None:
    uses_server = parameters.get("method") == "api" or parameters.get("base_url")
    for name, values in parameters.items():
        for value in values if isinstance(values, list) else [values]:  # Each entry of a sweep is checked.
            if value is None or isinstance(value, list | dict):
                continue
            if name in Intent.model_fields:
                Intent(**{name: value})
            elif name in ChatSettings.model_fields:
                ChatSettings(**{name: value})
            if name == "model" and value not in deferred_models and not uses_server:
                resolve_revision(value, parameters.get("revision"))
            if name in ("method", "methods") and ":" in value:
                resolve_function(value)
    # A notebook without `data` scores nothing, so its `metrics` are column names.
    if parameters.get("metrics") and "data" in parameters:
        get_metric_names(parameters["metrics"])


def _check_data(steps: list[Step]) -> None:
    """Mark a step as skipped if its data lacks its split but has the split of another step."""

    @cache
    def find_read_error(data: str | tuple[str, ...], split: str | None, **columns: Any) -> str | None:
        """Return why no document can be read, or None. A notebook skips individual unreadable files."""
        errors = []
        try:
            docs = stream(data, split, lambda name, error: errors.append(f"{name}: {error}"), **columns)
            if next(docs, None):
                return None
        except (ValueError, OSError) as error:
            errors.append(str(error))
        return next(iter(errors), None)

    splits = [step.parameters.get("split", "test") for step in steps]
    for step, split in zip(steps, splits, strict=True):
        data = step.parameters["data"]
        data = data if isinstance(data, str) else tuple(data)
        columns = {
            name: value for name, value in step.parameters.items() if name.endswith("_column") and value
        }
        step.skipped = find_read_error(data, split, **columns)
        if not step.skipped:
            continue
        is_standard_split = split in ("train", "validation", "test")
        if not is_standard_split or all(find_read_error(data, other, **columns) for other in splits):
            raise ValueError(f"{step.name}: {step.skipped}")
