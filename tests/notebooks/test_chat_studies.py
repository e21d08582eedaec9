"""The notebooks that run a chat model, on a tiny random one."""

import shutil

import pandas as pd
import pytest

import steersum as ss
from tests.reports.latex_checks import check_reports

COMMAS = "user_code:count_commas"


@pytest.fixture
def chat(tiny_chat):
    return {"model": tiny_chat, "max_input_tokens": 200, "max_new_tokens": 4}


def test_intention_prompts_table_has_each_prompt_and_the_published_rows(run_notebook, chat, tmp_path):
    result = run_notebook("01_intention_prompts", name="fc_table4", **chat)
    table = result.read_table("fc_table4").set_index(["prompt", "system"])
    assert list(table.index) == [
        *[("none", system) for system in ("reference", "lead", "TextRank")],
        ("direct", "llm"),
        ("plain", "llm"),
        *[
            (prompt, system)
            for prompt in ("length", "+ first person", "+ keywords")
            for system in ("llm", "llm + guidance")
        ],
    ]
    assert (table.n == 2).all()
    assert table.loc[("none", "lead"), "sentence_error"] == 0
    assert table.loc[("none", "TextRank"), "keyword_recall"] == 100
    assert pd.isna(table.loc[("none", "reference"), "rouge1"])
    assert table.loc[("length", "llm"), ["cut", "unmet"]].tolist() == [2, 2]

    rows = result.read_rows("fc_table4_rows").query("method == 'llm'")
    assert rows.keywords.map(bool).equals(rows.prompt == "+ keywords")
    assert (rows.guidance == 1.5).equals(rows.system == "llm + guidance")
    published = result.read_table("fc_table4", "published").set_index(["prompt", "system"])
    assert published.loc[("+ keywords", "api"), "rouge1"] == 47.0
    assert (result.read_table("fc_table4_tests").cut <= 2).all()
    check_reports([result.directory], tmp_path)


def test_intention_prompts_sweep_has_one_row_for_each_combination(run_notebook, chat, tmp_path):
    models = [chat["model"], str(shutil.copytree(chat["model"], tmp_path / "second"))]
    templates = [None, "Article: {{ text }}\nShorten it, now."]
    sweep = {"model": models, "prompt_template": templates, "seed": [1, 2], "guidance": [2, 3]}
    options = {"prompts": ["length"], "methods": ["user_code:repeat_title"], "metrics": ["n_words", COMMAS]}
    result = run_notebook("01_intention_prompts", **chat | sweep | options)

    table = result.read_table("intention_prompts")
    llm_rows = table[table.system.str.startswith("llm")]
    assert len(llm_rows.drop_duplicates(["model", "prompt_template", "guidance"])) == len(llm_rows) == 12
    assert (table.n == 2).all() and "rouge1" not in table
    assert table.set_index("system").loc["user_code:repeat_title", "count_commas"] == 4
    assert len(result.read_table("intention_prompts_tests")) == len(table) - 2


def test_intention_prompts_scores_only_predictions_without_a_model(run_notebook, tmp_path):
    docs = ss.load("sample:papers")
    predictions = [(doc.id, doc.references[0]) for doc in [docs[0], docs[3]]]
    pd.DataFrame(predictions, columns=["id", "summary"]).to_csv("theirs.csv", index=False)
    options = {"prompts": [], "baselines": {}, "predictions": {"Theirs": "theirs.csv"}, "model": "./absent"}
    table = run_notebook("01_intention_prompts", **options).read_table("intention_prompts")
    assert list(table.system) == ["reference", "Theirs"]
    assert table.iloc[1][["n", "failed", "rouge1", "rouge1_n"]].tolist() == [2, 1, 100, 1]


def test_conciseness_curve_counts_truncated_summaries(run_notebook, chat, tmp_path):
    options = {"limit": 1, "targets": [1, 2], "steered": True}
    result = run_notebook("02_conciseness_curve", **chat | options)
    table = result.read_table("conciseness_curve").set_index("system")
    assert table.loc["steered", "n_sentences"].tolist() == [1, 2]
    assert table.loc["steered", "exact"].tolist() == [100, 100]
    assert table.loc[["llm", "llm + guidance"], "cut"].tolist() == [1] * 4
    assert result.namespace["curve"].groupby("system").truncated.mean().tolist() == [100, 100, 0]
    check_reports([result.directory], tmp_path)


