"""The evidence page and the notebook's widgets, in a real Chromium."""

import json
import os
import secrets
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import steersum as ss
from steersum.reports import evidence
from steersum.reports.pages import render_template
from steersum.reports.report import Report

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

TEXT = (
    "The pumps moved 40 litres of water in a minute. A valve stops the flow <img src=x onerror=alert(1)> when"
    " the tank is full. The heat of the motor leaves through fins on the housing."
)


def test_evidence_page_filters_and_escapes_documents(page, tmp_path):
    docs = [ss.Document(f"d{n}", TEXT, f"<script>alert({n})</script> Title n{n}x") for n in range(500)]
    rows = ss.summarize(docs, "lead", ss.Intent(sentences=3, keywords=["pump"]), store=None)
    rows.loc[7, ["summary", "spans"]] = pd.Series(
        {"summary": "The pumps moved 400 litres. Owls hunt.", "spans": None}
    )
    (tmp_path / "page.html").write_text(
        evidence.render_evidence_page(evidence.build_drafts(rows, docs, judge=False)), encoding="utf-8"
    )
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "page.html").as_uri())
    assert len(requests) == 1 and page.locator("img").count() == 0 and page.locator("script").count() == 1

    page.get_by_label("Search").fill("N499X valve")
    expect(page.locator("#count")).to_have_text("1 of 500 documents")
    article = page.locator("article:visible")
    expect(article.locator("mark.keyword")).to_have_text("pumps")
    expect(article.locator("tr", has_text="Sentences").locator("td")).to_have_text(["3", "3"])
    sentence = article.locator(".sentence").nth(1)
    expect(sentence.locator("blockquote")).to_be_hidden()
    sentence.locator("summary").click()
    expect(sentence.locator("blockquote mark")).to_be_visible()
    expect(sentence.locator("blockquote mark")).to_contain_text("A valve stops the flow <img src=x")

    page.get_by_label("Search").fill("")
    page.get_by_label("Only with unsupported").check()
    expect(article.locator("h2")).to_contain_text("n7x")
    expect(article.locator("mark.number")).to_have_text("400")
    expect(article.locator(".flag")).to_have_text(["Not in the document: 400", "Unsupported"])


def test_evidence_page_finds_patent_numbers_in_any_notation(page):
    queries_by_id = {
        "US7412345B1": [
            "7,412,345",
            "US 7,412,345 B1",
            "US07412345",
            "U.S. Pat. No. 7,412,345",
            "7412345 valve",
        ],
        "US06100200-20000808": ["6,100,200", "us6100200a"],
        "US20190011223A1": ["US 2019/0011223 A1", "2019/0011223"],
        "EP2345678B1": ["EP 2 345 678", "EP2345678A1"],
        "USD0700100S": ["D700,100", "US D700,100 S"],
        "US2345678": ["US 2,345,678"],
    }
    docs = [ss.Document(doc_id, TEXT, "Pump") for doc_id in queries_by_id]
    rows = ss.summarize(docs, "lead", ss.Intent(sentences=2), store=None)
    page.set_content(evidence.render_evidence_page(evidence.build_drafts(rows, docs, judge=False)))
    matches = page.locator("article:visible .facts")
    for doc_id, queries in queries_by_id.items():
        for query in queries:
            page.get_by_label("Search").fill(query)
            expect(matches, query).to_have_text([doc_id])
    page.get_by_label("Search").fill("7,412,346")
    expect(matches).to_have_count(0)


def test_evidence_page_shows_briefs_and_warnings(page):
    meta = {"abstract": "A quiet impeller.", "filing_date": "2011-02-03"}
    docs = [ss.Document(doc_id, TEXT, "Pump", meta=meta) for doc_id in ("a", "b")]
    rows = ss.summarize(docs, "lead", ss.Intent(sentences=2), store=None)
    first, second = ss.split_sentences(rows.summary[0])
    rows = rows.assign(field=first, problem="", solution=second, benefit="", ended=["cut", "complete"])
    rows = rows.assign(unmet_constraints=[["keywords: C#"], []], warnings=[["Page 2 has no text."], []])
    drafts = evidence.build_drafts(rows.assign(model="/home/me/tiny", seed=3.0), docs, judge=False)
    page.set_content(evidence.render_evidence_page(drafts, [("scan.pdf", "no text")]))
    expect(page.locator("#row-counts")).to_have_text("2 rows, 1 truncated, 1 with unmet constraints.")
    expect(page.locator("li")).to_have_text("scan.pdf: no text")
    page.get_by_label("Search").fill("impeller")
    page.get_by_label("Only with warnings").check()
    article = page.locator("article:visible")
    expect(article.locator("h3")).to_have_text("lead, model tiny, seed 3")
    expect(article.locator("h4 + *")).to_contain_text([first, "Not stated", second, "Not stated"])
    expect(article.locator(".warning")).to_contain_text(["truncated", "Page 2", "keywords: C#"])
    expect(article.locator(".facts")).to_contain_text("filed 2011-02-03")


