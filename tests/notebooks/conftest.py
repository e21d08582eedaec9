import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest

from steersum.reports.parameters import Parameters

ROOT = Path(__file__).parents[2]
USER_MODULE = """
def count_commas(summary, doc):
    return summary.count(",")


def repeat_title(doc, intent):
    return " ".join([f"It is about {doc.id}, in short."] * intent.sentences)
"""


@dataclass
class NotebookResult:
    directory: Path
    namespace: dict

    def read_table(self, name, source="this run"):
        """Return the rows of a table that come from this run, or with `source="published"` from a paper."""
        table = pd.read_csv(self.directory / f"{name}.csv").replace(
            r"^'(?=\+)", "", regex=True
        )  # formula guard
        return table[table.values_from == source] if "values_from" in table else table

    def read_rows(self, name):
        return pd.read_json(self.directory / f"{name}.jsonl", lines=True, dtype={"id": str})

    def read_index(self):
        return json.loads((self.directory / "report.json").read_bytes())

    def get_caption(self, name):
        return next(item["caption"] for item in self.read_index()["items"] if item["name"] == name)


@pytest.fixture
def run_notebook(tmp_path, monkeypatch):
    """Execute a notebook's cells in this process, which imports torch once for all notebooks."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "user_code.py").write_text(USER_MODULE)

    def execute_cells(notebook, **parameters):
        cells = json.loads((ROOT / "notebooks" / f"{notebook}.ipynb").read_bytes())["cells"]
        parameters_cell, *sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
        declared, namespace = Parameters(parameters_cell), {}
        exec(parameters_cell, namespace)
        namespace |= {name: declared.validate_value(name, value) for name, value in parameters.items()}
        for index, source in enumerate(sources, 2):
            exec(compile(source, f"{notebook}, code cell {index}", "exec"), namespace)
        return NotebookResult(tmp_path / namespace["out"], namespace)

    return execute_cells
