"""Parsing a params file into a plan: the notebooks to execute, with type-checked parameters."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field

from steersum.reports.parameters import Parameters, parse_scalar
from steersum.runs.secrets import reject_secrets
from steersum.runs.yaml_loader import parse_yaml
from steersum.utils.validation import FrozenModel, format_unknown_name_error


class _ParamsFile(FrozenModel):
    title: str | None = None
    parameters: dict[str, Any] | None = None
    notebooks: list[dict[str, Any]] = Field(min_length=1)


class _NotebookEntry(FrozenModel):
    notebook: str
    name: str | None = Field(None, pattern=r"^\w[\w.-]*$")
    parameters: dict[str, Any] | None = None


@dataclass
class Step:
    """One execution of a notebook. `overrides` replace the `declared` defaults; `skipped` is a reason."""

    name: str
    notebook: Path
    declared: Parameters
    overrides: dict[str, Any] = field(default_factory=dict)
    workers: str | None = None
    skipped: str | None = None

    @property
    def parameters(self) -> dict[str, Any]:
        values = self.declared.defaults | self.overrides
        return {name: value for name, value in values.items() if name != "out"}


@dataclass
class Plan:
    name: str
    title: str
    steps: list[Step]


def get_bundled_directory(name: str) -> Path:
    """Return the directory `name`, which is inside the package in a wheel and beside lib in a checkout."""
    package_directory = Path(__file__).parents[1]
    if (package_directory / name).is_dir():
        return package_directory / name
    return package_directory.parents[1] / name


def _find_file(name: str, directory_name: str, suffix: str) -> Path:
    """Resolve `name` as a path, then in the user's `directory_name`, then in the bundled one."""
    stem = name.removeprefix(f"{directory_name}/").removesuffix(suffix)
    roots = [Path(directory_name), get_bundled_directory(directory_name)]
    for path in [Path(name), *(root / f"{stem}{suffix}" for root in roots)]:
        if path.is_file():
            return path
    available_names = {
        path.relative_to(root).with_suffix("").as_posix()
        for root in roots
        for path in root.rglob(f"*{suffix}")
    }
    raise FileNotFoundError(format_unknown_name_error(f"{suffix} file", name, sorted(available_names)))


def read_plan(params: str, overrides: Sequence[str] = ()) -> Plan:
    """Read the params file `params`, then apply `overrides`.

    An override is "key=value" for every notebook that declares the key, or "name.key=value" for one.
    """
    path = _find_file(params, "params", ".yaml")
    contents = parse_yaml(path.read_bytes(), path)
    with add_error_prefix(path):
        reject_secrets("params", contents)
        if not isinstance(contents, dict):
            raise ValueError("A params file maps `title`, `parameters` and `notebooks`.")
        params_file = _ParamsFile(**_convert_keys(contents))
        entries = [_NotebookEntry(**_convert_keys(entry)) for entry in params_file.notebooks]
    steps = [_make_step(entry) for entry in entries]
    if len({step.name for step in steps}) < len(steps):
        raise ValueError(f"{path}: Two notebooks have the same name. Give each a unique `name`.")
    for key, value in (params_file.parameters or {}).items():
        _set_parameter(steps, key, value)
    for step, entry in zip(steps, entries, strict=True):
        for key, value in (entry.parameters or {}).items():
            _set_parameter([step], key, value)
    for override in overrides:
        _apply_override(steps, override)
    for step in steps:
        reject_secrets(step.name, step.parameters)  # including the notebook's defaults
    is_in_params_subdirectory = path.parent.parent.name == "params"
    name = f"{path.parent.name}/{path.stem}" if is_in_params_subdirectory else path.stem
    return Plan(name, params_file.title or name, steps)


def make_notebook_plan(name: str, title: str, notebook: str, parameters: dict[str, Any]) -> Plan:
    """Return the plan that executes one `notebook` with `parameters`."""
    step = _make_step(_NotebookEntry(notebook=notebook, name=name))
    for key, value in parameters.items():
        _set_parameter([step], key, value)
    return Plan(name, title, [step])


def _convert_keys(mapping: dict[Any, Any]) -> dict[str, Any]:
    return {str(key): value for key, value in mapping.items()}


def _make_step(entry: _NotebookEntry) -> Step:
    path = _find_file(entry.notebook, "notebooks", ".ipynb")
    with add_error_prefix(path):
        cells = json.loads(path.read_bytes())["cells"]
    sources = ("".join(cell["source"]) for cell in cells if "parameters" in cell["metadata"].get("tags", ()))
    return Step(entry.name or path.stem, path, Parameters(next(sources, "")))


def _apply_override(steps: list[Step], override: str) -> None:
    qualified_key, separator, text = override.partition("=")
    if not separator:
        reject_secrets("--set", override)
        raise ValueError(f"--set takes key=value, not {override!r}.")
    step_name, _, key = qualified_key.strip().rpartition(".")
    selected_steps = [step for step in steps if step_name in ("", step.name, step.notebook.stem)]
    if not selected_steps:
        raise ValueError(format_unknown_name_error("notebook", step_name, (step.name for step in steps)))
    value = parse_scalar(text)
    if text.startswith(("[", "{")):
        with suppress(ValueError):
            value = parse_yaml(text, f"--set {key}")
    reject_secrets(key, value)  # first, because a validation error quotes it
    try:
        _set_parameter(selected_steps, key, value)
    except ValueError:
        _set_parameter(selected_steps, key, text)  # A string parameter may resemble a list or a boolean.


def _set_parameter(steps: list[Step], key: str, value: Any) -> None:
    if key == "out":
        raise ValueError("A run sets `out` for each notebook. Choose the run's output directory with --out.")
    declaring_steps = [step for step in steps if key in step.declared.types]
    if key == "workers":  # It applies to every `summarize` call in the kernel process.
        for step in steps:
            step.workers = str(value) if value else None
    elif not declaring_steps:
        declared_names = dict.fromkeys(name for step in steps for name in [*step.parameters, "workers"])
        raise ValueError(format_unknown_name_error("parameter", key, declared_names))
    for step in declaring_steps:
        with add_error_prefix(step.name):
            step.overrides[key] = step.declared.validate_value(key, value)


@contextmanager
def add_error_prefix(prefix: object) -> Iterator[None]:
    """Re-raise a ValueError from the block with `prefix` before its message."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{prefix}: {error}") from None
