import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from steersum.metrics.inference import adjust_p_values, estimate_mean_ci, estimate_proportion_ci
from steersum.metrics.intervals import means, paired_tests


def make_paired_scores(size=40):
    rng = np.random.default_rng(0)
    baseline, gains = rng.normal(40, 10, size), rng.normal(0.3, 1, size)
    columns = {"id": [*range(size)] * 2, "system": ["a"] * size + ["b"] * size}
    return pd.DataFrame(columns | {"m": [*baseline, *baseline + gains]}), gains


def test_each_mean_is_exact_and_has_its_own_count():
    scores = pd.DataFrame(
        {
            "system": ["b"] * 4 + [None],
            "m": [100, 50, 0, None, 7],
            "other": [1, None, None, None, None],
            "ended": ["cut", "complete", "cut", "failed", "complete"],
            "unmet_constraints": [["words"], [], "sentences", None, "[]"],
        }
    )
    table = means(scores, "system", ["m", "other"])
    columns = ["n", "cut", "failed", "unmet", "m", "m_n", "other_n"]
    assert table[columns].to_numpy().tolist() == [[4, 2, 1, 2, 50, 3, 1], [1, 0, 0, 0, 7, 1, 0]]
    assert table.m_low[0] < 50 < table.m_high[0] and math.isnan(table.m_low[1])


def test_document_is_the_unit_of_analysis():
    scores, _ = make_paired_scores()
    repeated_scores = pd.concat([scores.assign(seed=seed) for seed in range(5)])
    pd.testing.assert_frame_equal(means(repeated_scores, "system", "m"), means(scores, "system", "m"))
    pd.testing.assert_frame_equal(
        paired_tests(repeated_scores, "system", "a", "m"), paired_tests(scores, "system", "a", "m")
    )


@pytest.mark.parametrize("size", [3, 5, 10, 30])
@pytest.mark.parametrize(
    "distribution",
    [stats.norm(), stats.expon(), stats.lognorm(0.5), stats.beta(2, 8), stats.uniform(), stats.poisson(1)],
    ids=lambda distribution: distribution.dist.name,
)
def test_interval_coverage(distribution, size):
    samples = distribution.rvs((1000, size), random_state=0)
    intervals = np.array(list(map(estimate_mean_ci, samples)))
    low, high = intervals[~np.isnan(intervals[:, 0])].T
    assert np.mean((low <= distribution.mean()) & (distribution.mean() <= high)) >= 0.92


@pytest.mark.parametrize("size", [3, 5, 10, 30])
@pytest.mark.parametrize(("metric", "scale"), [("first_person", 100), ("is_exact", 1)])
def test_interval_coverage_of_binary_scores(metric, scale, size):
    """Each possible sample is weighted by its probability, so the coverage is exact."""
    success_counts = np.arange(size + 1)
    records = [(count, scale * (index < count)) for count in success_counts for index in range(size)]
    table = means(pd.DataFrame(records, columns=["count", metric]), "count", metric)
    for probability in (0.02, 0.1, 0.3, 0.5, 0.9):
        is_covered = (table[f"{metric}_low"] <= scale * probability) & (
            scale * probability <= table[f"{metric}_high"]
        )
        assert stats.binom.pmf(success_counts, size, probability) @ is_covered >= 0.95


def test_intervals_agree_with_scipy():
    assert estimate_proportion_ci(3, 20) == pytest.approx(tuple(stats.binomtest(3, 20).proportion_ci()))
    values = np.random.default_rng(0).normal(size=500)
    low, high = estimate_mean_ci(values)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert low <= expected.low and expected.high <= high
    assert high - low == pytest.approx(expected.high - expected.low, rel=0.01)


def test_interval_stays_in_range_and_is_missing_without_variation():
    scores = pd.DataFrame({"rouge1": [5, 20, 90], "n_sentences": [4, 4, 4], "m": [1, 2, math.inf]})
    row = means(scores, [], list(scores)).iloc[0]
    assert (row.rouge1_low, row.rouge1_high, row.n_sentences) == (0, 100, 4)
    assert row[["n_sentences_low", "m_low"]].isna().all()


def test_paired_test_agrees_with_scipy():
    scores, gains = make_paired_scores()
    row = paired_tests(scores.sample(frac=1, random_state=0), "system", "a", ["m"]).iloc[0]
    assert (row.system, row.n, row.m) == ("b", 40, pytest.approx(gains.mean()))
    assert (row.m_low, row.m_high) == pytest.approx(estimate_mean_ci(gains))
    expected = stats.permutation_test([gains], np.mean, permutation_type="samples", rng=0)
    assert row.m_p == pytest.approx(expected.pvalue, abs=0.02)
    with pytest.raises(ValueError, match="differ in 'model'"):
        paired_tests(pd.concat([scores.assign(model=model) for model in "xy"]), "system", "a", ["m"])
    with pytest.raises(ValueError, match="Unknown baseline 'c'"):
        paired_tests(scores, "system", "c", ["m"])


def test_paired_row_counts_only_its_own_system_and_accepts_missing_labels():
    scores, _ = make_paired_scores(4)
    scores = scores.assign(ended=["cut"] * 5 + ["complete"] * 3, model=[None] * 4 + ["x"] * 4, copy=scores.m)
    row = paired_tests(scores, ["system", "model"], ("a", np.nan), ["m", "copy"]).iloc[0]
    assert (row.n, row.cut, row.m_p_holm) == (4, 1, min(2 * row.m_p, 1))


def test_holm_correction_known_values():
    adjusted = adjust_p_values(np.array([[0.01, 0.04, np.nan], [0.03, 0.005, 0.6]]))
    np.testing.assert_allclose(adjusted, [[0.04, 0.09, np.nan], [0.09, 0.025, 0.6]])