def test_index_shows_every_column_and_links_its_files(page, tmp_path):
    frame = pd.DataFrame({"system": ["llm + guidance"], "n": 20})
    for index in range(25):
        frame[[f"metric{index}", f"metric{index}_low", f"metric{index}_high"]] = [50.0, 40.25, 100.0]
    report = Report(tmp_path)
    report.table("wide", frame, "Wide")
    report.record_error("scan.pdf", ValueError("no text"))
    notebook = json.loads((tmp_path / "report.json").read_text())
    notebook |= {"name": "study", "html": "study.html", "parameters": {}, "seconds": 1}
    manifest = {"title": "Run", "run": "run", "started": "", "hardware": {}, "versions": {}}
    page.set_viewport_size({"width": 1100, "height": 800})
    page.set_content(render_template("index.html", notebooks=[notebook], **manifest))
    expect(page.locator("th", has_text="Metric")).to_have_count(25)
    assert page.evaluate("document.documentElement.scrollWidth") <= 1100
    expect(page.locator("a[href='tables.tex'], a[href='study.html']")).to_have_count(2)
    expect(page.locator(".skipped")).to_have_text("Left out scan.pdf: no text")


@pytest.fixture
def notebook_url(tmp_path):
    """The address of 00_summarize, set to a method with no model, in a JupyterLab on loopback."""
    pytest.importorskip("jupyterlab")
    source = (Path(__file__).parents[2] / "notebooks/00_summarize.ipynb").read_text(encoding="utf-8")
    (tmp_path / "00.ipynb").write_text(source.replace(r"\"steered\"", r"\"lead\""), encoding="utf-8")
    token, jupyter_directory = secrets.token_hex(), tmp_path / ".jupyter"
    directory_variables = ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
    ]
    command += ["--expose-app-in-browser", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    env = os.environ | dict.fromkeys(directory_variables, str(jupyter_directory)) | {"JUPYTER_TOKEN": token}
    with subprocess.Popen(command, cwd=tmp_path, env=env) as server:
        try:
            while not list(jupyter_directory.glob("jpserver-*-open.html")):
                assert server.poll() is None
                time.sleep(0.2)
            url = json.loads(next(jupyter_directory.glob("jpserver-*.json")).read_text())["url"]
            yield f"{url}lab/tree/00.ipynb?token={token}"
        finally:
            server.terminate()


def test_form_generates_and_exports_drafts(page, notebook_url, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/pump.txt").write_text(TEXT)
    (tmp_path / "mine/broken.docx").write_text("not a zip file")
    (tmp_path / "drafts.md").write_text("My notes")
    page.set_default_timeout(120_000)
    expect.set_options(timeout=120_000)
    page.goto(notebook_url)
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
    )
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    form = page.locator(".jp-OutputArea .widget-vbox")

    def click_button(label):
        form.get_by_role("button", name=label).click()

    form.get_by_label("Path").fill("missing.pdf")
    click_button("Open")
    expect(form).to_contain_text("missing.pdf: no such file")
    form.get_by_label("Path").fill("mine")
    click_button("Open")
    expect(form).to_contain_text("Left out broken.docx")
    form.get_by_text("Extracted text").click()
    expect(form).to_contain_text(TEXT)
    form.get_by_label("Method").select_option("ranker")
    expect(form.get_by_label("Kind").locator("option")).to_have_text(["brief", "summary"])
    form.get_by_label("Method").select_option("lead")
    expect(form.get_by_label("Kind")).to_be_disabled()
    expect(form.get_by_label("Grade")).to_be_disabled()
    for draft_count, length in enumerate("12", 1):
        form.get_by_label("Length").fill(length)
        click_button("Write a draft")
        expect(form.locator("section")).to_have_count(draft_count)
    expect(form.locator(".sentence")).to_have_count(3)
    form.get_by_label("File").fill("drafts.md")
    click_button("Export")
    expect(form).to_contain_text("Wrote drafts.md")
    expect(form).to_contain_text("drafts.kept-1.md")
    assert (tmp_path / "drafts.kept-1.md").read_text() == "My notes"
    assert (tmp_path / "drafts.md").read_text().count("The pumps moved 40 litres") == 2
