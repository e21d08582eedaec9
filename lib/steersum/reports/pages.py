"""Jinja rendering of the package templates, with HTML autoescaping."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from steersum.reports.escaping import escape_latex, replace_surrogates
from steersum.reports.widths import COLUMN_WIDTH

_ENVIRONMENT = Environment(
    loader=PackageLoader("steersum.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters["escape_latex"] = escape_latex
_ENVIRONMENT.globals["column_width"] = COLUMN_WIDTH


def render_template(template: str, **values: Any) -> str:
    return replace_surrogates(_ENVIRONMENT.get_template(template).render(values))
