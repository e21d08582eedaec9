import html
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.metrics import AnnotationTask, masi_distance

from steersum.reports.rating_sheet import write_sheet
from steersum.reports.votes import (
    _estimate_share_interval,
    compute_kappa,
    compute_vote_shares,
    describe_evaluators,
    read_votes,
)

TEXTS = {
    "alpha": "Pumps </script><b>move</b> water.",
    "beta": "Valves\n\nclose.",
    "gamma": "Fans {{ 1 }} turn.",
}
IDS = [f"paper-{i}" for i in range(8)]
ROWS = pd.DataFrame(
    [(name, *entry) for name in IDS for entry in TEXTS.items()], columns=["id", "system", "summary"]
)
ABSTRACTS = {name: f"Abstract {i}." for i, name in enumerate(IDS)}


def test_write_sheet_hides_and_shuffles_systems(tmp_path):
    rows = ROWS.assign(summary=ROWS.summary.mask(ROWS.index == 0))
    path = write_sheet(rows, ABSTRACTS, tmp_path / "sheet.html", tmp_path / "keys")
    key, sheet = json.loads(path.read_text()), (tmp_path / "sheet.html").read_text()
    assert not any(name in sheet for name in TEXTS) and "Valves close." in sheet
    assert [task["id"] for task in key] != sorted(task["id"] for task in key) == IDS[1:]
    assert len({tuple(task["systems"]) for task in key}) > 2
    assert (
        write_sheet(rows, ABSTRACTS, tmp_path / "sheet.html", tmp_path / "keys", seed=1) != path
        and path.exists()
    )
    with pytest.raises(ValueError, match="2 to 26 systems"):
        write_sheet(rows[rows.system == "beta"], ABSTRACTS, tmp_path / "sheet.html", tmp_path / "keys")


def test_read_votes_decodes_browser_downloads(page, tmp_path):
    write_sheet(ROWS[:6], ABSTRACTS, tmp_path / "sheet.html", tmp_path / "keys")
    request_urls, page_errors = [], []
    page.on("request", lambda request: request_urls.append(request.url))
    page.on("pageerror", lambda error: page_errors.append(error))
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto((tmp_path / "sheet.html").as_uri())
    page.get_by_text("of 2 rated").wait_for()

    def select_systems(abstract, question, *systems):
        task = page.locator("section", has_text=abstract)
        answer = task.locator(f"fieldset[name={question}]")
        for system in systems:
            heading = task.locator("article", has_text=TEXTS[system]).locator("h3")
            answer.get_by_label(heading.inner_text()).check()
        return answer

    def save_votes(name):
        with page.expect_download() as download:
            page.click("#save")
        download.value.save_as(tmp_path / "votes" / name)

    page.get_by_label("Your name").fill("tset 1")
    select_systems("Abstract 0.", "worst", "alpha")  # unchecked by the next line
    answer = select_systems("Abstract 0.", "best", "alpha", "gamma")
    answer.get_by_label("fluency").check()
    answer.get_by_label("Your reason").fill("Très clair.")
    save_votes("votes.json")
    page.get_by_label("Your name").fill("test 1")
    page.reload()
    page.get_by_text("of 2 rated").wait_for()
    select_systems("Abstract 0.", "worst", "beta")
    assert "1 of 2 rated" in page.inner_text("#progress")
    save_votes("votes (1).json")
    page.click("#clear")
    page.get_by_label("Your name").fill("test 2")
    select_systems("Abstract 1.", "best", "beta")
    save_votes("other.json")

    assert sorted(read_votes([tmp_path / "votes"], tmp_path / "keys").to_numpy().tolist()) == [
        ["paper-0", "test 1", "best", ("alpha", "gamma"), ("fluency",), "Très clair."],
        ["paper-0", "test 1", "worst", ("beta",), (), ""],
        ["paper-1", "test 2", "best", ("beta",), (), ""],
    ]
    assert not page_errors and all(url.startswith(("file:", "blob:", "data:")) for url in request_urls)
    with pytest.raises(FileNotFoundError, match="key of the sheet"):
        read_votes([tmp_path / "votes"], tmp_path / "elsewhere")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("v.json", "[1]", "not a file of votes"), ("v.csv", "a,b\n1,2\n", "A1_best_system")],
)
def test_read_votes_rejects_other_files(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match=message):
        read_votes([tmp_path / name], tmp_path)


