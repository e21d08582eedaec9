"""The adapter from a user's function `(doc, intent) -> str` to the generator contract of `METHODS`."""

import annotationlib
import inspect
from collections.abc import Callable, Sequence
from itertools import batched

from steersum.methods import KINDS, Method, Request, Results, Summary, get_method
from steersum.pipeline.fingerprint import compute_fingerprint
from steersum.prompts import Intent
from steersum.settings import Settings
from steersum.utils.imports import get_function_name, resolve_function

type UserFunction = Callable[..., str | Summary]

FINGERPRINT_CHECK_INTERVAL = 50  # requests between two checks that the function has not changed its state


class UncachedSummary(Summary):
    """A result that must not be stored, because its function modified its own globals or closure."""


def resolve_method(method: str | UserFunction) -> tuple[str, Method]:
    """Return the name and entry of a key of `METHODS`, a "module:function" string or a function."""
    if callable(method):
        return get_function_name(method), _wrap_function(method)
    if not isinstance(method, str):
        raise ValueError(f"method={method!r}: expected one name or one function.")
    if ":" in method:
        return method, _wrap_function(resolve_function(method))
    return method, get_method(method)


def _wrap_function(function: UserFunction) -> Method:
    signature = inspect.signature(function, annotation_format=annotationlib.Format.STRING)
    accepts_seed = "seed" in signature.parameters
    try:
        signature.bind("doc", "intent", **({"seed": 0} if accepts_seed else {}))
    except TypeError as error:
        raise ValueError(
            f"The method {get_function_name(function)} must accept (doc, intent): {error}."
        ) from None
    fingerprint = compute_fingerprint(function)

    def summarize_with_function(requests: Sequence[Request], settings: Settings) -> Results:
        keywords = {"seed": settings.seed} if accepts_seed else {}
        batch_size = FINGERPRINT_CHECK_INTERVAL if fingerprint else 1
        for batch in batched(enumerate(requests), batch_size, strict=False):
            summaries = {index: _call_function(function, request, keywords) for index, request in batch}
            is_modified = fingerprint and compute_fingerprint(function) != fingerprint
            for index, summary in summaries.items():
                yield index, UncachedSummary(**vars(summary)) if is_modified else summary

    return Method(
        lambda: summarize_with_function,
        supported_fields=frozenset(Intent.model_fields),
        supported_kinds=KINDS,
        version=fingerprint,
        is_fast=fingerprint is not None,  # A function with a fingerprint can use no model and no network.
        uses_document_id=True,
    )


def _call_function(function: UserFunction, request: Request, keywords: dict[str, int]) -> Summary:
    try:
        result = function(request.doc, request.intent, **keywords)
    except Exception as error:
        return Summary.from_error(f"{type(error).__name__}: {error}")
    if isinstance(result, str):
        return Summary(result)
    if isinstance(result, Summary):
        return result
    return Summary.from_error(f"The method returned {type(result).__name__}; expected str or Summary.")
