"""Tables as spreadsheets and programs save them."""

import csv
import datetime
import io
import json

import openpyxl
import pandas as pd
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from steersum.documents.loading import load
from steersum.documents.readers.tables import read_table
from steersum.reports import export
from tests.documents.file_factories import PROSE, load_with_errors, make_rows, make_workbook, write_file

ROWS = [
    ["id", "title", "text", "summary"],
    ["007", "NA", 'The café’s pump moves 2,5 litres; it is "quiet".\nValves stop it.', "It pumps."],
    ["12", "Cells, body, text", "Cells guide light.", "Cells act as lenses."],
]


def format_csv(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def load_fields(path, **columns):
    return [[doc.id, doc.title, doc.text, *doc.references] for doc in load(path, **columns)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", format_csv()),
        ("a.csv", format_csv(delimiter=";", quoting=csv.QUOTE_ALL)),
        ("a.csv", "sep=;\r\n" + format_csv(delimiter=";")),
        (
            "a.csv",
            format_csv([["Summary"], ["Exported on 3 May, by us"], [], *ROWS, ["", ""]], delimiter=";"),
        ),
        ("a.csv", format_csv([["", *row, ""] for row in ROWS], lineterminator="\r", quoting=csv.QUOTE_ALL)),
        (
            "a.csv",
            format_csv([[" ID ", "Title", "Full Text", "ABSTRACT", "Notes, old"], *ROWS[1:]], delimiter=";"),
        ),
        ("a.tsv", format_csv(delimiter="\t")),
        ("a.txt", format_csv(delimiter="\t")),
    ],
    ids=range(8),
)
def test_read_csv_accepts_each_dialect(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.replace("\nValves", "\r\nValves").encode(encoding))
    assert load_fields(tmp_path / name) == ROWS[1:]


def test_read_xlsx_skips_title_rows_and_hidden_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["These are our documents."])
    for name, row in zip(("2020", "2021", "hidden"), (*ROWS[1:], ROWS[1]), strict=True):
        sheet = book.create_sheet(name)
        for line in (
            ["Export"],
            [],
            [*ROWS[0], "Publication Date"],
            [int(row[0]), *row[1:], datetime.date(2020, 1, 2)],
        ):
            sheet.append(line)
    book["2020"]["A4"].number_format = "000"
    book["hidden"].sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    assert load_fields(tmp_path / "a.xlsx") == ROWS[1:]
    assert load(tmp_path / "a.xlsx")[0].meta == {"date": "2020-01-02"}


def test_read_parquet_keeps_reference_lists(tmp_path):
    frame = pd.DataFrame({"id": [7.0], "text": ["It pumps."], "references": [["One.", "Two."]]})
    frame.to_parquet(tmp_path / "a.parquet")
    assert load_fields(tmp_path / "a.parquet") == [["7", "", "It pumps.", "One.", "Two."]]


def test_load_uses_named_columns(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(format_csv([["Key", "Name", "Story", "Gist"], *ROWS[1:]]), newline="")
    named = {"id_column": "key", "title_column": "Name", "text_column": "Story", "reference_column": "Gist"}
    assert load_fields(path, **named) == ROWS[1:]
    with pytest.raises(ValueError, match="no text column. Its columns are Key, Name, Story, Gist"):
        load(path)


def test_read_csv_reads_single_column(tmp_path):
    (tmp_path / "a.csv").write_text('text\nIt pumps, twice; then rests.\n\n"It flows, too."\n')
    assert load_fields(tmp_path / "a.csv") == [
        ["a-1", "", "It pumps, twice; then rests."],
        ["a-2", "", "It flows, too."],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,text\n1,It pumps, twice.\n", "row 2 has more cells"),
        ('id,text\n1,"It pumps.\n2,It flows.\n', "quotation mark"),
        ("id,text,Text\n1,It pumps.,It flows.\n", "two columns"),
        ("id,text\n", "empty"),
    ],
)
def test_read_csv_refuses_ambiguous_table(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "a.csv")


def test_read_csv_decodes_late_non_ascii_text(tmp_path):
    (tmp_path / "a.csv").write_bytes(f"text\n{'It pumps. ' * 500_000}\nCafé.\n".encode())
    assert load(tmp_path / "a.csv")[1].text == "Café."


