from itertools import product

import pandas as pd
import pytest

from steersum.cli import main
from steersum.runs.comparison import Comparison
from tests.runs.helpers import write_run_rows


def make_rows(method, gain, **labels):
    """Return 12 documents at 2 lengths under 2 seeds. Document i scores i * `gain` above its base score."""
    return [
        {"id": str(index), "method": method, "sentences": sentences, "seed": seed, **labels}
        | {"summary": f"<b>{method}</b> {index}", "top_p": 0.9, "own_metric": index / 2}
        | {"rouge1": 10.0 * sentences + seed + index * gain}
        for index, sentences, seed in product(range(12), [2, 4], [1, 2])
    ]


def test_runs_are_paired_by_condition():
    rows = pd.DataFrame(make_rows("lead", 0, run="first") + make_rows("lsa", 1, run="second"))
    comparison = Comparison(rows)
    assert comparison.metrics == ["rouge1", "own_metric"]
    table = comparison.compute_differences()
    assert table[["system", "baseline", "n", "rouge1", "own_metric"]].to_numpy().tolist() == [
        [f"second, lsa, sentences={length}", f"first, lead, sentences={length}", 12, 5.5, 0]
        for length in (2, 4)
    ]
    assert table.rouge1_p[0] == pytest.approx(2 / 2**11, abs=0.001)
    assert table.rouge1_p_holm[0] == pytest.approx(4 * table.rouge1_p[0])
    largest = comparison.find_largest_differences(count=2).head(2)
    assert largest[["id", "difference", "baseline_summary", "system_summary"]].to_numpy().tolist() == [
        [str(index), index, f"<b>lead</b> {index}", f"<b>lsa</b> {index}"] for index in (11, 10)
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [5.5, 5.5]),
        ({"baseline": "lsa"}, [-5.5, -5.5]),
        ({"baseline": "sentences=4"}, [-20, -20]),
        ({"baseline": "lead, sentences=2"}, [20, 5.5, 25.5]),
        ({"by": ["method"]}, [5.5]),
    ],
)
def test_baseline_selects_systems_of_one_run(options, expected):
    rows = pd.DataFrame(make_rows("lead", 0) + make_rows("lsa", 1))
    assert Comparison(rows, "rouge1", **options).compute_differences().rouge1.tolist() == expected


def test_splits_are_compared_separately_and_numeric_settings_are_not_metrics():
    rows = pd.DataFrame(make_rows("lead", 0, beams=1.0) + make_rows("lsa", 1, beams=4.0)[:-4])
    rows["split"] = ["validation" if int(doc_id) < 4 else "test" for doc_id in rows.id]
    comparison = Comparison(rows.query("sentences == 2"))
    assert comparison.metrics == ["rouge1", "own_metric"]
    assert comparison.compute_differences()[["n", "rouge1"]].to_numpy().tolist() == [[4, 1.5], [7, 7]]


def test_runs_with_different_table_names_are_compared():
    rows = pd.DataFrame(make_rows("lead", 0, run="a", table="x") + make_rows("lead", 2, run="b", table="y"))
    assert Comparison(rows, "rouge1").compute_differences().rouge1.tolist() == [11, 11]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"baseline": "led"}, "The systems are: sentences=2"), ({"metrics": "rogue1"}, "Did you mean 'rouge1'")],
)
def test_invalid_comparison_is_rejected(options, message):
    with pytest.raises(ValueError, match=message):
        Comparison(pd.DataFrame(make_rows("lead", 0)), **options)


def test_compare_command_writes_report_and_never_replaces_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_run_rows(tmp_path / "first", make_rows("lead", 0))
    write_run_rows(tmp_path / "second", make_rows("lsa", 1))
    assert main(["compare", "first", "second", "--out", "second"]) == 2
    assert main(["compare", "first", "second", "--out", "comparison"]) == 0
    assert "5.50 [" in capsys.readouterr().out
    assert pd.read_csv("comparison/compare/compare_differences.csv").rouge1.tolist() == [5.5, 5.5]
    page = (tmp_path / "comparison/index.html").read_text()
    assert "&lt;b&gt;lead&lt;/b&gt; 11" in page and "&lt;b&gt;lsa&lt;/b&gt; 11" in page
