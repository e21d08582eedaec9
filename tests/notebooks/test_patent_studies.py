"""The notebooks on patents: corpus statistics, extracts, and trained systems on a tiny random BART."""

import json
from pathlib import Path

import pytest
import torch
import transformers

import steersum as ss
from tests.reports.latex_checks import check_reports

COMMAS = "user_code:count_commas"
COMMON_WORDS = " a the of and in to is with that from each which when by on an"
SHORT_SWEEP = {"word_targets": [20, 60], "sentence_targets": [1, 2]}
PATENT = """FIELD
This relates to pumps for wells.
SUMMARY
A ring seals the shaft of the pump.
DETAILED DESCRIPTION
A rubber ring seals the long shaft. The shaft turns {} times a second.
"""


@pytest.fixture(scope="module")
def tiny_bart(tmp_path_factory):
    directory = tmp_path_factory.mktemp("tiny_bart")
    tokenizer = transformers.AutoTokenizer.from_pretrained("facebook/bart-base")
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 8}
    sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    torch.manual_seed(0)
    config = transformers.BartConfig(d_model=8, init_std=0.5, **sizes)
    model = transformers.BartForConditionalGeneration(config)
    # Restricted to common words, its summaries have a ROUGE above 0 that depends on the input.
    model.final_logits_bias[0, tokenizer.encode(COMMON_WORDS, add_special_tokens=False)] = 100
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return str(directory)


def write_patents(path, numbers):
    headings = ["FIELD", "SUMMARY", "DETAILED DESCRIPTION", "Not found"]
    records = [
        {"id": f"p{n}", "text": PATENT.format(n), "references": ["A ring seals it."], "headings": headings}
        for n in numbers
    ]
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("\n".join(map(json.dumps, records)))


def test_patent_corpus_tables_match_hand_counts(run_notebook):
    write_patents("patents.jsonl", range(3))
    result = run_notebook("05_patent_corpus", data="patents.jsonl", metrics=[COMMAS])
    lengths = result.read_table("cl_table1").set_index(["part", "measure"])["mean"]
    assert (lengths["abstract", "words"], lengths["abstract", "sentences"]) == (4, 1)
    frequencies = result.read_table("cl_table8").set_index("kind").percent_of_patents
    assert set(frequencies[frequencies == 100].index) == {"field", "summary", "description"}
    headings = result.read_table("patent_headings").set_index("headings")
    assert headings[["precision", "recall"]].to_numpy().tolist() == [[100, 100], [100, 75]]
    aligned = result.read_table("cl_figure1")
    assert aligned[["split", "kind", "aligned"]].values.tolist() == [
        ["all", "description", 100],
        ["all", "field", 0],
    ]
    assert result.read_table("cl_figure3").share.tolist() == [100, 0, 0, 0, 0, 0, 0]
    assert result.read_table("patent_abstracts").count_commas.tolist() == [0]
    assert "split" not in result.get_caption("cl_table1")


def test_extractive_tunes_on_documents_disjoint_from_the_test(run_notebook, tmp_path):
    result = run_notebook("06_extractive", limit=2, timed=1, papers=["sample:papers"], **SHORT_SWEEP)
    rows = result.read_rows("extractive_rows")
    ids = [doc.id for doc in ss.load("sample:patents")]
    assert rows.groupby("split").id.unique().map(list).to_dict() == {"test": ids[:2], "validation": ids[2:4]}
    sweep = rows.query("split == 'validation'").groupby(["system", "length"]).rouge1.mean()
    table = result.read_table("extractive_test").set_index("system")
    assert dict(sweep.groupby("system").idxmax().tolist()).items() <= table.length.to_dict().items()
    assert table.rouge1["oracle"] > table.rouge1["lead"]
    assert "2 separate validation documents" in result.get_caption("extractive_test")

    peers = result.read_table("extractive_peers").set_index("system")
    assert peers.rouge1["textrank"] == pytest.approx(table.rouge1["textrank"] - table.rouge1["summa"])
    assert result.read_table("cl_table2", "published").rouge1.iloc[-1] == 38.59
    check_reports([result.directory], tmp_path)


