"""Importing a user's function from its name, as params files and the command give it."""

import importlib
import sys
import sysconfig
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from steersum.utils.validation import format_unknown_name_error

# The file and source of each user module that `resolve_function` has imported, by module name.
_imported_sources: dict[str, tuple[Path, bytes]] = {}


def resolve_function(spec: str) -> Callable[..., Any]:
    """Return the function that `spec` names: "module:function" or "path/to/file.py:function".

    A module is searched for in the current directory first. If its source, or that of a user module that it
    imports, has changed since the previous call, it is imported again.
    """
    location, _, function_name = spec.rpartition(":")
    if not location or not function_name.isidentifier():
        raise ValueError(f"{spec!r} must have the form 'module:function' or 'file.py:function'.")
    if location.endswith(".py"):
        source_path = Path(location).expanduser().resolve()
        directory, module_name = source_path.parent, source_path.stem
        if not source_path.is_file():
            raise ValueError(f"{spec!r}: the file {location} does not exist.")
    else:
        directory, module_name = Path.cwd(), location
        source_path = (directory / f"{module_name.replace('.', '/')}.py").resolve()
    _evict_outdated_modules(module_name, source_path)
    try:
        module = _import_from_directory(module_name, directory)
    except Exception as error:
        raise ValueError(f"{spec!r}: importing {location} failed: {type(error).__name__}: {error}") from error
    if source_path.is_file() and _get_source_path(module) != source_path:
        raise ValueError(f"{spec!r}: another module is already named {module_name!r}. Rename {source_path}.")
    function = getattr(module, function_name, None)
    if not callable(function):
        function_names = [name for name, value in vars(module).items() if callable(value)]
        raise ValueError(f"{spec!r}: {format_unknown_name_error('function', function_name, function_names)}")
    return function


def get_function_name(function: Callable[..., Any]) -> str:
    """Return the name of a function, of the function inside a `partial`, or of a callable object's class."""
    if isinstance(function, partial):
        return get_function_name(function.func)
    return getattr(function, "__name__", type(function).__name__)


def list_user_modules() -> list[ModuleType]:
    """Return the imported Python modules that belong to no installed package, steersum included."""
    stdlib_directory = Path(sysconfig.get_path("stdlib"))
    modules = []
    for name, module in list(sys.modules.items()):
        if not isinstance(module, ModuleType) or name.partition(".")[0] in ("steersum", "__main__"):
            continue
        file_name = vars(module).get("__file__") or ""
        is_installed = "site-packages" in file_name or "dist-packages" in file_name
        if is_installed or not file_name.endswith(".py") or module.__name__ != name:
            continue
        if Path(file_name).is_file() and not Path(file_name).is_relative_to(stdlib_directory):
            modules.append(module)
    return modules


def _get_source_path(module: ModuleType) -> Path:
    return Path(getattr(module, "__file__", None) or "").resolve()


def _evict_outdated_modules(module_name: str, source_path: Path) -> None:
    """Remove the user modules from `sys.modules` if one was edited, or `module_name` is now another file."""
    is_edited = any(
        not path.is_file() or path.read_bytes() != source for path, source in _imported_sources.values()
    )
    previous_path, _ = _imported_sources.get(module_name, (source_path, b""))
    if is_edited or (source_path.is_file() and previous_path != source_path):
        for name in _imported_sources:
            sys.modules.pop(name, None)
        _imported_sources.clear()


def _import_from_directory(module_name: str, directory: Path) -> ModuleType:
    previous_names, previous_flag = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(directory))
    sys.dont_write_bytecode = True  # A .pyc file would hide an edit within the same second.
    importlib.invalidate_caches()
    try:
        return importlib.import_module(module_name)
    finally:
        sys.dont_write_bytecode = previous_flag
        sys.path.remove(str(directory))
        if str(directory) not in sys.path:
            sys.path.append(str(directory))  # for imports that run later, inside the user's functions
        for module in list_user_modules():
            if module.__name__ not in previous_names:
                path = _get_source_path(module)
                _imported_sources[module.__name__] = path, path.read_bytes()
