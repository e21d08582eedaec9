import json
import os
import platform
import signal
import subprocess
import sys

import papermill
import pytest

from steersum.cli import main
from tests.runs.helpers import list_files, read_files


def test_failed_or_killed_rerun_keeps_previous_run(project, capsys):
    (project / "toy.yaml").write_text(
        "notebooks:\n- {notebook: toy}\n- {notebook: toy, name: other, parameters: {action: skip}}\n"
    )
    data = project / "paper.txt"
    data.write_text("Pumps move the water through the pipe. " * 20)
    assert main(["run", "toy.yaml", "--set", f"name={sys.prefix}", "--set", f"data={data}"]) == 0
    output, out = capsys.readouterr(), project / "outputs/toy"
    assert (project / output.out.strip()).samefile(out / "index.html")
    assert "working" in output.err and "Skipped: The data has no <references>." in output.err
    page = (out / "index.html").read_text()
    assert "no &lt;references&gt;" in page and "secret flow" in page
    assert "True,3,steersum" in (out / "toy/toy_table.csv").read_text()
    manifest = json.loads((out / "manifest.json").read_text())
    assert manifest["chat_template_date"] == "2026-01-01"
    notebook_page = (out / manifest["notebooks"][0]["html"]).read_text()
    assert "secret flow" in notebook_page and "<script" not in notebook_page
    assert manifest["notebooks"][0]["settings"][0]["seed"] == 17
    assert {"toy.ipynb", "toy/rows.jsonl", "toy/toy_figure.pdf", "toy/toy_table.tex"} < set(manifest["files"])

    assert main(["reference", str(out)]) == 0
    reference_files = read_files(project / "outputs/reference")
    file_names = {"toy_table.csv", "toy_table.md", "toy_table.tex", "toy_figure.png", "toy_figure.pdf"}
    expected_paths = {"manifests/toy.json", "rows/rows.scores.csv", *(f"toy/{name}" for name in file_names)}
    assert set(reference_files) == expected_paths
    for private in ("secret", str(project), sys.prefix, f'"{platform.node()}"'):
        assert private.encode() not in b"".join(reference_files.values())

    expected_files = read_files(out)
    assert main(["run", "toy.yaml", "--set", "action=fail"]) == 2
    output = capsys.readouterr().err
    assert "toy: The column is missing." in output and "Traceback" not in output
    assert read_files(out) == expected_files

    command = [sys.executable, "-m", "steersum", "run", "toy.yaml", "--set", "action=hang"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any("working" in line for line in process.stderr)
        os.kill(process.pid, signal.SIGKILL)
    assert read_files(out) == expected_files


def test_plain_papermill_rejects_unknown_parameter(project):
    with pytest.raises(papermill.PapermillExecutionError, match="Did you mean 'n_sentences'"):
        papermill.execute_notebook(
            "notebooks/toy.ipynb", "x.ipynb", {"n_sentence": 2}, kernel_name="python3", language="python"
        )


def test_dry_run_prints_prompts_and_writes_no_report(project, capsys):
    (project / "dry.yaml").write_text(
        "notebooks:\n- notebook: 00_summarize\n"
        "  parameters: {method: llm, sentences: 4, model: HuggingFaceTB/SmolLM2-135M-Instruct}"
    )
    assert main(["run", "dry.yaml", "--dry-run"]) == 0
    output = capsys.readouterr()
    first, second = (json.loads(line)["prompt"] for line in output.out.splitlines())
    assert "Write a summary of the article above in 4 sentences." in first and "in 2 sentences." in second
    assert "2 by llm" in output.err
    assert not (project / "outputs").exists()


def test_init_copies_everything_and_keeps_edits(project):
    assert main(["init", "mine"]) == 0
    assert {"notebooks/00_summarize.ipynb", "samples/papers.jsonl"} < list_files(project / "mine")
    (project / "mine/params/quick.yaml").write_text("edited")
    assert main(["init", "mine"]) == 0
    assert (project / "mine/params/quick.yaml").read_text() == "edited"
