"""The grid of one `summarize` call: a method, its intents, and every combination of the swept settings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from steersum.methods import METHODS, Method
from steersum.pipeline.options import run_options
from steersum.pipeline.user_methods import UserFunction, resolve_method
from steersum.prompts import Intent
from steersum.prompts.template import DEFAULT_TEMPLATE_NAME
from steersum.settings import ModelSettings, PromptSettings, Settings
lazy from steersum.distributed.cluster import call_on_worker, is_remote_cluster

type IntentEntry = Intent | Mapping[str, Intent]
type Intents = IntentEntry | Sequence[IntentEntry] | None

SWEEP_SETTINGS = ("model", "prompt_template", "temperature", "seed")  # The last one varies fastest.


@dataclass(frozen=True)
class Variant:
    """One combination of the swept settings."""

    settings: Settings  # with their defaults resolved
    labels: dict[str, Any]  # the columns that identify it


@dataclass(frozen=True)
class Grid:
    method_name: str
    method: Method
    intents: list[IntentEntry]
    variants: list[Variant]
    workers: str | None

    def list_intents(self, doc_id: str) -> list[Intent]:
        if any(isinstance(entry, Mapping) and doc_id not in entry for entry in self.intents):
            raise ValueError(f"`intent` gives no Intent for the document {doc_id!r}.")
        return [entry[doc_id] if isinstance(entry, Mapping) else entry for entry in self.intents]

    def describe_settings(self) -> dict[str, Any]:
        """Return the resolved settings. One that differs between the variants is a list of its values."""
        cache_keys = [variant.settings.get_cache_key() for variant in self.variants]
        description: dict[str, Any] = {"method": self.method_name}
        for name in dict.fromkeys([*cache_key for cache_key in cache_keys]):
            values = list({repr(key.get(name)): key.get(name) for key in cache_keys}.values())
            description[name] = values if len(values) > 1 else values[0]
        return description


def build_grid(
    method: str | UserFunction, intents: Intents, settings: Mapping[str, Any], workers: int | str | None
) -> Grid:
    """Validate the arguments of `summarize` that do not depend on the documents."""
    method_name, entry = resolve_method(method)
    settings = dict(settings)
    workers = str(workers or run_options.workers or "") or None
    intent_entries = _list_intent_entries(intents)
    if (guidance := settings.pop("guidance", None)) is not None:
        strengths = _list_sweep_values("guidance", guidance)
        intent_entries = [_set_guidance(*pair) for pair in product(intent_entries, strengths)]
    _validate_setting_names(method_name, entry, settings)
    variants = _build_variants(entry, settings, workers)
    for intent in dict.fromkeys([*_flatten_entry(intent_entry) for intent_entry in intent_entries]):
        for variant in variants:
            _validate_intent(method_name, entry, intent, variant.settings)
    return Grid(method_name, entry, intent_entries, variants, workers)


def _list_intent_entries(intents: Any) -> list[IntentEntry]:
    if intents is None:
        return [Intent()]
    entries = list(intents) if isinstance(intents, list | tuple) else [intents]
    for entry in entries:
        if not all(isinstance(intent, Intent) for intent in _flatten_entry(entry)):
            raise ValueError(
                "`intent` must be an Intent, a {document id: Intent} mapping, or a list of either."
            )
    return entries


def _flatten_entry(entry: IntentEntry) -> Iterable[Intent]:
    return entry.values() if isinstance(entry, Mapping) else [entry]


def _set_guidance(entry: IntentEntry, strength: float) -> IntentEntry:
    if isinstance(entry, Mapping):
        return {doc_id: intent.replace(guidance=strength) for doc_id, intent in entry.items()}
    return entry.replace(guidance=strength)


def _is_sweep(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _list_sweep_values(name: str, value: Any) -> list[Any]:
    values = list(value) if _is_sweep(value) else [value]
    if not values:
        raise ValueError(f"{name}=[] sweeps over no value. Give at least one.")
    if any(values.count(item) > 1 for item in values):
        raise ValueError(f"{name}={values!r} repeats a value, which would duplicate rows.")
    return values


def _validate_setting_names(method_name: str, method: Method, settings: Mapping[str, Any]) -> None:
    for name in settings.keys() - method.settings_class.model_fields.keys():
        if name in Intent.model_fields:
            raise ValueError(f"{name} is part of the intent: pass intent=Intent({name}=...).")
        if name == "model":
            raise ValueError(
                f"The method {method_name} uses no model. For a chat model, choose llm or steered."
            )
        if name == "prompt_template":
            raise ValueError(f"The method {method_name} takes no prompt_template. Choose llm or api.")


def _build_variants(method: Method, values: Mapping[str, Any], workers: str | None) -> list[Variant]:
    settings_class = method.settings_class
    sweeps = {
        name: _list_sweep_values(name, values[name]) for name in SWEEP_SETTINGS if _is_sweep(values.get(name))
    }
    label_names = set(sweeps)
    if "model" in settings_class.model_fields:
        label_names |= {"model", "seed"}
    if values.get("prompt_template") is not None:
        label_names.add("prompt_template")
    variants = []
    for combination in product(*sweeps.values()):
        settings = settings_class(**{**values, **dict(zip(sweeps, combination, strict=True))})
        settings = _resolve_defaults(settings, workers)
        labels = {name: getattr(settings, name) for name in SWEEP_SETTINGS if name in label_names}
        if isinstance(settings, PromptSettings) and "prompt_template" in labels:
            template = settings.prompt_template
            labels["prompt_template"] = template.name if template else DEFAULT_TEMPLATE_NAME
        variants.append(Variant(settings, labels))
    return variants


def _resolve_defaults(settings: Settings, workers: str | None) -> Settings:
    """Resolve the default model and dtype on the machine that runs the model: they follow its device."""
    uses_model = isinstance(settings, ModelSettings) and not run_options.dry_run_log
    if uses_model and workers and is_remote_cluster(workers):
        return call_on_worker(settings.resolve_defaults, workers)
    return settings.resolve_defaults()


def _list_unsupported_fields(method: Method, intent: Intent) -> list[str]:
    fields = [name for name in intent.get_requested_fields() if name not in method.supported_fields]
    if intent.kind not in method.supported_kinds and "kind" not in fields:
        fields.append("kind")
    return fields


def _validate_intent(method_name: str, method: Method, intent: Intent, settings: Settings) -> None:
    """Raise ValueError if `intent` sets a field that neither the method nor its prompt template supports."""
    fields = _list_unsupported_fields(method, intent)
    template = settings.prompt_template if isinstance(settings, PromptSettings) else None
    if template and "grade" in template.variables and "grade" in fields:
        fields.remove("grade")
    if fields:
        names = [f"kind={intent.kind!r}" if name == "kind" else name for name in fields]
        message = f"The method {method_name} does not support {' or '.join(names)}."
        if "guidance" in fields:
            message += " Guidance needs the logits of every token, which only a local chat model provides."
        alternatives = [
            name for name, other in METHODS.items() if not _list_unsupported_fields(other, intent)
        ]
        raise ValueError(f"{message} Use {' or '.join(alternatives[:3])}." if alternatives else message)
    if isinstance(settings, PromptSettings):
        settings.validate_templates(intent)
