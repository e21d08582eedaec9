"""Display names of systems for publication, which include the model's name."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

METHOD_NAMES = {
    "reference": "Reference",
    "human": "Human",
    "ranker": "Ranker",
    "lead": "Lead",
    "textrank": "TextRank",
    "lexrank": "LexRank",
    "lsa": "LSA",
    "pacsum": "PacSum",
    "oracle": "Oracle",
    "llm": "LLM",
    "steered": "Steered",
    "api": "API model",
    "seq2seq": "Seq2seq",
    "select-rephrase": "Select and rephrase",
    "dancer": "DANCER",
    "factorsum": "FactorSum",
    "gpt-3.5": "GPT-3.5",
    "llama-2-7b": "Llama-2-7B",
}
_MODEL_TEMPLATES = {"llm": "{}", "api": "{}", "seq2seq": "{}", "steered": "{} + steering"}


def shorten_model_names(models: Iterable[str]) -> dict[str, str]:
    """Map each hub id or path to its last component, or to its last two if that is ambiguous."""
    components = {model: re.split(r"[/\\]", model.rstrip("/\\")) for model in models}
    name_counts = Counter(parts[-1] for parts in components.values())
    return {
        model: parts[-1] if name_counts[parts[-1]] == 1 else "/".join(parts[-2:])
        for model, parts in components.items()
    }


def format_system_name(system: str, model: str | None, names: Mapping[str, str]) -> str:
    """Return the display name of a label such as "llm + guidance", whose first word may be a method.

    `names` overrides the name of the whole label or of its method.
    """
    if system in names:
        return names[system]
    method, separator, variant = system.partition(" ")
    if method in names:
        return names[method] + separator + variant
    if model and method in _MODEL_TEMPLATES:
        return _MODEL_TEMPLATES[method].format(model) + separator + variant
    name = METHOD_NAMES.get(method, method) + separator + variant
    return f"{name} ({model})" if model and model not in name else name
