"""Compact tables and sized figures."""

import re
from types import SimpleNamespace

import pandas as pd
import pypdfium2
import pytest
from IPython.core.events import EventManager, available_events

from steersum.reports import report as report_module
from steersum.reports.compact import append_published_rows, build_compact_table
from steersum.reports.compact_cells import CompactOptions
from steersum.reports.escaping import replace_unsupported_characters
from steersum.reports.figures import create_figure, plot_intervals
from steersum.reports.report import Report
from tests.reports.latex_checks import check_reports
from tests.reports.test_tables import SPECIAL_TEXTS

MEANS = pd.DataFrame(
    {
        "system": ["oracle", "textrank", "llm", "llm + guidance"],
        "n": 20,
        "cut": [0, 0, 3, 0],
        "failed": 0,
        "rouge1": [60.0, 38.46, 41.04, 40.96],
        "rouge1_n": [20, 20, 20, 17],
        "sentence_error": [0.0, 1.7, 0.5, 2.0],
    }
).assign(rouge1_low=30.0, rouge1_high=61.0)
SCRIPT_SIZE_PATTERN = re.compile("[⁰-₉ĸģ]")  # typeset smaller than the surrounding text by design
MODELS = {"llm": "owner/Tiny-1B"}


def format_sections(frame, **options):
    """Return the rows of each section as strings, with best values in angle brackets."""
    table = build_compact_table(frame, CompactOptions(**options), MODELS)
    return [
        [
            " | ".join((f"<{cell.text}>" if cell.is_best else cell.text) + cell.suffix for cell in row)
            for row in rows
        ]
        for _, rows in table.sections
    ]


def test_compact_table_names_ranks_and_marks_systems():
    tests = pd.DataFrame({"system": ["llm", "textrank"], "rouge1_p": 0.001, "rouge1_p_holm": [0.03, 0.2]})
    assert format_sections(MEANS, tests=tests) == [
        [
            "Oracle | 60.0 | 0.0 | 0",
            "TextRank | 38.5 | 1.7 | 0",
            "Tiny-1B | <41.0>* | <0.5> | 3",
            "Tiny-1B + guidance | <41.0> (17) | 2.0 | 0",
        ]
    ]


def test_published_values_become_rows_without_our_model_name():
    published = pd.DataFrame({"system": ["llm", "BigBird"], "rouge1": [99.0, 45.0]})
    joined = MEANS.merge(published.rename(columns={"rouge1": "rouge1_published"}), "outer", "system")
    for frame in (joined, append_published_rows(MEANS, published)):
        own_rows, published_rows = format_sections(frame, columns=["rouge1"], published_label="Llama-2-7B")
        assert len(own_rows) == 4 and "Tiny-1B | <41.0> | 3" in own_rows
        assert sorted(published_rows) == ["BigBird | 45.0 | –", "Llama-2-7B | 99.0 | –"]


def test_best_values_follow_groups_and_directions():
    frame = pd.DataFrame({"split": ["test", "validation"] * 2, "system": "llm"})
    frame = frame.assign(model=["a/best", "a/best", "b/best", "b/best"], loss=[0.25, 0.5, 0.125, 0.75])
    assert format_sections(frame, directions={"loss": "lower"}, decimals=3) == [
        ["test | a/best | 0.250", "test | b/best | <0.125>"],
        ["validation | a/best | <0.500>", "validation | b/best | 0.750"],
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"columns": ["rogue1"]}, "rouge1"), ({"colums": []}, "columns"), ({"width": "wide"}, "width='wide'")],
)
def test_table_rejects_invalid_options(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        Report(tmp_path).table("means", MEANS, "Means", **options)


@pytest.mark.parametrize("font_package", ["times", None])
def test_tables_fit_an_acl_paper(tmp_path, font_package):
    report = Report(tmp_path / "report")
    report.table("means", MEANS, "Means at λ = 0.5 and Ω", names={"textrank": "TNF-γ"})
    wide = MEANS.assign(**{f"long_metric_name_{index}": -12345.678 * index for index in range(16)})
    report.table("wide_column", wide, "W" * 90, width="column")
    report.table("wide_page", wide, "Wide")
    report.table(
        "long", pd.DataFrame({"system": [f"run {index}" for index in range(110)], "bleu": 1}), "Long"
    )
    report.table("text", pd.DataFrame({SPECIAL_TEXTS[1]: [*SPECIAL_TEXTS, "M" * 120]}), SPECIAL_TEXTS[0])
    report.table("empty", MEANS[:0], "Empty")
    with pypdfium2.PdfDocument(check_reports([report.out], tmp_path, font_package)) as document:
        text = document[0].get_textpage().get_text_range()
    assert "λ" in text and "γ" in text and "(U+03" not in text
    source = (report.out / "means.tex").read_text()
    assert r"\label{tab:means}" in source and "61.0" not in source and "steersum" not in source
    assert "rouge1_high" in (report.out / "means.csv").read_text()


def test_every_supported_character_compiles(tmp_path):
    characters = [chr(code) for code in range(33, 0x2300)]
    characters = [character for character in characters if not SCRIPT_SIZE_PATTERN.match(character)]
    supported = [
        character for character in characters if replace_unsupported_characters(character) == character
    ]
    lines = [" ".join(supported[start : start + 40]) for start in range(0, len(supported), 40)]
    report = Report(tmp_path / "report")
    report.table("characters", pd.DataFrame({"text": lines}), " ".join(supported))
    assert check_reports([report.out], tmp_path).is_file()


def test_figures_have_the_requested_width_and_legible_text(tmp_path):
    report = Report(tmp_path / "report")
    long_labels = MEANS.assign(system="length, Tiny-135M-Instruct, plain.jinja, " + MEANS.system)
    fig, ax = create_figure("page")
    ax.loglog([1, 1000], [0.2, 0.9], label="$x_1$")
    ax.legend(fontsize=4, bbox_to_anchor=(1, 1), loc="upper left")
    report.figure("column", fig, "Logarithmic & small", width="column")
    report.figure(
        "page", plot_intervals(long_labels, ["rouge1", "sentence_error", "n", "cut", "failed"]), "Means"
    )
    for name, points in {"column": 219, "page": 455}.items():
        with pypdfium2.PdfDocument(report.out / f"{name}.pdf") as document:
            assert document[0].get_width() * 72.27 / 72 == pytest.approx(points, abs=0.01)
            text_page = document[0].get_textpage()
            boxes = [text_page.get_rect(index) for index in range(text_page.count_rects())]
            assert all(left >= 0 and right <= document[0].get_width() for left, _, right, _ in boxes)
    check_reports([report.out], tmp_path)


def test_run_all_keeps_only_edited_files(tmp_path, monkeypatch):
    shell = SimpleNamespace(events=EventManager(None, available_events))
    monkeypatch.setattr(report_module, "get_ipython", lambda: shell)

    def run_notebook(text):
        report = Report(tmp_path)
        report.table("means", MEANS, text)
        report.file("notes.txt", "Notes").write_text(text)
        shell.events.trigger("post_run_cell", None)

    run_notebook("first")
    run_notebook("second")
    for name in ("means.tex", "notes.txt"):
        (tmp_path / name).write_text("edited")
    run_notebook("third")
    backups = {path.name: path.read_text() for path in tmp_path.glob("*.kept-*")}
    assert backups == {"means.kept-1.tex": "edited", "notes.kept-1.txt": "edited"}