def write_vote_file(directory, name, evaluator, session_id, best, worst):
    key_path = write_sheet(ROWS[:3], ABSTRACTS, directory / "sheet.html", directory / "keys")
    answers = {"best": best, "worst": worst}
    vote = {
        question: {"choices": [index], "criteria": [], "reason": ""} for question, index in answers.items()
    }
    content = {"sheet": key_path.stem, "evaluator": evaluator, "sitting": session_id, "saved": name}
    (directory / f"{name}.json").write_text(json.dumps(content | {"votes": [vote]}))


def test_read_votes_counts_a_renamed_evaluator_once(tmp_path, capsys):
    write_vote_file(tmp_path, "1", "Mria", "s1", best=0, worst=0)
    write_vote_file(tmp_path, "2", "Maria", "s1", best=0, worst=1)
    votes = read_votes([tmp_path], tmp_path / "keys")
    assert votes.evaluator.tolist() == ["Maria", "Maria"] and describe_evaluators(votes) == "1 evaluator"
    assert "1.json" in capsys.readouterr().err
    write_vote_file(tmp_path, "3", "MARIA", "s2", best=0, worst=1)
    with pytest.raises(ValueError, match="in two files"):
        read_votes([tmp_path], tmp_path / "keys")


def test_read_votes_rejects_a_summary_that_is_best_and_worst(tmp_path):
    write_vote_file(tmp_path, "1", "Maria", "s1", best=2, worst=2)
    with pytest.raises(ValueError, match="both best and worst in task 1"):
        read_votes([tmp_path], tmp_path / "keys")


def test_sheet_hides_its_form_where_downloads_are_blocked(page, tmp_path):
    write_sheet(ROWS[:3], ABSTRACTS, tmp_path / "sheet.html", tmp_path / "keys")
    source = html.escape((tmp_path / "sheet.html").read_text())
    for sandbox in ("allow-same-origin", "allow-scripts"):  # JupyterLab's viewer, untrusted and trusted
        page.set_content(f'<iframe sandbox="{sandbox}" srcdoc="{source}"></iframe>')
        frame = page.frame_locator("iframe")
        frame.get_by_text("open it directly in a web browser").wait_for()
        assert frame.locator("#save").is_hidden()


choices = st.sets(st.sampled_from("abc"), min_size=1).map(lambda labels: tuple(sorted(labels)))


@given(st.lists(st.tuples(choices, choices, choices), max_size=8))
def test_kappa_equals_nltk(answers):
    answers = [*answers, (("a",), ("b",), ("a", "c"))]
    data = [
        (evaluator, item, labels)
        for item, row in enumerate(answers)
        for evaluator, labels in zip("xyz", row, strict=True)
    ]
    votes = pd.DataFrame(data, columns=["evaluator", "id", "systems"]).assign(question="best")
    oracle = AnnotationTask(
        [(evaluator, item, frozenset(labels)) for evaluator, item, labels in data], distance=masi_distance
    )
    assert compute_kappa(votes, "systems")["best"] == pytest.approx(oracle.weighted_kappa())
    assert compute_kappa(votes[votes.evaluator == "x"], "systems").isna().all()


def test_vote_shares_count_each_choice():
    votes = pd.DataFrame(
        {"id": [1, 2, 1], "question": ["best", "best", "worst"], "systems": [("a", "b"), ("a",), ("c",)]}
    )
    table = compute_vote_shares(votes, "systems").query("question == 'best'")
    assert table.votes.tolist() == [2, 1, 0] and table.percent.tolist() == pytest.approx(
        [200 / 3, 100 / 3, 0]
    )


@pytest.mark.parametrize("document_count", [3, 5, 10, 30])
def test_share_interval_covers_the_true_share(document_count):
    rng, shares = np.random.default_rng(0), np.array([0.6, 0.3, 0.1])
    is_covered = []
    for _ in range(200):  # Three evaluators, whose votes on one document are correlated.
        counts = rng.multinomial(3, rng.dirichlet(2 * shares, document_count))
        low, high = _estimate_share_interval(counts)
        is_covered.append((low <= 100 * shares) & (100 * shares <= high))
    assert np.mean(is_covered, axis=0).min() >= 0.92


def test_vote_shares_match_published_counts(shared):
    votes = read_votes([shared / "published/mup_votes.csv"], "")
    assert describe_evaluators(votes) == "Fonseca and Cohen's two evaluators"
    counts = compute_vote_shares(votes, "systems").set_index(["question", "systems"]).votes
    order = ["human", "llama-2-7b", "gpt-3.5"]
    assert (counts["best"][order].tolist(), counts["worst"][order].tolist()) == ([11, 27, 28], [23, 17, 22])
    assert compute_vote_shares(votes, "criteria").query("criteria == 'coverage'").percent.round(
        1
    ).tolist() == [64.1, 42.9]
