"""A user's prompt template: Jinja source from a file or a string."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

lazy import jinja2
lazy from jinja2.meta import find_undeclared_variables
lazy from jinja2.sandbox import ImmutableSandboxedEnvironment

from steersum.documents.files import open_as_text

DEFAULT_TEMPLATE_NAME = "default"  # selects and labels the paper's prompt
_JINJA_SYNTAX_PATTERN = re.compile(r"\{[{%#]|\n")
_FILE_NAME_PATTERN = re.compile(r"\S*[/\\]\S*|.*\.\w{1,6}")


@dataclass(frozen=True)
class PromptTemplate:
    name: str  # the file's path, or the string itself; it labels the rows
    source: str

    @property
    def variables(self) -> frozenset[str]:
        return _find_variables(self.source)

    def render_prompt(self, variables: Mapping[str, Any]) -> str:
        """Return the prompt. The values of `variables` are inserted as text, and never evaluated."""
        values = {name: _convert_variable(name, value) for name, value in variables.items()}
        try:
            return _compile_source(self.source).render(values)
        except Exception as error:
            raise ValueError(f"The template {self.name!r} failed: {type(error).__name__}: {error}") from None


def load_template(value: str | os.PathLike[str]) -> PromptTemplate:
    """Return the template in the file `value`, or for a string that is not a file name, `value` itself."""
    name = source = os.fspath(value)
    is_file_name = not _JINJA_SYNTAX_PATTERN.search(name) and (
        _FILE_NAME_PATTERN.fullmatch(name) or os.path.isfile(name)
    )
    if is_file_name or isinstance(value, os.PathLike):
        try:
            with Path(name).expanduser().open("rb") as file, open_as_text(file) as text:
                source = text.read()
        except OSError as error:
            raise ValueError(f"cannot read this template file: {error.strerror}") from None
    try:
        _compile_source(source)
    except jinja2.TemplateSyntaxError as error:
        raise ValueError(f"invalid Jinja syntax on line {error.lineno}: {error.message}") from None
    return PromptTemplate(name, source)


@cache
def _get_environment() -> jinja2.Environment:
    """Return an environment without a loader or randomness, so that the source alone determines a prompt."""
    environment = ImmutableSandboxedEnvironment(
        undefined=jinja2.StrictUndefined, finalize=_format_value, trim_blocks=True, lstrip_blocks=True
    )
    del environment.filters["random"], environment.globals["lipsum"]
    environment.tests["none"] = lambda value: value is None or isinstance(value, jinja2.Undefined)
    return environment


class _CommaSeparatedTuple(tuple[str, ...]):
    def __str__(self) -> str:
        return ", ".join(self)


def _convert_variable(name: str, value: Any) -> Any:
    """Return a value that gives the same text through `~` or a filter as it does in `{{ name }}`."""
    if value is None:
        return _create_unset_value(name)
    if isinstance(value, tuple):
        return _CommaSeparatedTuple(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


@cache
def _create_unset_value(name: str) -> jinja2.Undefined:
    """Return the value of an unset field: it is false and `is none`, and converting it to text raises."""

    class UnsetValue(jinja2.Undefined):
        def __str__(self) -> str:
            self._fail_with_undefined_error()

        __repr__ = __str__

    return UnsetValue(f"the intent does not set {name}. Set it, or use it inside {{% if {name} %}}.")


@lru_cache(maxsize=64)
def _compile_source(source: str) -> jinja2.Template:
    return _get_environment().from_string(source)


@lru_cache(maxsize=64)
def _find_variables(source: str) -> frozenset[str]:
    return frozenset(find_undeclared_variables(_get_environment().parse(source)))


def _format_value(value: Any) -> Any:
    """Print a computed list, such as `keywords[:2]`, as "a, b", and a computed 9.0 as "9"."""
    if isinstance(value, tuple | list):
        return ", ".join(map(str, value))
    return f"{value:g}" if isinstance(value, float) else value
