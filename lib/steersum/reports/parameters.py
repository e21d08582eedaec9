"""A notebook's parameters: declared in its annotated `parameters` cell, and validated against that cell."""

import ast
import json
import re
from contextlib import suppress
from itertools import pairwise
from pathlib import PureWindowsPath
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError
lazy from IPython import get_ipython

from steersum.utils.validation import format_unknown_name_error
lazy from steersum.keywords import parse_keywords

_COERCING_CONFIG = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)
_EXTERNAL_PATH_PREFIX = r"(?:~|\.\.|[A-Z]:)?[/\\](?=\S)"
_LITERALS = {"true": True, "false": False, "null": None, "~": None, "": None}


class Parameters:
    """The names, types and defaults that the source code of a parameters cell declares."""

    def __init__(self, cell_source: str) -> None:
        namespace: dict[str, Any] = {}
        exec(cell_source, namespace)
        self.types: dict[str, Any] = {}
        for node in ast.parse(cell_source).body:
            if isinstance(node, ast.AnnAssign):
                self.types[ast.unparse(node.target)] = eval(ast.unparse(node.annotation), namespace)
            elif isinstance(node, ast.Assign) and not ast.unparse(node.value).startswith("Literal["):
                self.types[ast.unparse(node.targets[0])] = Any
        self.defaults = {name: namespace[name] for name in self.types}

    def validate_value(self, name: str, value: Any) -> Any:
        """Return `value` in the declared type of `name`. A scalar or "a, b" is accepted for a list."""
        if name not in self.types:
            raise ValueError(format_unknown_name_error("parameter", name, self.types))
        candidates = [value] if isinstance(value, list) else [value, _convert_to_list(name, value)]
        adapter = TypeAdapter(self.types[name], config=_COERCING_CONFIG)
        errors = []
        for candidate in candidates:
            try:
                return adapter.validate_python(candidate)
            except ValidationError as validation_error:
                errors += validation_error.errors()
        error = next((error for error in errors if error["type"] != "list_type"), errors[0])
        raise ValueError(f"{name}={value!r}: {error['msg']}.")


def _convert_to_list(name: str, value: Any) -> list[Any]:
    if not isinstance(value, str) or name.endswith("template"):
        return [value]
    if name == "keywords":
        return parse_keywords(value)
    return [parse_scalar(item.strip()) for item in value.split(",") if item.strip()]


def parse_scalar(text: str) -> Any:
    """Parse a boolean, null or a number that round-trips. The ids 007 and 2301.10 stay strings."""
    if text.lower() in _LITERALS or text == "None":
        return _LITERALS.get(text.lower())
    if re.fullmatch(r"-?\d[\d.]*", text):
        with suppress(ValueError):
            number = json.loads(text)
            if str(number) == text:
                return number
    return text


def get_notebook_parameters() -> dict[str, Any]:
    """Return the calling notebook's variables, after validating and converting those that papermill set.

    papermill only warns about an unknown name. It injects its cell after the one that declares the names.
    """
    shell = get_ipython()
    if shell is None:
        return {}
    namespace = shell.user_ns
    for declaring_cell, injected_cell in pairwise(namespace["In"][1:]):
        if injected_cell.startswith("# Parameters\n"):
            declared = Parameters(declaring_cell)
            for name in Parameters(injected_cell).types:
                value = declared.validate_value(name, namespace[name])
                _reject_parsed_text(name, namespace[name], value)
                namespace[name] = value
            break
    return dict(namespace)


def _reject_parsed_text(name: str, injected_value: Any, value: Any) -> None:
    """Reject a number for a text parameter: papermill has already parsed 007 as 7, and 3.10 as 3.1."""
    injected_items = injected_value if isinstance(injected_value, list) else [injected_value]
    items = value if isinstance(value, list) else [value]
    for injected_item, item in zip(injected_items, items, strict=False):
        if isinstance(injected_item, int | float) and isinstance(item, str):
            raise ValueError(
                f"The parameter {name} is text, but papermill parsed it as the number {injected_item}, which"
                f" drops leading and trailing zeros. Use `-r {name} VALUE` instead of -p."
            )


def redact_paths(value: Any) -> Any:
    """Return `value` with each path outside the working directory reduced to its last component."""
    if isinstance(value, dict):
        return {name: redact_paths(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [redact_paths(item) for item in value]
    if not isinstance(value, str):
        return value
    if re.match(_EXTERNAL_PATH_PREFIX, value):
        return PureWindowsPath(value).name  # PureWindowsPath splits at both / and \.
    return re.sub(rf"(?<!\S){_EXTERNAL_PATH_PREFIX}(\S*[/\\](?=\S))?", "", value)
