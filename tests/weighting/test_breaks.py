from itertools import combinations

import numpy as np
import pytest

from landslip.weighting import breaks
from landslip.weighting.breaks import BREAK_METHODS, equal_intervals, natural_breaks, quantiles


def variance_within(values, limits, weights):
    classes = np.searchsorted(limits, values)
    means = np.bincount(classes, weights * values) / np.bincount(classes, weights)
    return weights @ (values - means[classes]) ** 2


@pytest.mark.parametrize("seed", range(12))
def test_natural_breaks_are_the_best_of_all_partitions(seed):
    random = np.random.default_rng(seed)
    values, weights, count = random.lognormal(size=14).round(1), random.uniform(0.1, 3, 14), 2 + seed % 3
    every = combinations(np.unique(values)[:-1], count - 1)
    least = min(variance_within(values, np.array(limits), weights) for limits in every)
    assert variance_within(values, natural_breaks(values, count, weights), weights) == pytest.approx(least)


def test_binned_natural_breaks_match_the_exact_ones_on_a_long_tail(monkeypatch):
    values, weights = np.random.default_rng(0).lognormal(0, 2, 2000) + 1e6, np.ones(2000)
    monkeypatch.setattr(breaks, "CANDIDATES", 2000)
    exact = variance_within(values, natural_breaks(values, 6), weights)
    monkeypatch.setattr(breaks, "CANDIDATES", 200)
    assert variance_within(values, natural_breaks(values, 6), weights) == pytest.approx(exact, rel=1e-3)


def test_sampled_natural_breaks_of_a_normal_curve_are_the_lloyd_max_thresholds():
    values = np.sort(np.random.default_rng(0).standard_normal(3_000_000, np.float32))
    assert natural_breaks(values, 4) == pytest.approx([-0.9816, 0, 0.9816], abs=0.02)
    assert quantiles(values, 4) == pytest.approx([-0.6745, 0, 0.6745], abs=0.01)


def test_quantiles_hold_equal_counts_and_never_split_a_tie():
    values = np.random.default_rng(0).random(1000)
    assert np.bincount(np.searchsorted(quantiles(values, 5), values)).tolist() == [200] * 5
    mostly_zero = np.concatenate([np.zeros(70), np.arange(1, 31)])
    assert quantiles(mostly_zero, 5).tolist() == [0.5, 10.5]


def test_equal_intervals_span_the_values_that_have_weight():
    assert equal_intervals(np.array([[10, 3], [0, 99]]), 4, np.array([[1, 1], [1, 0]])).tolist() == [
        2.5,
        5,
        7.5,
    ]


@pytest.mark.parametrize("method", BREAK_METHODS.values())
def test_weights_count_as_repeats_and_gaps_are_ignored(method):
    random = np.random.default_rng(1)
    values, repeats = random.normal(size=200), random.integers(0, 5, 200)
    with_gaps = np.append(np.repeat(values, repeats), [np.nan, np.inf])
    assert method(values, 5, repeats) == pytest.approx(method(with_gaps, 5))


@pytest.mark.parametrize("method", BREAK_METHODS.values())
@pytest.mark.parametrize("values", [[], [np.nan], [3.0, 3.0]])
def test_nothing_to_part_gives_no_breaks(method, values):
    assert len(method(np.array(values), 5)) == 0
