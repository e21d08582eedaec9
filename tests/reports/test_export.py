import csv
import json
import math
import tempfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import steersum as ss
from steersum.documents.readers.tables import read_table
from steersum.reports import export

FORMULA_TEXTS = ["=1+1", "{=SUM(A1)}", "-Xa9", "+ keywords", "@here", "'=quoted", "#N/A", "<r><t>x</t></r>"]


def test_csv_does_not_round_or_reformat_cells(tmp_path):
    frame = pd.DataFrame({"code": [202310123456.0, None], "version": ["3.10", "007"], "score": [1 / 3, 0.5]})
    frame["serial"] = pd.Series([2**60 + 1, None], dtype=object)
    export.write_rows(tmp_path / "rows.csv", [frame])
    rows = list(csv.reader((tmp_path / "rows.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert rows[1:] == [["202310123456", "3.10", repr(1 / 3), str(2**60 + 1)], ["", "007", "0.5", ""]]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
def test_written_rows_read_back(tmp_path, suffix):
    path = tmp_path / f"rows{suffix}"
    frame = pd.DataFrame({"id": FORMULA_TEXTS, "summary": FORMULA_TEXTS})
    export.write_rows(path, [frame], failures=[("scan.pdf", "no text")])
    assert read_table(path).to_dict("list") == frame.to_dict("list")


def test_json_lines_have_null_for_infinity():
    frame = pd.DataFrame({"score": [math.inf], "parts": [[-math.inf, np.float32("nan"), np.int64(2)]]})
    assert json.loads(export.format_json_lines(frame)) == {"score": None, "parts": [None, None, 2]}


@pytest.mark.parametrize("suffix", export.FORMATS)
def test_lone_surrogates_are_replaced(tmp_path, suffix):
    path = tmp_path / f"rows{suffix}"
    frame = pd.DataFrame({"id": ["a\udcff", "b"], "summary": ["Half \ud83d emoji.", "Whole."]}, dtype=object)
    export.write_rows(path, [frame], failures=[("caf\udce9.pdf", "no text")])
    text = (
        path.read_text(encoding="utf-8") if suffix in (".md", ".html") else " ".join(read_table(path).summary)
    )
    assert "Half \ufffd emoji." in text and "Whole." in text


def test_workbook_has_text_cells_and_failures_without_a_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    failures = []

    def generate_frames():
        yield pd.DataFrame({"id": FORMULA_TEXTS, "score": 0.5, "serial": 2**60 + 1, "text": "x" * 40_000})
        failures.append(("=scan.pdf", "no text"))

    export.write_rows(tmp_path / "rows.xlsx", generate_frames(), failures)
    workbook = openpyxl.load_workbook(tmp_path / "rows.xlsx")
    assert {cell.data_type for sheet in workbook for cell in sheet["A"]} == {"s"}
    _, score, serial, text = (cell.value for cell in workbook.active[2])
    assert (score, serial, len(text)) == (0.5, str(2**60 + 1), 32_767) and text.endswith("cell limit]")
    assert list(workbook["Failures"].values) == [("file", "cause"), ("=scan.pdf", "no text")]


def test_metadata_columns_have_the_abstract_and_dates():
    meta = {"abstract": "A pump.", "filing_date": "2011-02-03", "priority_date": "2010-02-04"}
    assert export.get_metadata_columns(ss.Document("a", "Text.", meta=meta | {"claims": "1."})) == meta
