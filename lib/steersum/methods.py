"""The registry of methods, and the types that a method receives and yields.

A method is a generator `(requests, settings) -> (request index, Summary)` that yields each summary as soon as
it is finished, in any order. Its module imports torch lazily, so that a cache hit stays fast.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, get_args, get_type_hints

from steersum.documents.document import Document
from steersum.prompts import Intent
from steersum.settings import Settings
from steersum.utils.validation import format_unknown_name_error
lazy from steersum.chat import api, llm
lazy from steersum.extractive import methods as extractive
lazy from steersum.steering import method as steering
lazy from steersum.trained import dancer, factorsum, rephrase, seq2seq


class Request(NamedTuple):
    doc: Document
    intent: Intent


class Job(NamedTuple):
    """A request with its own settings, which differ between the rows of a sweep."""

    request: Request
    settings: Any  # an instance of the method's `settings_class`


@dataclass(frozen=True)
class Summary:
    """The result of one request. The field names are the JSON keys in the store.

    `read` is the percentage of the text that the method received. `ended` is "complete", "cut" (truncated at
    `max_new_tokens`), "short source" (the document is too short for the target length) or "failed" (then
    `extra` has "error"). `extra` holds further columns, as JSON values.
    """

    text: str
    read: float = 100.0
    ended: str = "complete"
    extra: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_error(cls, message: str) -> Summary:
        return cls("", read=0.0, ended="failed", extra={"error": message})


Results = Iterator[tuple[int, Summary]]
MethodFunction = Callable[[Sequence[Request], Any], Results]
SweepFunction = Callable[[Sequence[Job]], Results]

KINDS = frozenset(get_args(Intent.model_fields["kind"].annotation))


@dataclass(frozen=True)
class Method:
    """An entry of `METHODS`."""

    # Returns the generator function. The indirection defers the lazy import until the method is used.
    load_function: Callable[[], MethodFunction]
    supported_fields: frozenset[str] = frozenset()  # of Intent; a request that sets any other is rejected
    # Part of the store key: increment it when the same request gives different text. None disables caching.
    version: int | str | None = 1
    supported_kinds: frozenset[str] = KINDS - {"brief"}
    is_fast: bool = False  # milliseconds for a summary, so results are stored and sent to workers in batches
    uses_references: bool = False
    uses_document_id: bool = False
    handles_failures: bool = False  # yields a failed Summary for a bad document, so any exception is fatal
    # Returns a variant of the function that runs one model's jobs together, though their settings differ.
    load_sweep_function: Callable[[], SweepFunction] | None = None

    @property
    def function(self) -> MethodFunction:
        return self.load_function()

    @property
    def settings_class(self) -> type[Settings]:
        return get_type_hints(self.function)["settings"]


_LENGTH_FIELDS = frozenset({"sentences", "words"})
_EXTRACT_FIELDS = _LENGTH_FIELDS | {"keywords"}
_PROMPT_FIELDS = _EXTRACT_FIELDS | {"person", "kind"}

_create_extractive_method = partial(Method, supported_fields=_EXTRACT_FIELDS, version=2, is_fast=True)

METHODS = {
    "ranker": _create_extractive_method(
        lambda: extractive.summarize_ranker,
        supported_fields=_EXTRACT_FIELDS | {"kind"},
        supported_kinds=frozenset({"summary", "brief"}),
    ),
    "lead": _create_extractive_method(lambda: extractive.summarize_lead),
    "textrank": _create_extractive_method(lambda: extractive.summarize_textrank),
    "lexrank": _create_extractive_method(lambda: extractive.summarize_lexrank),
    "lsa": _create_extractive_method(lambda: extractive.summarize_lsa),
    "pacsum": _create_extractive_method(lambda: extractive.summarize_pacsum),
    "oracle": _create_extractive_method(lambda: extractive.summarize_oracle, uses_references=True),
    "llm": Method(
        lambda: llm.summarize_with_llm,
        _PROMPT_FIELDS | {"guidance"},
        version=2,
        load_sweep_function=lambda: llm.summarize_sweep,
    ),
    "steered": Method(lambda: steering.summarize_steered, _PROMPT_FIELDS | {"guidance", "grade"}, version=3),
    "api": Method(lambda: api.summarize_with_api, _PROMPT_FIELDS, version=2, handles_failures=True),
    "seq2seq": Method(lambda: seq2seq.summarize_seq2seq, version=2),
    "select-rephrase": Method(lambda: rephrase.summarize_select_rephrase, version=2),
    "dancer": Method(lambda: dancer.summarize_dancer, version=2),
    "factorsum": Method(lambda: factorsum.summarize_factorsum, _LENGTH_FIELDS, version=2),
}


def get_method(name: str) -> Method:
    """Return `METHODS[name]`, or raise ValueError with the closest name."""
    if name not in METHODS:
        raise ValueError(format_unknown_name_error("method", name, METHODS))
    return METHODS[name]
