import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from landslip.samples.ranks import auc
from landslip.validation.measures import CURVE_STEPS, auc_test, confusion, curve, kendall_w, mid_ranks


def sample(seed, count=300):
    generator = np.random.default_rng(seed)
    label = (generator.random(count) < 0.3).astype(int)
    return (
        (0.4 + 0.2 * label + generator.normal(0, 0.2, count)).round(2),
        label,
        generator.uniform(0.2, 1, count),
    )


@pytest.mark.parametrize("seed", range(3))
def test_weighted_measures_agree_with_scikit_learn(seed):
    scores, label, weight = sample(seed)
    assert auc(scores, label, weight) == pytest.approx(
        metrics.roc_auc_score(label, scores, sample_weight=weight)
    )
    assert np.trapezoid(curve(scores, label, weight), CURVE_STEPS) == pytest.approx(
        auc(scores, label, weight), abs=0.003
    )
    balanced, found = weight / np.bincount(label, weight)[label], confusion(scores, label, weight)
    peers = {
        "accuracy": metrics.accuracy_score,
        "sensitivity": metrics.recall_score,
        "specificity": lambda *pair, **options: metrics.recall_score(*pair, pos_label=0, **options),
        "ppv": metrics.precision_score,
        "npv": lambda *pair, **options: metrics.precision_score(*pair, pos_label=0, **options),
        "f1": metrics.f1_score,
        "kappa": metrics.cohen_kappa_score,
        "iou": metrics.jaccard_score,
    }
    for name, peer in peers.items():
        assert found[name] == pytest.approx(peer(label, scores > 0.5, sample_weight=balanced)), name


def test_the_standard_error_is_the_spread_over_repeats():
    results = [auc_test(*sample(seed), np.arange(300)) for seed in range(400)]
    values = np.array([result["auc"] for result in results])
    assert np.mean([result["auc_se"] for result in results]) == pytest.approx(values.std(), rel=0.1)
    assert (
        0.92 < np.mean([result["auc_low"] < values.mean() < result["auc_high"] for result in results]) < 0.98
    )


def test_more_cells_of_the_same_landslides_add_no_certainty():
    scores, label, _ = sample(0)
    once = auc_test(scores, label, np.ones(300), np.arange(300))
    assert auc_test(
        *(np.tile(column, 5) for column in (scores, label, np.full(300, 0.2), np.arange(300)))
    ) == pytest.approx(once)


def test_the_p_value_is_mann_and_whitney_s():
    scores, label = np.random.default_rng(1).random(200), np.arange(200) % 2
    expected = stats.mannwhitneyu(scores[label == 1], scores[label == 0], use_continuity=False).pvalue
    assert auc_test(scores, label, np.ones(200), np.arange(200))["auc_p"] == pytest.approx(expected)


def test_kendall_s_w_is_friedman_s_test_with_ties():
    ratings = np.random.default_rng(0).integers(0, 4, (30, 5)) + np.arange(5) // 3
    found, expected = kendall_w(ratings), stats.friedmanchisquare(*ratings.T)
    assert (found["chi_square"], found["p"]) == pytest.approx((expected.statistic, expected.pvalue))


def test_the_anyuan_paper_s_mean_ranks_give_its_w():
    """Rankings are swapped at random until their means are the paper's."""
    wanted, generator = np.array([4.06, 3.81, 3.64, 3.48, 3.29, 2.72]), np.random.default_rng(0)
    ranks = generator.permuted(np.tile(np.arange(1, 7), (100, 1)), axis=1)
    while (gap := ranks.sum(axis=0) - np.rint(100 * wanted)).any():
        row, (a, b) = generator.integers(100), generator.choice(6, 2, replace=False)
        if 0 < ranks[row, a] - ranks[row, b] <= gap[a] - gap[b]:
            ranks[row, [a, b]] = ranks[row, [b, a]]
    assert mid_ranks(ranks).mean(axis=0) == pytest.approx(wanted)
    assert kendall_w(ranks)["w"] == pytest.approx(0.062, abs=5e-4)
