import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from landslip.config.models import ModelSettings
from landslip.factors.definition import Factor
from landslip.models.estimator import SusceptibilityModel
from landslip.models.methods.chaid import Chaid, bonferroni, chi_square, log_p_value
from landslip.models.methods.decision_tree import GainRatioTree, information, pessimistic_errors
from landslip.models.predictor import Predictor
from landslip.weighting.classes import FactorClasses

ROCKS = {1: "slate", 2: "marl", 3: "chalk", 4: "gneiss"}
FACTORS = [Factor("slope"), Factor("rock", "categorical", categories=ROCKS), Factor("aspect", "circular")]


def study(rows=3000):
    random = np.random.default_rng(0)
    X = np.column_stack(
        [random.integers(0, 50, rows), random.integers(1, 5, rows), random.uniform(0, 360, rows)]
    )
    log_odds = (X[:, 0] - 25) / 8 + 2 * (X[:, 1] % 2) - 1 + 2 * np.cos(np.radians(X[:, 2]))
    return X.astype(np.float32), (log_odds + random.logistic(size=rows) > 0).astype(int)


def from_rates(rates, size=200):
    """One column of `size` rows for each value, with exactly these shares of landslides."""
    y = np.concatenate([np.arange(size) < rate * size for rate in rates])
    return np.repeat(np.arange(len(rates)), size)[:, None], y.astype(int)


@pytest.mark.parametrize(
    "tree", [GainRatioTree(), GainRatioTree(min_leaf=2), Chaid(), Chaid(min_parent=4, min_child=2)], ids=repr
)
def test_estimator_checks(tree):
    check_estimator(tree, on_skip=None)


def obeys(rule, X):
    """Read a rule as a person would."""
    aspect = FactorClasses.sectors()
    names = {
        "rock": np.array([ROCKS[code] for code in X[:, 1]]),
        "aspect": np.array(aspect.labels)[aspect.assign(X[:, 2])],
    }
    holds = np.ones(len(X), bool)
    for condition in rule.split(" and "):
        if found := re.fullmatch(r"(\w+) is (?:one of \()?([^)]+)\)?", condition):
            holds &= np.isin(names[found[1]], found[2].split("; "))
        else:
            low, sign, limit = re.fullmatch(r"(?:(\S+) < )?slope (<=|>) (\S+)", condition).groups()
            holds &= (X[:, 0] > float(low or "-inf")) & ((X[:, 0] > float(limit)) == (sign == ">"))
    return holds


@pytest.mark.parametrize("method", ["decision_tree", "chaid"])
def test_the_written_rules_reproduce_the_saved_model(method, tmp_path):
    X, y = study()
    fitted = SusceptibilityModel(ModelSettings(method=method), FACTORS).fit(X, y)
    fitted.predictor_.save(tmp_path / "model")
    score, described = Predictor.load(tmp_path / "model").score(X), fitted.describe(X, y)
    rules = described["rules"]
    members = np.array([obeys(rule, X) for rule in rules.rule])
    assert len(rules) > 10 and (members.sum(axis=0) == 1).all()
    assert rules.score.to_numpy() @ members == pytest.approx(score, abs=1e-6)
    assert rules.landslide_share.to_numpy() == pytest.approx(members @ y / y.sum())
    assert ((score > 0.5) == y).mean() > 0.78 and "|   |   " in described["tree"]


@pytest.mark.parametrize("tree", [GainRatioTree, Chaid])
def test_an_unseen_category_stops_at_its_node(tree):
    fitted = tree(levels=[3]).fit(*from_rates([0.1, 0.8]))
    assert fitted.predict_proba([[0], [1], [2], [3]])[:, 1] == pytest.approx(
        [0.1, 0.8, 0.45, 0.45], abs=0.005
    )


def test_a_tree_that_loops_is_refused():
    scorer = GainRatioTree().fit(*study()).scorer_
    with pytest.raises(ValueError, match="invalid tree"):
        replace(scorer, children=np.ones_like(scorer.children)).check(3)


