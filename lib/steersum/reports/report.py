"""A notebook's outputs: tables, figures, per-document rows and samples, displayed and written to disk."""

import json
import os
import re
import sys
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd
from IPython import get_ipython
from IPython.display import HTML, Image, Pretty, display
lazy import matplotlib.pyplot as plt
lazy from matplotlib.figure import Figure

from steersum.pipeline.options import run_options
from steersum.reports import tables
from steersum.reports.compact import append_published_rows, build_compact_table
from steersum.reports.compact_cells import CompactOptions
from steersum.reports.export import format_json_lines, to_json_value
from steersum.reports.figures import apply_plot_style, render_figure
from steersum.reports.latex import format_latex_table
from steersum.reports.pages import render_template
from steersum.reports.parameters import get_notebook_parameters, redact_paths
from steersum.reports.widths import Width
from steersum.utils.hashing import compute_hash
from steersum.utils.output_files import backup_edited_file, record_output_hash, write_output

_DISPLAY_PIXELS_PER_POINT = 1.8


class Report:
    """Writes a notebook's outputs to the directory `out`, and lists them in report.json for index.html.

    The constructor applies the plot style and validates the parameters that papermill injected.
    """

    def __init__(self, out: str | os.PathLike[str]) -> None:
        self._parameters = get_notebook_parameters()
        self.out = Path(out)
        self.dry_run = run_options.dry_run_log is not None
        self._items: dict[tuple[str, str], dict[str, Any]] = {}
        self._settings: list[dict[str, Any]] = []
        self.failures: list[tuple[str, str]] = []
        self.out.mkdir(parents=True, exist_ok=True)
        apply_plot_style()

    def record(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Add `rows.attrs["settings"]` to the signature and the manifest, and return `rows`."""
        settings = rows.attrs.get("settings")
        if settings and settings not in self._settings:
            self._settings.append(settings)
            self._write_index()
        return rows

    @property
    def signature(self) -> str:
        """The version, data and settings on one line. Methods with equal settings are listed together."""
        data_parameters = {name: self._parameters.get(name) for name in ("data", "split", "limit")}
        methods_by_settings: dict[str, list[str]] = {}
        for settings in self._settings:
            settings_text = _format_settings(settings | {"method": None})
            methods_by_settings.setdefault(settings_text, []).append(settings["method"])
        parts = [f"steersum {version('steersum')}", _format_settings(data_parameters)]
        parts += [f"{', '.join(methods)}: {text}" for text, methods in methods_by_settings.items()]
        return " | ".join(filter(None, parts))

    def table(
        self,
        name: str,
        frame: pd.DataFrame,
        caption: str,
        *,
        published: pd.DataFrame | None = None,
        width: Width | None = None,
        **options: Any,
    ) -> None:
        """Write an aggregate table, which must hold no document text, as CSV, Markdown and LaTeX.

        The columns `m_low` and `m_high` are the confidence interval of the column `m`. `published` has
        further rows with a paper's values. The LaTeX is the compact form: `options` are the fields of
        CompactOptions, and `width` is "column", "page" or points (by default a column if the table fits).
        A column `signature`, as in a CSV file that this method wrote, replaces the report's signature.
        """
        frame = tables.flatten_columns(self.record(frame))
        signature = frame.pop("signature").iloc[0] if "signature" in frame else self.signature
        if published is not None:
            frame = append_published_rows(frame, tables.flatten_columns(published))
        compact_table = build_compact_table(frame, CompactOptions(**options), self._get_models())
        cells = tables.format_table(frame)
        has_intervals = bool(tables.find_metric_columns(frame))
        note = f"Brackets: 95% intervals. {signature}" if has_intervals else signature
        contents = {
            f"{name}.csv": tables.format_csv(frame.assign(signature=signature), float_format="%.12g"),
            f"{name}.md": tables.format_markdown_table(cells, caption, note),
            f"{name}.tex": format_latex_table(compact_table, caption, f"tab:{name}", width),
        }
        for file_name, content in contents.items():
            write_output(self._get_path(file_name), [content])
        self._show_table("table", name, caption, list(contents), cells, note)

    def figure(self, name: str, fig: Figure, caption: str, width: Width | None = None) -> None:
        """Write `fig` as PNG and PDF, display it and close it.

        `width` is "column", "page" or points. By default it is the width of `fig`, at most a page.
        """
        png_path, pdf_path = self._get_path(f"{name}.png"), self._get_path(f"{name}.pdf")
        rendered = render_figure(fig.figure, width)
        plt.close(fig.figure)
        write_output(png_path, [rendered.png])
        write_output(pdf_path, [rendered.pdf])
        display_width = round(rendered.width * _DISPLAY_PIXELS_PER_POINT)
        fields = {"note": self.signature, "width": display_width, "points": rendered.width}
        self._add_item("figure", name, caption, [png_path.name, pdf_path.name], **fields)
        display(Image(rendered.png, width=display_width), Pretty(caption))

    def rows(self, name: str, rows: pd.DataFrame) -> None:
        """Write per-document rows as JSON lines."""
        path = self._get_path(f"{name}.jsonl")
        write_output(path, [format_json_lines(self.record(rows))])
        self._add_item("file", path.name, tables.describe_rows(rows), [path.name])

    def record_error(self, name: str, error: object) -> None:
        """Print and list in index.html a file that could not be read. Pass it to `load` as `on_error`."""
        failure = (redact_paths(tables.format_text(name)), redact_paths(tables.format_text(error)))
        if failure not in self.failures:
            print(f"Left out {failure[0]}: {failure[1]}", file=sys.stderr)
            self.failures.append(failure)
            self._write_index()

    def samples(self, name: str, frame: pd.DataFrame, caption: str) -> None:
        """Show a table that may hold document text. It is never copied to the reference outputs."""
        cells = tables.format_table(tables.flatten_columns(frame))
        self._show_table("samples", name, caption, [], cells, note="")

    def file(self, name: str, caption: str) -> Path:
        """Return the path at which the caller writes any other file, and link to it from index.html.

        An edited file at that path is backed up first. What the current cell writes counts as steersum's.
        """
        path = self._get_path(name)
        if backup_edited_file(path.resolve()):
            record_output_hash(path)
        _record_hash_after_cell(path)
        self._add_item("file", name, caption, [name])
        return path

    def skip(self, reason: str) -> NoReturn:
        """Stop a notebook that cannot use the given data. papermill does not count this as a failure."""
        self._write_index(skip_reason=reason)
        print(f"Skipped: {reason}")
        warnings.filterwarnings("ignore", "To exit: use")
        raise SystemExit

    def _get_models(self) -> dict[str, str]:
        """Return the model of each recorded method that ran with exactly one."""
        models: dict[str, set[str]] = {}
        for settings in self._settings:
            model = settings.get("model") or []
            models.setdefault(settings["method"], set()).update([model] if isinstance(model, str) else model)
        return {method: names.pop() for method, names in models.items() if len(names) == 1}

    def _get_path(self, file_name: str) -> Path:
        if not re.fullmatch(r"\w[\w .+-]*", file_name):
            raise ValueError(f"{file_name!r} is not a valid report file name. Use letters, digits, _ and -.")
        return self.out / file_name

    def _add_item(self, kind: str, name: str, caption: str, files: list[str], **fields: Any) -> None:
        self._items[kind, name] = {"kind": kind, "name": name, "caption": caption, "files": files, **fields}
        self._write_index()

    def _show_table(
        self, kind: str, name: str, caption: str, files: list[str], cells: pd.DataFrame, note: str
    ) -> None:
        self._add_item(kind, name, caption, files, note=note, **tables.build_table_context(cells))
        display(HTML(render_template("table.html", item=self._items[kind, name])))

    def _write_index(self, skip_reason: str | None = None) -> None:
        index: dict[str, Any] = {
            "skipped": skip_reason,
            "settings": self._settings,
            "items": list(self._items.values()),
        }
        index["failures"] = self.failures
        write_output(self.out / "report.json", [json.dumps(to_json_value(index), indent=1, default=str)])


def _record_hash_after_cell(path: Path) -> None:
    """Record the content of `path` as an output when the running notebook cell ends."""
    shell = get_ipython()

    def record_hash(_result: object) -> None:
        shell.events.unregister("post_run_cell", record_hash)
        record_output_hash(path)

    if shell is not None:
        shell.events.register("post_run_cell", record_hash)


def _format_settings(settings: dict[str, Any]) -> str:
    """Return "name=value" pairs, with local paths redacted and commit hashes shortened to seven digits."""
    settings = {name: _replace_templates(value) for name, value in settings.items() if value is not None}
    pairs = [f"{name}={value}" for name, value in redact_paths(settings).items()]
    return re.sub(r"(?<==[0-9a-f]{7})[0-9a-f]{33,}", "", " ".join(pairs))


def _replace_templates(value: Any) -> Any:
    """Replace the source of a Jinja template, alone or in a sweep's list, with a short hash."""
    if isinstance(value, list):
        return [_replace_templates(item) for item in value]
    return f"jinja:{compute_hash(value)[:7]}" if isinstance(value, str) and "{{" in value else value