@pytest.mark.parametrize("data", ["splits/test.jsonl", "splits"])
def test_extractive_does_not_tune_when_validation_repeats_the_test(run_notebook, data):
    write_patents("splits/test.jsonl", range(2))
    write_patents("splits/validation.jsonl", range(2))
    result = run_notebook("06_extractive", data=data, peers=False, metrics=[COMMAS], **SHORT_SWEEP)
    table = result.read_table("extractive_test").set_index("system")
    assert table.length[["textrank", "lexrank", "lsa"]].tolist() == [150, 4, 5]
    assert (table.count_commas == 0).all()
    assert "no validation documents" in result.get_caption("extractive_test")


def test_extractive_refuses_to_train_on_evaluated_documents(run_notebook):
    with pytest.raises(ValueError, match="not also evaluated"):
        run_notebook("06_extractive", train_data=["sample:patents"])


def test_extractive_names_an_unreadable_file_and_uses_retrained_weights(run_notebook):
    write_patents("data/patents.jsonl", range(2))
    Path("data/broken.docx").write_text("This is no Word file.")
    options = {"data": "data", "peers": False, "train_data": ["sample:patents"]}
    result = run_notebook("06_extractive", **options | SHORT_SWEEP)
    assert [Path(name).name for name, _ in result.read_index()["failures"]] == ["broken.docx"]
    assert (result.read_table("extractive_test").n == 2).all()
    assert (result.directory / "ranker.npz").is_file()


def test_train_compares_the_checkpoint_with_its_baselines(run_notebook, tiny_bart, tmp_path):
    options = {"steps": 2, "max_input_tokens": 32, "max_target_tokens": 8, "max_new_tokens": 4}
    result = run_notebook("07_train", model=tiny_bart, processes=1, metrics=["n_words"], **options)
    table = result.read_table("trained_sample").set_index("system")
    assert list(table.index) == ["TextRank", "Untrained", "sample"]
    assert table.pairs_seen.dropna().to_dict() == {"sample": 2}
    assert table.n_words["TextRank"] > 100 > table.n_words["sample"]
    check_reports([result.directory], tmp_path)


def test_hybrid_runs_only_the_best_validation_length_on_the_test(run_notebook, tiny_bart, tmp_path):
    options = {"rephrasers": {20: tiny_bart, 60: tiny_bart}, "ranker_rephrasers": {20: tiny_bart}}
    result = run_notebook("08_abstractive_and_hybrid", bart=tiny_bart, max_new_tokens=4, **options)
    table = (
        result.read_table("cl_table7").query("selector == 'textrank'").set_index(["split", "select_words"])
    )
    best_words = table.loc["validation", ["rouge1", "rouge2", "rougeL"]].mean(axis=1).idxmax()
    assert list(table.index) == [("validation", 60), ("validation", 20), ("test", best_words)]
    assert (table.rouge1 > 0).all()
    assert (result.read_rows("cl_table7_rows").groupby("id").split.nunique() == 1).all()
    coverage = result.read_table("cl_table6").set_index("system").coverage
    assert list(coverage.index) == ["BART", "textrank, rephrased", "ranker, rephrased", "Abstract"]
    assert coverage.between(50, 100).all()
    check_reports([result.directory], tmp_path)


def test_dancer_summaries_grow_with_the_section_count(run_notebook, tiny_bart, tmp_path):
    checkpoints = dict.fromkeys(["dancer", "dancer_types", "rewriter"], tiny_bart)
    result = run_notebook("09_dancer", max_section_tokens=4, max_new_tokens=4, **checkpoints)
    table = result.read_table("cl_table10").set_index("system")
    assert table.n_words["All sections"] > table.n_words["Best aligned, M = 1"]
    assert list(table.index) == list(result.read_table("cl_table10", "published").system)
    curve = result.read_table("cl_figure2_values").set_index("M").rouge1
    assert table.rouge1[["Best aligned, M = 1", "All sections"]].tolist() == [curve[1], curve.iloc[-1]]
    assert curve[1] != curve.iloc[-1]
    check_reports([result.directory], tmp_path)
