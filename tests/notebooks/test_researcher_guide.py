"""The cells of docs/guide-researcher.md, run by IPython with tiny models in place of the real ones."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest

from tests.notebooks.conftest import ROOT
from tests.reports.latex_checks import check_reports


def test_guide_cells_produce_the_table_and_the_figure(tiny_chat, tmp_path):
    guide = (ROOT / "docs/guide-researcher.md").read_text(encoding="utf-8")
    for model in set(re.findall(r"HuggingFaceTB/[\w.-]+", guide)):
        shutil.copytree(tiny_chat, tmp_path / model)  # A local directory takes precedence over a hub id.
    sources = re.findall(
        r"```python\n(.*?)```", re.sub(r"max_new_tokens: \d+", "max_new_tokens: 4", guide), re.S
    )
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "guide.ipynb")

    environment = os.environ | {"IPYTHONDIR": str(tmp_path / "ipython")}
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), environment["PATH"]])
    command = [sys.executable, "-m", "IPython", "guide.ipynb"]
    process = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr

    run_directory, manuscript_directory = tmp_path / "outputs/study/prompts", tmp_path / "outputs/manuscript"
    assert len(pd.read_json(run_directory / "plain_rows.jsonl", lines=True).query("system == 'llm'")) == 48
    table = pd.read_csv(run_directory / "plain.csv").query("system == 'llm'")
    assert table.n.tolist() == [4] * 4
    long_words = table.pivot(index="model", columns="prompt_template", values="long_words")
    effect = pd.read_csv(manuscript_directory / "effect.csv")
    assert effect.long_words.tolist() == pytest.approx(
        (long_words["plain.jinja"] - long_words["default"]).tolist()
    )
    for name in re.findall(r"`(plain[\w.*]+)`", guide):
        assert list(run_directory.glob(name)), name
    check_reports([run_directory, manuscript_directory], tmp_path)
