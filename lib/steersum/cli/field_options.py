"""Command-line options that are generated from the fields of Intent and of the methods' settings."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from steersum.cli import format_option
from steersum.keywords import parse_keywords
from steersum.methods import METHODS
from steersum.pipeline.grid import SWEEP_SETTINGS

REPEATABLE_OPTIONS = (*SWEEP_SETTINGS, "guidance")  # Several values are a sweep.


def add_setting_options(parser: ArgumentParser) -> dict[str, list[str]]:
    """Add an option for each setting of each method, and return the methods that accept each setting."""
    fields: dict[str, FieldInfo] = {}
    methods_by_setting = defaultdict(list)
    for method, entry in METHODS.items():
        for name, field in entry.settings_class.model_fields.items():
            if name != "numerals":  # The command has --no-numerals for every method.
                fields.setdefault(name, field)
                methods_by_setting[name].append(method)
    fields_by_title: dict[str, dict[str, FieldInfo]] = defaultdict(dict)
    for name, methods in methods_by_setting.items():
        title = "every method" if len(methods) == len(METHODS) else ", ".join(methods)
        fields_by_title[f"settings of {title}"][name] = fields[name]
    for title, group_fields in fields_by_title.items():
        add_field_options(parser, title, group_fields)
    return methods_by_setting


def add_field_options(parser: ArgumentParser, title: str, fields: Mapping[str, FieldInfo]) -> None:
    """Add a group of options. Their values stay strings, which the pydantic model converts and validates."""
    group = parser.add_argument_group(title)
    for name, field in fields.items():
        options: dict[str, Any] = {"metavar": _format_metavar(field.annotation)}
        help_text = (field.description or "").replace("%", "%%")
        if field.annotation is bool:
            options = {"action": BooleanOptionalAction}
        elif get_origin(field.annotation) is tuple:
            options |= {"action": "extend", "type": parse_keywords}
        elif name in REPEATABLE_OPTIONS:
            options["action"] = "append"
            help_text += "; repeat the option to sweep"
        group.add_argument(format_option(name), default=SUPPRESS, help=help_text, **options)


def _format_metavar(annotation: Any) -> str:
    member_types = [annotation, *get_args(annotation)]
    choices = [*get_args(member) for member in member_types if get_origin(member) is Literal]
    if choices:
        return "|".join(map(str, choices))
    return "N" if int in member_types or float in member_types else "TEXT"
