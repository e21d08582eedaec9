"""Confidence intervals and hypothesis tests for the mean of independent observations.

Intervals call the quantile functions of `scipy.special`, which imports in a third of the time of
`scipy.stats`.
"""

import math

import numpy as np
lazy from scipy.special import betaincinv, stdtrit
lazy from scipy.stats import monte_carlo_test

RESAMPLING_SEED = 17
N_RESAMPLES = 9_999
MIN_SAMPLE_SIZE = 3  # The skewness of fewer values is undefined.
_TAIL_PROBABILITY = 0.025
_MAX_BATCH_VALUES = 1 << 20

type Interval = tuple[float, float]
NO_INTERVAL: Interval = (math.nan, math.nan)


def estimate_mean_ci(values: np.ndarray) -> Interval:
    """Return a 95% Student's t interval, widened for skewness. Equal or infinite values give none.

    The first Cornish-Fisher term moves a t quantile by skewness * (2 t^2 + 1) / (6 sqrt(n)). The samples that
    miss the mean are those that lack the long tail, and they also underestimate the skewness. Each limit
    therefore uses the skewness plus one standard error in its own direction, and never moves inwards.
    """
    size = len(values)
    if size < MIN_SAMPLE_SIZE or not np.isfinite(values).all() or values.min() == values.max():
        return NO_INTERVAL
    mean, standard_deviation = values.mean(), values.std(ddof=1)
    skewness = (((values - mean) / standard_deviation) ** 3).sum() * size / ((size - 1) * (size - 2))
    skewness_error = math.sqrt(6 / size)
    quantile = stdtrit(size - 1, 1 - _TAIL_PROBABILITY)
    shift_per_skewness = (2 * quantile**2 + 1) / (6 * math.sqrt(size))
    lower_quantile = quantile + shift_per_skewness * max(skewness_error - skewness, 0)
    upper_quantile = quantile + shift_per_skewness * max(skewness_error + skewness, 0)
    standard_error = standard_deviation / math.sqrt(size)
    return mean - lower_quantile * standard_error, mean + upper_quantile * standard_error


def estimate_proportion_ci(success_count: int, size: int) -> Interval:
    """Return the 95% Clopper-Pearson interval of a proportion."""
    if size < MIN_SAMPLE_SIZE:
        return NO_INTERVAL
    failure_count = size - success_count
    low = betaincinv(success_count, failure_count + 1, _TAIL_PROBABILITY) if success_count else 0.0
    high = betaincinv(success_count + 1, failure_count, 1 - _TAIL_PROBABILITY) if failure_count else 1.0
    return low, high


def compute_p_value(differences: np.ndarray) -> float:
    """Return the two-sided p-value of a paired permutation test, which flips the signs of `differences`."""
    if not len(differences) or not np.isfinite(differences).all():
        return math.nan
    rng = np.random.default_rng(RESAMPLING_SEED)
    result = monte_carlo_test(
        np.ones(len(differences)),
        rvs=lambda size: rng.integers(2, size=size, dtype=bool) * 2.0 - 1.0,
        statistic=lambda signs, axis: np.abs(signs @ differences).round(9),
        vectorized=True,
        n_resamples=N_RESAMPLES,
        batch=max(_MAX_BATCH_VALUES // len(differences), 1),
        alternative="greater",
    )
    return float(result.pvalue)


def adjust_p_values(p_values: np.ndarray) -> np.ndarray:
    """Apply Holm's step-down correction to all of `p_values`, of any shape. NaN is not counted as a test."""
    flat_p_values = p_values.ravel()
    test_count = np.count_nonzero(~np.isnan(flat_p_values))
    order = np.argsort(flat_p_values)[:test_count]  # NaN sorts last.
    adjusted = np.full(flat_p_values.shape, np.nan)
    adjusted[order] = np.maximum.accumulate(flat_p_values[order] * np.arange(test_count, 0, -1)).clip(max=1)
    return adjusted.reshape(p_values.shape)