def test_quinlans_weather_example():
    # Outlook parts 9 yes and 5 no into 2:3, 4:0 and 3:2.
    gain = information(9, 5) - information(np.array([2, 4, 3]), np.array([3, 0, 2])).sum()
    assert (gain / 14, gain / information(5, 4, 5)) == pytest.approx((0.247, 0.156), abs=1e-3)


def test_pessimistic_errors_are_binomial_confidence_limits():
    samples, errors = np.array([6, 9, 1, 16]), np.array([0, 0, 0, 3])
    limits = pessimistic_errors(errors, samples, 0.25) / samples
    assert limits[:3] == pytest.approx([0.206, 0.143, 0.75], abs=1e-3)
    assert stats.binom.cdf(errors, samples, limits) == pytest.approx(0.25)


def test_a_threshold_is_that_of_an_entropy_stump():
    X, y = study()
    stump = DecisionTreeClassifier(criterion="entropy", max_depth=1).fit(X[:, :1], y)
    assert GainRatioTree().fit(X[:, :1], y).nodes_[0].split.limits == (stump.tree_.threshold[0],)


def test_the_gain_ratio_passes_over_a_factor_that_merely_has_many_categories():
    X, y = from_rates([0.2, 0.8], 300)
    many = X[:, 0] * 15 + np.random.default_rng(0).integers(0, 15, 600)
    weak = np.where(np.arange(600) % 3, np.arange(600) % 2, X[:, 0])
    fitted = GainRatioTree(levels=[30, 2, 2]).fit(np.column_stack([many, X, weak]), y)
    assert fitted.nodes_[0].split.column == 1


def test_pruning_removes_splits_that_save_no_errors():
    X, y = from_rates([0.05, 0.3, 0.9])
    grown, pruned = (GainRatioTree(confidence).fit(X, y).predict_proba(X) for confidence in (None, 0.25))
    assert (len(np.unique(grown[:, 1])), len(np.unique(pruned[:, 1]))) == (3, 2)


def test_neighbouring_float32_values_are_parted():
    X = np.repeat(np.float32([1 + 2**-23, 1 + 2**-22]), 50)[:, None]
    assert GainRatioTree().fit(X, np.repeat([0, 1], 50)).score(X, np.repeat([0, 1], 50)) == 1


@pytest.mark.parametrize("freedom", range(1, 8))
def test_chi_square_tests_match_scipy_and_do_not_underflow(freedom):
    table = np.random.default_rng(freedom).integers(5, 90, (freedom + 1, 2))
    expected = stats.chi2_contingency(table, correction=False)
    assert log_p_value(chi_square(table), freedom) == pytest.approx(np.log(expected.pvalue))
    assert -np.inf < log_p_value(9000, freedom) < log_p_value(8000, freedom)


def test_bonferroni_multipliers_count_partitions():
    assert [bonferroni(5, groups, False) for groups in (2, 3, 4, 5)] == [15, 25, 10, 1]
    assert [bonferroni(5, groups, True) for groups in (2, 3, 4, 5)] == [4, 6, 4, 1]


def test_chaid_merges_any_like_categories_but_only_neighbouring_numbers():
    X, y = from_rates([0.2, 0.22, 0.8, 0.2, 0.5])
    assert Chaid(levels=[5]).fit(X, y).nodes_[0].split.groups == ((0, 1, 3), (2,), (4,))
    assert Chaid().fit(X, y).nodes_[0].split.limits == (1.5, 2.5, 3.5)


def test_chaid_splits_only_if_significant_after_bonferroni():
    # The merged 2 x 2 table has p = 0.02, and could have been any of 7.
    X, y = from_rates([0.46, 0.46, 0.54, 0.54], 200)
    assert Chaid(levels=[4]).fit(X, y).nodes_[0].split is None
    assert Chaid(levels=[2]).fit(X // 2, y).nodes_[0].split is not None


def test_chaid_keeps_to_its_depth_and_sizes():
    nodes = Chaid().fit(*study(8000)).nodes_
    assert max(node.depth for node in nodes) == 3
    assert min(node.samples for node in nodes) >= 50
    assert min(node.samples for node in Chaid(min_parent=900).fit(*study(8000)).nodes_ if node.split) >= 900
