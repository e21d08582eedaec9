"""The params files and the notebooks' parameter cells."""

import json

import papermill
import pytest

from steersum.reports.parameters import Parameters
from steersum.runs.plan import read_plan
from steersum.runs.validation import check_inputs
from tests.notebooks.conftest import ROOT

NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
PARAMS = sorted(path.relative_to(ROOT / "params").as_posix() for path in ROOT.glob("params/**/*.yaml"))


@pytest.mark.parametrize("name", PARAMS)
def test_params_file_matches_its_notebooks(name):
    assert read_plan(name).steps


@pytest.mark.parametrize("name", [name for name in PARAMS if name.startswith("paper/")])
def test_paper_params_fix_dtype_and_call_no_api(name):
    for step in read_plan(name).steps:
        is_chat_model = "quantization" in step.parameters or "shape" in step.parameters
        if "dtype" in step.parameters:
            assert step.parameters["dtype"] == ("float16" if is_chat_model else "float32")
        assert not step.parameters.get("api") and not step.parameters.get("api_model")


@pytest.mark.parametrize(("name", "limit"), [("arxiv", 1000), ("pubmed", 1000), ("curve", 100)])
def test_paper_params_use_the_authors_sample(name, limit):
    parameters = read_plan(f"paper/{name}").steps[0].parameters
    assert (parameters["sample_seed"], parameters["limit"]) == (17, limit)


def test_paper_params_use_only_checkpoints_that_paper_train_writes():
    trained = {step.parameters["checkpoint"] for step in read_plan("paper/train").steps}
    words = " ".join(path.read_text() for path in ROOT.glob("params/paper/*.yaml")).split()
    assert {word.rstrip(",}") for word in words if word.startswith("checkpoints/")} == trained


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_starts_with_parameters_and_has_no_outputs(path):
    cells = [cell for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == "code"]
    assert cells[0]["metadata"]["tags"] == ["parameters"]
    assert not any(cell["outputs"] for cell in cells)
    assert Parameters("".join(cells[0]["source"])).types.keys() <= papermill.inspect_notebook(path).keys()


def test_notebook_without_split_parameter_accepts_directory_of_splits(tmp_path):
    for split in ("train", "validation", "test"):
        (tmp_path / f"{split}.csv").write_text("text,abstract\nA pump moves water.,A pump.\n")
    plan = read_plan("laptop/hybrid", [f"data={tmp_path}"])
    check_inputs(plan)
    assert not plan.steps[0].skipped
