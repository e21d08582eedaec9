import ast
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steersum.cli import main
from steersum.reports.parameters import Parameters, get_notebook_parameters, parse_scalar, redact_paths
from steersum.runs.plan import read_plan
from steersum.runs.validation import check_inputs


@pytest.mark.parametrize(
    ("override", "value"),
    [
        ("guided=false", False),
        ("name=007", "007"),
        ("name=2301.10", "2301.10"),
        ("name=false", "false"),
        ("name=a=b #c: d", "a=b #c: d"),
        ("name=[draft", "[draft"),
        ("ids=007", ["007"]),
        ("ids=heat, flow", ["heat", "flow"]),
        ("ids=[007, 12, no]", ["007", "12", "no"]),
        ("seed=1,2,3", [1, 2, 3]),
        ("seed=4", [4]),
        ("keywords=1,4-dioxane, heat", ["1,4-dioxane", "heat"]),
        ("prompt_template={{ text }} Be brief, please.", ["{{ text }} Be brief, please."]),
        ("prompt_template=[null, own.jinja]", [None, "own.jinja"]),
        ("prompt_template=null", [None]),
        ("name=runs/task-specific-summaries-of-2024-papers", "runs/task-specific-summaries-of-2024-papers"),
        ("rate=1e-4", 0.0001),
        ("sentences=null", None),
        ("files={other: a b.csv}", {"other": "a b.csv"}),
    ],
)
def test_override_is_converted_to_declared_type(project, override, value):
    [actual] = read_plan("toy.yaml", [override]).steps[0].overrides.values()
    assert actual == value and type(actual) is type(value)


@given(st.text("0123456789.-e_x", min_size=1))
def test_numeric_looking_string_is_unchanged(text):
    assert Parameters("id: str = ''").validate_value("id", parse_scalar(text)) == text


def test_redact_paths_keeps_last_component():
    given = ["/home/a b/c", "../x/c/", "~/c", r"C:\a\c", "owner/model", "No /home/a/c, 1 / 2.", 3]
    assert redact_paths({"x": given}) == {"x": ["c", "c", "c", "c", "owner/model", "No c, 1 / 2.", 3]}


def test_workers_applies_to_notebook_that_does_not_declare_it(project):
    [step] = read_plan("toy.yaml", ["workers=2"]).steps
    assert (step.workers, step.overrides) == ("2", {})


def test_parameter_precedence(project):
    (project / "two.yaml").write_text(
        "parameters: {n_sentences: 1, name: 007, rate: 0.50}\n"
        "notebooks:\n- {notebook: toy}\n- {notebook: toy, name: b, parameters: {n_sentences: 2, rate: 2}}\n"
    )
    a, b = read_plan("two.yaml", ["rate=3", "b.name=x"]).steps
    assert a.overrides == {"n_sentences": 1, "name": "007", "rate": 3}
    assert b.overrides == {"n_sentences": 2, "name": "x", "rate": 3}


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("n_sentence=3", "Did you mean 'n_sentences'?"),
        ("n_sentences=many", "n_sentences='many': Input should be a valid integer"),
        ("n_sentences", "key=value"),
        ("sentences=0", "greater than or equal to 1"),
        ("seed=[1, -1]", "greater than or equal to 0"),
        ("metrics=rogue1", "Did you mean 'rouge1'?"),
        ("metrics=absent:function", "absent"),
        ("toyy.name=x", "Did you mean 'toy'?"),
        ("out=elsewhere", "--out"),
        ("data=missing.jsonl", "missing.jsonl"),
        ("data=odd.csv", "colour"),
        ("model=notebooks", "holds no model"),
    ],
)
def test_invalid_override_is_rejected_before_execution(project, capsys, override, message):
    (project / "odd.csv").write_text("colour,size\nred,1\n")
    assert main(["run", "toy.yaml", "--set", override]) == 2
    assert message in capsys.readouterr().err
    assert not (project / "outputs").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "A params file maps"),
        ("notebooks: [", "line 1"),
        ("notebooks: [{notebook: toi}]", "toi"),
        ("notebooks: [{notebook: toy}]\nparameter: {}", "Did you mean 'parameters'?"),
        ("notebooks: [{notebook: toy}, {notebook: toy}]", "same name"),
        ("notebooks: [{notebook: toy, name: ../up}]", "../up"),
        ("notebooks: [{notebook: toy}]\nparameters: {rate: 1,\n rate: 2}", "line 3: duplicate key 'rate'"),
    ],
)
def test_invalid_params_file_is_rejected(project, capsys, text, message):
    (project / "bad.yaml").write_text(text)
    assert main(["run", "bad.yaml"]) == 2
    assert message in capsys.readouterr().err