@pytest.mark.parametrize(
    "text",
    [
        "Key;Text\n1;A pump, method, system, and valve are shown.\n",
        'Key,Text\n1,"It pumps.\nA pump, method, system, and valve are shown."\n',
        "Title,Date\nOur export,2020\n\nid,text\n1,Pumps are shown.\n",
    ],
)
def test_read_csv_finds_header_below_notes(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    [doc] = load(tmp_path / "a.csv")
    assert doc.text.endswith("are shown.")


def test_read_json_reads_array_across_chunks(tmp_path):
    rows = [{"id": n, "text": PROSE * 9000} for n in range(9)]
    assert [doc.text for doc in load(write_file(tmp_path / "a.json", json.dumps(rows)))] == [PROSE * 9000] * 9


@pytest.mark.parametrize("delimiter", ["\t", ",", ";"])
def test_read_csv_reports_rows_joined_by_stray_quotes(tmp_path, delimiter):
    table = 'id|text\n1|"It hums they say.\n2|It turns.\n3|The bore is 2"\n4|It stops.\n'.replace(
        "|", delimiter
    )
    ids, [error] = load_with_errors(write_file(tmp_path / "a.csv", table))
    assert ids == ["4"]
    assert "quotation mark at line 2 is closed at line 4" in error


def test_read_csv_keeps_literal_quotes_in_tsv_and_multiline_prose(load_bytes):
    docs = load_bytes("a.tsv", 'id\ttext\n1\t"Dry" pumps hum.\n2\t"It turns.\n3\tIt stops.\n')
    assert [doc.text for doc in docs] == ['"Dry" pumps hum.', '"It turns.', "It stops."]
    for line in ("It pumps, then rests.", "1,3-butadiene leaked.", "The seal is shown in Fig. 2A,B."):
        text = f"Results\n{line}"
        assert load_bytes("a.csv", format_csv([["id", "text"], [1, text]]))[0].text == text


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (812.012, "0000.0000", "0812.0120"),
        (1.2345, "0.00", "1.2345"),
        (42, '"EP"0000', "EP0042"),
        (0.07, "0%", "7%"),
        (0.1 + 0.2, "General", "0.3"),
        (202512345678, "General", "202512345678"),
    ],
)
def test_read_xlsx_pads_numbers_as_displayed(load_bytes, value, number_format, expected):
    workbook = make_workbook({"Sheet": [["id", "text"], [value, PROSE]]}, number_format)
    assert load_bytes("a.xlsx", workbook)[0].id == expected


def test_read_xlsx_keeps_superscript(load_bytes):
    cell = CellRichText("We grew 10", TextBlock(InlineFont(vertAlign="superscript"), "5"), " cells.")
    assert load_bytes("a.xlsx", make_workbook({"Sheet": [["text"], [cell]]}))[0].text == "We grew 10^5 cells."


def test_read_xlsx_warns_of_cell_at_excel_limit(load_bytes):
    rows = [["text"], [(PROSE * 1000)[:32_767]], [(PROSE * 1000)[:32_766]]]
    truncated_doc, whole_doc = load_bytes("a.xlsx", make_workbook({"Sheet": rows}))
    assert "Excel probably truncated 'text'" in truncated_doc.meta["warnings"][0]
    assert "warnings" not in whole_doc.meta


def test_read_xlsx_reads_or_reports_each_sheet(tmp_path, caplog):
    sheets = {
        "Odd": [["id", "Story"], ["x", PROSE]],
        "Main": [["id", "text"], ["a", PROSE]],
        "Notes": [["Exported in May"], ["Ask Tom first"]],
        "Bare": [["text"], [PROSE]],
        "Failures": [["file", "cause"], ["b.pdf", "it is a scan."]],
    }
    (tmp_path / "a.xlsx").write_bytes(make_workbook(sheets))
    ids, [error] = load_with_errors(tmp_path / "a.xlsx")
    assert ids == ["a", "a-3"]
    assert "sheet 'Odd': it has no text column" in error
    assert "'Notes'" in caplog.text


@pytest.mark.parametrize("ending", ["", ",", ', {"text": "It fl'])
def test_read_json_reports_truncated_array(tmp_path, ending):
    ids, [error] = load_with_errors(write_file(tmp_path / "a.json", json.dumps(make_rows(2))[:-1] + ending))
    assert ids == ["0", "1"]
    assert "cut off" in error


def test_read_json_accepts_each_table_layout(load_bytes):
    frame = pd.DataFrame(make_rows(2, "p")).assign(title=float("nan"))
    layouts = [
        frame.to_json(orient=orient, indent=1) for orient in ("records", "columns", "index", "split", "table")
    ]
    layouts += map(
        json.dumps, [frame.to_dict("records"), frame.to_dict("list"), {"results": make_rows(2, "p")}]
    )
    for layout in layouts:
        assert [(doc.id, doc.text) for doc in load_bytes("a.json", layout)] == [("p0", PROSE), ("p1", PROSE)]
    assert len(load_bytes("a.jsonl", layouts[0])) == 2


def test_read_table_passes_cells_through(tmp_path):
    table = "ID;Summary;Sentences;release;serial\n1.10;NA;3;2.50;202512345678\n2;;;1e3;\n"
    frame = read_table(write_file(tmp_path / "a.csv", table))
    assert frame.fillna({"sentences": 0}).to_dict("list") == {
        "id": ["1.10", "2"],
        "summary": ["NA", None],
        "sentences": [3, 0],
        "release": ["2.50", "1e3"],
        "serial": ["202512345678", None],
    }
    rows = [{"id": 7, "summary": ["It ran.", "Bad \ud83d"], "serial": 2**60 + 1}, {"id": 8, "summary": ""}]
    assert read_table(write_file(tmp_path / "a.jsonl", rows)).to_dict("list") == {
        "id": ["7", "8"],
        "summary": [["It ran.", "Bad \ufffd"], ""],
        "serial": [2**60 + 1, None],
    }
    with pytest.raises(ValueError, match="b.csv: no such file"):
        read_table(tmp_path / "b.csv")


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
def test_read_table_reads_own_output(tmp_path, suffix):
    columns = {"id": ["-Qz", "'=x", "'tis", "-5"], "summary": ["=1+1", "- It ran.", "@home", "+ more"]}
    export.write_rows(tmp_path / f"a{suffix}", [pd.DataFrame(columns)], [("b.pdf", "it is a scan.")])
    assert read_table(tmp_path / f"a{suffix}").to_dict("list") == columns
