"""The speed notebook and benchmarks/. No test here asserts a duration."""

import pytest

from tests.reports.latex_checks import check_reports

NO_INTERFACES = {"summaries": [], "documents": []}


@pytest.fixture
def decoding(tiny_chat):
    cases = {"articles": {"grid": 1, "guided": 1}, "new_tokens": {"grid": 2, "guided": 2}}
    return {"model": tiny_chat, "article_tokens": 40, **cases}


def test_decoding_table_has_each_tool_and_reuses_peer_times(run_notebook, decoding, tmp_path):
    first = run_notebook("11_speed", **decoding | NO_INTERFACES)
    times = first.read_table("speed_decoding").set_index(["case", "tool"])
    assert list(times.loc["grid"].index) == ["steersum", "generate", "generate, copied cache", "floor"]
    assert times.rows.groupby("case").first().to_dict() == {"grid": 11, "guided": 2}
    ratio = times.seconds["grid", "generate"] / times.seconds["grid", "steersum"]
    assert times.times_ours["grid", "generate"] == pytest.approx(ratio)
    check_reports([first.directory], tmp_path)

    peer_times = str(first.directory / "speed_decoding.csv")
    second = run_notebook("11_speed", out="second", peer_times=peer_times, **decoding | NO_INTERFACES)
    reused = second.read_table("speed_decoding").set_index(["case", "tool"]).seconds
    assert reused["grid", "generate"] == times.seconds["grid", "generate"]
    assert "earlier run" in second.get_caption("speed_decoding")


def test_interfaces_table_has_each_job(run_notebook, tiny_chat):
    options = {
        "summaries": [4],
        "documents": [2],
        "interfaces": ["function"],
        "long_sentences": 20,
        "paired": 1,
    }
    result = run_notebook("11_speed", model=tiny_chat, articles={}, **options)
    assert result.read_table("speed_interfaces")[["job", "size", "tool"]].values.tolist() == [
        ["score", 4, "steersum"],
        ["score", 4, "rouge-score and textstat"],
        ["read", 2, "steersum"],
        ["read", 2, "pandas"],
        ["summarise", 2, "function"],
        ["sentences of one document", 20, "command"],
        ["training pairs", 1, "dancer"],
        ["training pairs", 1, "factorsum"],
    ]
