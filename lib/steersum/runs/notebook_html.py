"""Converting an executed notebook to a page that needs no network."""

from pathlib import Path

lazy from nbconvert import HTMLExporter
lazy from pygments.formatters import HtmlFormatter

from steersum.reports.pages import render_template


def convert_notebook(notebook_path: Path) -> Path:
    """Write `notebook_path` as HTML beside it, and return the new path."""
    # nbconvert's default template loads scripts from a CDN. "basic" is only the cells.
    exporter = HTMLExporter(template_name="basic", exclude_input_prompt=True, exclude_output_prompt=True)
    cells, _ = exporter.from_filename(str(notebook_path))
    code_style = HtmlFormatter().get_style_defs(".highlight")
    html_path = notebook_path.with_suffix(".ipynb.html")  # The notebook may be named "index".
    html_path.write_text(
        render_template("notebook.html", title=notebook_path.stem, cells=cells, code_style=code_style)
    )
    return html_path
