import nbformat
import pytest

PARAMETERS = """\
out: str = "outputs/toy"
data: str = "sample:papers"
n_sentences: int = 3
sentences: int | None = None
model: str | None = None
guided: bool = True
name: str = ""
ids: list[str] = []
rate: float = 0.1
seed: list[int] = [17]
keywords: list[str] = []
metrics: list[str] = []
prompt_template: list[str | None] = [None]
files: dict[str, str] = {}
action: str = ""
"""
BODY = """\
import sys, time
import matplotlib.pyplot as plt, pandas as pd
import steersum as ss
from steersum.reports.report import Report

report = Report(out)
if action == "skip":
    report.skip("The data has no <references>.")
if action == "fail":
    raise ValueError("The column is missing.")
print("working", file=sys.stderr, flush=True)
if action == "hang":
    time.sleep(100)
rows = ss.summarize("Valves stop the secret flow of water in the pipe.", "lead")
report.rows("rows", rows)
report.samples("samples", rows[["summary"]], "Samples")
report.table("toy_table", pd.DataFrame({"python": [sys.prefix == name], "n": [n_sentences]}), "Toy")
report.figure("toy_figure", plt.figure(), "Blank")
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A project directory with one notebook and one params file."""
    monkeypatch.chdir(tmp_path)
    cells = [
        nbformat.v4.new_code_cell(PARAMETERS, metadata={"tags": ["parameters"]}),
        nbformat.v4.new_code_cell(BODY),
    ]
    (tmp_path / "notebooks").mkdir()
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "notebooks/toy.ipynb")
    (tmp_path / "toy.yaml").write_text("notebooks:\n- notebook: toy\n")
    return tmp_path