def test_guidance_sweep_tests_each_strength_against_no_guidance(run_notebook, chat, tmp_path):
    result = run_notebook("12_guidance_sweep", guidance=[2, 4], metrics=["n_words"], **chat)
    table, tests = result.read_table("guidance"), result.read_table("guidance_tests")
    assert table.guidance.tolist() == [1, 2, 4] and tests.guidance.tolist() == [2, 4]
    assert tests.n_words.tolist() == pytest.approx((table.n_words[1:] - table.n_words[0]).tolist())
    assert result.read_rows("guidance_rows").groupby("id").summary.nunique().min() > 1
    check_reports([result.directory], tmp_path)


def test_steering_tables_show_met_targets(run_notebook, chat, tmp_path):
    options = {
        "limit": 1,
        "sentences": 2,
        "judge": False,
        "grades": [8],
        "lengths": [1],
        "word_targets": [20],
    }
    options |= {"abstracts": {"sample:papers": 1}, "steering": {"candidates": 1, "max_new_tokens": 4}}
    result = run_notebook("10_steering", perplexity_model=chat["model"], **chat | options)
    table = result.read_table("steering").set_index("system")
    assert table.exact_length.to_dict() == {"llm": 0, "llm + guidance": 0, "steered": 100}
    assert "no checker" in result.read_table("steering_parts").system.tolist()
    assert result.read_table("steering_grades").grade.tolist() == [8, 10]
    assert result.read_table("steering_sentences").largest_error.tolist() == [0]
    # Random weights predict a nearly uniform distribution over the 49,152 tokens.
    assert result.read_table("steering_keywords").perplexity.tolist() == pytest.approx([49_152] * 3, rel=0.1)
    check_reports([result.directory], tmp_path)


def test_reviewers_pairs_reviews_and_feeds_the_rating_sheet(run_notebook, chat, tmp_path):
    reviews = [
        (f"p{index}", f"Paper {index} is on pumps.", f"Review {index} {verb}.")
        for index in range(6)
        for verb in ("praises", "doubts")
    ]
    reviews.append(("alone", "It is on fans.", "One review."))
    pd.DataFrame(reviews, columns=["paper_id", "text", "summary"]).to_csv("reviews.csv", index=False)
    result = run_notebook("03_reviewers_and_models", data="reviews.csv", model_limit=None, **chat)
    texts = result.read_rows("fc_table1_rows").pivot(index="id", columns="system", values="summary")
    assert len(texts) == 6 and (texts.human != texts.reference).all()
    assert 0 < texts.reference.str.contains("praises").sum() < 6
    assert result.read_table("fc_table1").set_index("system").loc["human", ["n", "rouge2"]].tolist() == [
        6,
        50,
    ]
    assert result.read_table("fc_table1", "published").set_index("system").rouge2["human"] == 8.12

    summaries = str(result.directory / "fc_table1_rows.jsonl")
    rating = run_notebook("04_human_preferences", data="reviews.csv", summaries=summaries)
    sheet = (rating.directory / "rating_sheet.html").read_text()
    assert all(sheet.count(text) == 1 for text in [*texts.human, *texts.reference])
    check_reports([result.directory], tmp_path)


def test_reviewers_target_length_is_independent_of_the_reference(run_notebook, chat):
    rows = [("short", "A pump moves water.", "Pumps."), ("long", "A fan moves air.", "Fans are good. " * 90)]
    pd.DataFrame(rows, columns=["id", "text", "summary"]).to_csv("reviews.csv", index=False)
    result = run_notebook("03_reviewers_and_models", data="reviews.csv", **chat)
    assert result.read_rows("fc_table1_rows").sentences.dropna().tolist() == [4, 4]


def test_summarize_notebook_exports_each_draft(run_notebook):
    result = run_notebook("00_summarize", method="lead", sentences=3, judge=False)
    rows = result.read_rows("summaries")
    assert [len(ss.split_sentences(summary)) for summary in rows.summary] == [3, 2]


def test_compare_notebook_reads_the_rows_of_a_study(run_notebook):
    study = run_notebook("01_intention_prompts", prompts=[], limit=4)
    options = {"runs": [str(study.directory)], "metrics": ["rouge1"], "baseline": "lead", "by": ["system"]}
    result = run_notebook("13_compare_runs", **options)
    table_name = next(item["name"] for item in result.read_index()["items"] if item["kind"] == "table")
    expected = study.read_table("intention_prompts_tests").rouge1.tolist()
    assert result.read_table(table_name).rouge1.dropna().tolist() == pytest.approx(expected)