def test_notebook_with_missing_split_is_skipped(project):
    (project / "corpus").mkdir()
    (project / "corpus/test.jsonl").write_text('{"text": "Pumps move water."}')
    entry = "- {{notebook: 00_summarize, name: {0}, parameters: {{split: {0}, data: corpus}}}}\n".format
    (project / "two.yaml").write_text("notebooks:\n" + entry("train") + entry("test"))
    check_inputs(plan := read_plan("two.yaml"))
    assert "no 'train'" in plan.steps[0].skipped and plan.steps[1].skipped is None
    for override in ("split=train", "train.split=tran"):
        with pytest.raises(ValueError, match="has the splits test"):
            check_inputs(read_plan("two.yaml", [override]))


@pytest.mark.parametrize(
    ("parameters", "override"),
    [
        ("{files: {api_key: hunter2}}", "name=a"),
        ("{files: [{headers: {Authorization: Bearer hunter2}}]}", "name=a"),
        ("{}", "files={OPENAI_API_KEY: hunter2}"),
        ("{}", "files={api_key: hunter2"),
        ("{}", "api_key=hunter2"),
        ("{}", "name=http://user:hunter2@127.0.0.1/v1"),
        ("{}", "rate=sk-hunter2" + "x" * 30),
        ("{}", "ids=[a, hunter2-from-environment]"),
    ],
)
def test_secret_is_rejected_before_anything_is_written(project, capsys, monkeypatch, parameters, override):
    monkeypatch.setenv("STEERSUM_API_KEY", "hunter2-from-environment")
    (project / "toy.yaml").write_text(f"notebooks:\n- notebook: toy\n  parameters: {parameters}\n")
    assert main(["run", "toy.yaml", "--set", override]) == 2
    message = capsys.readouterr().err
    assert "STEERSUM_API_KEY" in message and "hunter2" not in message
    assert not (project / "outputs").exists()


def test_unreadable_file_stops_run_only_if_no_other_is_readable(project):
    (project / "corpus").mkdir()
    (project / "corpus/a.pdf").write_text("No PDF.")
    with pytest.raises(ValueError, match="a.pdf"):
        check_inputs(read_plan("toy.yaml", ["data=corpus"]))
    (project / "corpus/b.txt").write_text("Pumps move water.")
    check_inputs(plan := read_plan("toy.yaml", ["data=corpus"]))
    assert plan.steps[0].skipped is None


@pytest.mark.parametrize(("injected", "expected"), [("7", None), ("[3.1]", None), ("'007'", ["007"])])
def test_papermill_number_for_text_parameter_is_rejected(monkeypatch, injected, expected):
    cells = ["", "keywords: list[str] = []", f"# Parameters\nkeywords = {injected}"]
    shell = SimpleNamespace(user_ns={"In": cells, "keywords": ast.literal_eval(injected)})
    monkeypatch.setattr("steersum.reports.parameters.get_ipython", lambda: shell)
    if expected:
        assert get_notebook_parameters()["keywords"] == expected
    else:
        with pytest.raises(ValueError, match="-r keywords VALUE"):
            get_notebook_parameters()
