"""A hash of everything that a user's function can depend on, for the store key.

It covers the bytecode, defaults, closure and globals of the function and, recursively, of its helpers. Only
plain data and side-effect-free modules can be described. Anything else, such as `open`, `random` or a model,
may change without a trace, so a function that can reach it has no fingerprint and is not cached.
"""

import builtins
import dis
import json
import re
import sys
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from types import BuiltinMethodType, CodeType, FunctionType, LazyImportType, MethodDescriptorType, ModuleType
from typing import Any

from steersum.utils.hashing import compute_hash

_PURE_STDLIB_MODULES = frozenset(
    {"_bisect", "_functools", "_heapq", "_operator", "bisect", "collections", "difflib", "functools", "heapq"}
    | {"itertools", "json", "math", "operator", "re", "statistics", "string", "textwrap", "unicodedata"}
)
_PURE_MODULES = _PURE_STDLIB_MODULES | {
    "builtins",
    "steersum.documents.document",
    "steersum.documents.sections",
    "steersum.documents.sentences",
    "steersum.documents.words",
}
_PURE_CLASSES = frozenset({"steersum.methods.Summary", "steersum.prompts.Intent"})
_IMPURE_BUILTINS = frozenset(
    {"__import__", "breakpoint", "eval", "exec", "getattr", "globals", "hash", "id", "input", "open", "vars"}
)
_SCALAR_TYPES = (type(None), type(...), bool, int, float, complex, str, bytes, range, slice)
_CODE_ATTRIBUTES = (
    *("co_code", "co_consts", "co_names", "co_varnames", "co_freevars", "co_cellvars", "co_flags"),
    *("co_argcount", "co_posonlyargcount", "co_kwonlyargcount", "co_exceptiontable"),
)


class UnknownDependencyError(ValueError):
    """The function can reach a value whose behaviour cannot be described."""


def compute_fingerprint(function: Callable[..., Any]) -> str | None:
    """Return a hash that changes whenever the result of `function` can, or None if there is no such hash."""
    try:
        return compute_hash(sys.version, _hash_own_source(), _describe_value(function, ()))
    except ValueError, RecursionError:  # An empty closure cell also raises ValueError.
        return None


@cache
def _hash_own_source() -> str:
    """Hash the source of the steersum functions that `_PURE_MODULES` allows."""
    package_directory = Path(__file__).parents[1]
    paths = sorted([*package_directory.glob("*.py"), *package_directory.glob("documents/*.py")])
    return compute_hash([path.read_text("utf-8") for path in paths])


def _describe_value(value: Any, callers: tuple[FunctionType, ...]) -> Any:
    """Return `value` as JSON data. `callers` are the functions being described, which ends a recursion."""
    value_type = type(value)
    describe = partial(_describe_value, callers=callers)
    if value_type in _SCALAR_TYPES:
        return repr(value)
    if value_type in (tuple, list):
        return [value_type.__name__, *map(describe, value)]
    if value_type in (set, frozenset):
        return [value_type.__name__, *sorted(json.dumps(describe(item)) for item in value)]
    if value_type in (dict, Counter, OrderedDict):
        return [value_type.__name__, *map(describe, value.items())]
    if value_type is re.Pattern:
        return ["pattern", repr(value.pattern), value.flags]
    if value_type is CodeType:
        return ["code", *(describe(getattr(value, name)) for name in _CODE_ATTRIBUTES)]
    if value_type is partial:
        return ["partial", describe((value.func, value.args, value.keywords))]
    if value_type is ModuleType and value.__name__ in _PURE_STDLIB_MODULES:
        return ["module", value.__name__]
    if qualified_name := _get_pure_name(value):
        return ["library", qualified_name]
    if value_type is FunctionType:
        return _describe_function(value, callers)
    if value_type is MethodDescriptorType:  # str.lower
        return ["method", value.__name__, describe(value.__objclass__)]
    if isinstance(value, BuiltinMethodType) and value.__self__ is not None:  # PATTERN.sub
        return ["method", value.__name__, describe(value.__self__)]
    raise UnknownDependencyError(value_type.__name__)


def _get_pure_name(value: Any) -> str | None:
    """Return the qualified name of `value`, if it is a member of a side-effect-free module."""
    module_name, name = getattr(value, "__module__", None), getattr(value, "__name__", None)
    if not isinstance(module_name, str) or not isinstance(name, str) or name in _IMPURE_BUILTINS:
        return None
    if module_name not in _PURE_MODULES and f"{module_name}.{name}" not in _PURE_CLASSES:
        return None
    # `functools.wraps` copies these names to a wrapper, which is not the library's function.
    return f"{module_name}.{name}" if getattr(sys.modules[module_name], name, None) is value else None


def _describe_function(function: FunctionType, callers: tuple[FunctionType, ...]) -> Any:
    if function in callers:
        return ["recursion", callers.index(function)]
    dependencies = [
        function.__code__,
        function.__defaults__,
        function.__kwdefaults__,
        function.__doc__,
        vars(function),
        [cell.cell_contents for cell in function.__closure__ or ()],
        dict(_iter_globals(function.__code__, function)),
    ]
    return ["function", _describe_value(dependencies, (*callers, function))]


def _iter_globals(code: CodeType, function: FunctionType) -> Iterator[tuple[str, Any]]:
    """Yield each global that `code` reads, with its value. For a module, it is the attribute that is read."""
    instructions = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
    for index, instruction in enumerate(instructions):
        name = instruction.argval
        if instruction.opname == "IMPORT_NAME" and name not in _PURE_STDLIB_MODULES:
            raise UnknownDependencyError(name)
        if instruction.opname not in ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"):
            continue
        value = function.__globals__.get(name, getattr(builtins, name, ...))
        if isinstance(value, LazyImportType):
            value = value.resolve()
        for successor in instructions[index + 1 :]:
            if successor.opname != "LOAD_ATTR" or not isinstance(value, ModuleType):
                break
            name, value = f"{name}.{successor.argval}", getattr(value, successor.argval, ...)
        yield name, value
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_globals(constant, function)
