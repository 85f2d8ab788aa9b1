import numpy as np
import pytest
from scipy.special import logit
from sklearn.utils.estimator_checks import check_estimator

from landslip.config.models import ModelSettings
from landslip.config.weighting import WeightingSettings
from landslip.errors import InputError
from landslip.factors.definition import Factor
from landslip.models.estimator import SusceptibilityModel
from landslip.models.methods.bivariate import (
    FrequencyRatio,
    FuzzyDivergence,
    InformationValue,
    WeightsOfEvidence,
)
from landslip.models.predictor import Predictor
from landslip.weighting.context import Weighting
from landslip.weighting.tables import weights_table

FACTORS = [Factor("slope"), Factor("rock", "categorical", categories={4: "slate", 7: "marl", 9: "chalk"})]
AHP = {"factors": ["rock", "slope"], "matrix": [[1, "1/3"], [3, 1]]}
RANKS = {
    "slope": {"breaks": [15, 30], "ranks": [1, 3, 5]},
    "rock": {"ranks": {"slate": 5, "marl": 1, "chalk": 2}},
}


def study(**settings):
    random = np.random.default_rng(0)
    X = np.column_stack([random.uniform(0, 50, 3000), random.choice([4, 7, 9], 3000)]).astype(np.float32)
    y = ((X[:, 0] - 30) / 8 + 1.5 * (X[:, 1] == 4) + random.logistic(size=3000) > 0).astype(int)
    return X, y, Weighting.choose(FACTORS, X, None, WeightingSettings(**settings), 50)


def model(method, weighting, **settings):
    return SusceptibilityModel(ModelSettings(method=method, **settings), FACTORS, weighting)


@pytest.mark.parametrize(
    ("method", "params", "column"),
    [
        ("frequency_ratio", {}, "frequency_ratio"),
        ("information_value", {}, "information_value"),
        ("weights_of_evidence", {}, "contrast"),
        ("weights_of_evidence", {"weight": "w_plus"}, "w_plus"),
        ("fuzzy_divergence", {}, "fuzzy_similarity"),
    ],
)
def test_the_map_is_a_calibrated_sum_of_the_weights_table(method, params, column, tmp_path):
    X, y, weighting = study()
    pairs = list(zip(weighting.classes, X.T, strict=True))
    counted = weighting.with_census(
        *([c.count(values[y == label]) for c, values in pairs] for label in (1, 0))
    )
    table = weights_table(counted).set_index("factor")[column]
    index = sum(
        table[f.name].to_numpy()[c.assign(values)] for f, (c, values) in zip(FACTORS, pairs, strict=True)
    )

    model(method, counted, params=params).fit(X[:500], y[:500]).predictor_.save(tmp_path / "model")
    score = Predictor.load(tmp_path / "model").score(X)
    assert np.corrcoef(index, logit(score))[0, 1] == pytest.approx(1, abs=1e-8)
    assert score[:500].mean() == pytest.approx(y[:500].mean(), abs=0.005)
    assert ((score > 0.5) == y).mean() > 0.74


def test_an_unseen_category_scores_between_the_known_ones():
    X, y, weighting = study()
    fitted = model("weights_of_evidence", weighting).fit(X, y)
    marl, unseen, slate = fitted.predictor_.score(np.array([[25, 7], [25, 99], [25, 4]]))
    assert marl < unseen < slate


@pytest.mark.parametrize("method", [FrequencyRatio, InformationValue, WeightsOfEvidence, FuzzyDivergence])
def test_estimator_checks(method):
    reason = "a weight is a share of a landslide, not a number of them"
    check_estimator(
        method(),
        expected_failed_checks={"check_sample_weight_equivalence_on_dense_data": reason},
        on_skip=None,
    )


def test_ahp_with_judged_ranks_maps_without_samples(tmp_path):
    X, y, weighting = study(ahp=AHP, factors=RANKS)
    model("ahp", weighting).fit(X[:0], y[:0]).predictor_.save(tmp_path / "model")
    score = Predictor.load(tmp_path / "model").score(np.array([[5, 7], [40, 4], [20, 9]]))
    assert score == pytest.approx([0, 1, (0.75 * 3 + 0.25 * 2 - 1) / 4])


def test_ahp_takes_missing_ranks_from_the_data():
    X, y, weighting = study(ahp=AHP, factors={"rock": RANKS["rock"]})
    score = model("ahp", weighting).fit(X, y).predictor_.score(np.array([[1, 4], [49, 7]]))
    assert score == pytest.approx([0.25, 0.75])
    with pytest.raises(InputError, match="needs your ranks for slope"):
        model("ahp", weighting).fit(X[:0], y[:0])


def test_ahp_needs_judgements():
    X, y, weighting = study()
    with pytest.raises(InputError, match=r"weighting\.ahp"):
        model("ahp", weighting).fit(X, y)
