import csv
import io

import lxml.html
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steersum.reports import escaping, tables
from steersum.reports.report import Report

SPECIAL_TEXTS = [
    r"\input{x} 5% a_b & $c #1 ~ ^",
    "[first] *star*",
    "*κ ≥ 0.5 <b>é</b> | ą 中文 «q» ő\x07",
    "=1+1",
]


def test_format_table_merges_intervals():
    frame = pd.DataFrame(
        {
            "n": [20, 1],
            "rouge1": [50.0, 7.0],
            "rouge1_low": [41.234, None],
            "rouge1_high": [58.0, None],
            "rouge1_published": [44.1, None],
            "rouge1_p": [0.0002, 0.25],
        },
        index=pd.Index(["lead", "llm"], name="system"),
    )
    assert tables.format_table(tables.flatten_columns(frame)).to_dict("list") == {
        "System": ["lead", "llm"],
        "n": ["20", "1"],
        "ROUGE-1": ["50.00 [41.23, 58.00]", "7.00"],
        "ROUGE-1 (published)": ["44.1", "–"],
        "ROUGE-1 (p)": ["<0.001", "0.250"],
    }


def test_signature_lists_settings_and_redacts_paths(tmp_path):
    report, rows = Report(tmp_path), pd.DataFrame({"id": ["a"]})
    for method in ("llm", "steered"):
        rows.attrs["settings"] = {"method": method, "model": str(tmp_path / "mine"), "revision": "ab" * 20}
        report.rows(method, rows)
    assert report.signature.endswith(" | llm, steered: model=mine revision=abababa")


@given(st.text(st.characters(codec="utf-8")))
def test_format_csv_escapes_formulas(text):
    _, [cell, number] = csv.reader(
        io.StringIO(tables.format_csv(pd.DataFrame({"a": [f"={text}A"], "b": [-1.5]})))
    )
    assert cell.startswith("'=") and number == "-1.5"


@pytest.mark.parametrize(
    "text", [*SPECIAL_TEXTS[:2], "# a", "1. b", "- c", "![x](y.png) <i>`d`</i> &amp; a|b"]
)
def test_escape_markdown_renders_literal_text(text):
    html = lxml.html.fromstring(pytest.importorskip("mistune").html(escaping.escape_markdown(text)))
    assert (html.tag, len(html), html.text) == ("p", 0, text)


def test_format_table_shows_each_sample_size_that_differs():
    frame = pd.DataFrame({"n": [3, 3], "cut": [1, 0], "unmet": [0, 2], "rouge1": 50.0, "rouge1_n": [3, 1]})
    frame = frame.assign(rouge1_low=[40.0, None], rouge1_high=[60.0, None], rouge1_p_holm=[0.04, 1.0])
    assert tables.format_table(frame).to_dict("list") == {
        "n": ["3", "3"],
        "Truncated": ["1", "0"],
        "Unmet": ["0", "2"],
        "ROUGE-1": ["50.00 [40.00, 60.00]", "50.00 (n=1)"],
        "ROUGE-1 (Holm p)": ["0.040", "1.000"],
    }


def test_describe_rows_counts_truncated_and_unmet_rows():
    rows = pd.DataFrame({"ended": ["cut", "complete", "cut"], "unmet_constraints": [["words"], None, []]})
    assert tables.describe_rows(rows) == "3 rows, 2 truncated, 1 with unmet constraints"


def test_signature_has_a_hash_for_a_template_source(tmp_path):
    report, rows = Report(tmp_path), pd.DataFrame({"id": ["a"]})
    rows.attrs["settings"] = {"method": "llm", "prompt_template": ["plain.jinja", "Shorten:\n{{ text }}"]}
    report.record(rows)
    assert "['plain.jinja', 'jinja:" in report.signature and "Shorten" not in report.signature
