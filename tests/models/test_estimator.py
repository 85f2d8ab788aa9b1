from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score

from landslip.config.models import ModelSettings
from landslip.errors import InputError
from landslip.factors.definition import Factor
from landslip.models.estimator import SusceptibilityModel


def test_comes_close_to_the_true_log_odds_on_new_rows(fitted, simulate):
    new = simulate(4000, seed=1)
    scores = fitted.predictor_.score(new.X)
    assert scores.dtype == np.float32 and scores.min() >= 0 and scores.max() <= 1
    assert roc_auc_score(new.y, scores) > roc_auc_score(new.y, new.log_odds) - 0.04
    assert np.abs(scores - 1 / (1 + np.exp(-new.log_odds))).mean() < 0.13


def test_defaults_learn_from_a_dozen_landslides(method, simulate):
    new, aucs = simulate(2000, seed=1), []
    for seed in range(3):
        few = simulate(200, seed + 2)
        rows = np.r_[np.flatnonzero(few.y)[:12], np.flatnonzero(few.y == 0)[:12]]
        few.X, few.y = few.X[rows], few.y[rows]
        aucs.append(roc_auc_score(new.y, few.fit(method).predictor_.score(new.X)))
    assert np.mean(aucs) > 0.66


def test_weights_count(method, simulate):
    study = simulate(400)
    heavy = study.fit(method, np.where(study.y, 1.8, 0.2)).predictor_.score(study.X)
    light = study.fit(method, np.where(study.y, 0.2, 1.8)).predictor_.score(study.X)
    assert heavy.mean() > light.mean() + 0.2


def test_category_codes_are_only_labels(method, fitted, simulate):
    study = simulate(1000)
    expected = fitted.predictor_.score(study.X)
    codes = {3: 900_000, 7: 2, 8: -5, 20: 11, 21: 0, 40: 1}
    rock = study.factors[1]
    study.factors = [*study.factors]
    study.factors[1] = replace(rock, categories={codes[code]: name for code, name in rock.categories.items()})
    study.X[:, 1] = [codes[code] for code in study.X[:, 1]]
    np.testing.assert_array_equal(study.fit(method).predictor_.score(study.X), expected)


def test_an_unseen_category_scores_like_the_average_one(fitted, simulate):
    X, means = simulate(500, seed=1).X, []
    for rock in 3, 7, 8, 20, 21, 40:
        X[:, 1] = rock
        means.append(fitted.predictor_.score(X).mean())
    assert abs(means[-1] - np.mean(means[:-1])) < 0.2 * np.ptp(means[:-1])


def test_north_has_no_seam(fitted, simulate):
    X, scores = simulate(500, seed=1).X, {}
    for aspect in 0.01, 359.99, 180:
        X[:, 3] = aspect
        scores[aspect] = fitted.predictor_.score(X)
    assert np.abs(scores[0.01] - scores[359.99]).mean() < 0.005
    assert (scores[0.01] - scores[180]).mean() > 0.1


def test_threads_do_not_change_the_saved_bytes(method, fitted, simulate, tmp_path):
    fitted.predictor_.save(tmp_path / "one")
    simulate(1000).fit(method, options={"threads": 3}).predictor_.save(tmp_path / "three")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "three").read_bytes()


def test_a_factor_that_never_varied_has_no_say(method, simulate):
    study = simulate(200)
    study.X[:, 4] = 0.1
    predictor = study.fit(method).predictor_
    expected = predictor.score(study.X)
    study.X[:, 4] = 300
    np.testing.assert_array_equal(predictor.score(study.X), expected)


@pytest.mark.parametrize("column", [0, 1, 3])
def test_one_factor_of_any_kind_is_enough(method, simulate, column):
    study = simulate(400)
    study.X, study.factors = study.X[:, [column]], [study.factors[column]]
    assert roc_auc_score(study.y, study.fit(method).predictor_.score(study.X)) > 0.55


def test_a_collinear_factor_is_dropped_and_named(simulate):
    study = simulate(500)
    study.X[:, 4] = 2 * study.X[:, 0]
    model = study.fit("logistic_regression", options={"max_vif": 10})
    tables = model.describe(study.X, study.y)
    assert tables["collinearity"].query("not kept").factor.tolist() == ["noise"]
    assert "noise" not in tables["coefficients"].factor.tolist()
    expected = model.predictor_.score(study.X)
    study.X[:, 4] = 0
    np.testing.assert_array_equal(model.predictor_.score(study.X), expected)


@pytest.mark.parametrize("inputs", ["frequency_ratio", "weights", "ranks"])
def test_class_values_as_inputs(simulate, inputs):
    model, new = simulate(1500).fit("logistic_regression", inputs=inputs), simulate(2000, seed=1)
    scores = model.predictor_.score(new.X)
    assert roc_auc_score(new.y, scores) > 0.8
    classes = [own.assign(values) for own, values in zip(model.weighting.classes, new.X.T, strict=True)]
    _, first, combination = np.unique(np.transpose(classes), axis=0, return_index=True, return_inverse=True)
    assert len(first) < len(scores)
    np.testing.assert_array_equal(scores, scores[first][combination])


def test_overlay_is_importance_times_rank(simulate):
    study = simulate(1000)
    model = study.fit("svm", overlay=True)
    percent = model.describe(study.X, study.y)["overlay_weights"].set_index("factor").percent
    assert percent.sum() == pytest.approx(100)
    assert (percent.idxmax(), percent.idxmin()) == ("slope", "noise")
    tables = model.weighting.class_values("ranks", study.X, study.y)
    parts = zip(tables, model.weighting.classes, study.X.T, strict=True)
    ranks = np.transpose([table[classes.assign(values)] for table, classes, values in parts])
    np.testing.assert_allclose(model.predictor_.score(study.X), (ranks @ percent / 100 - 1) / 4, atol=1e-6)


def test_composes_with_scikit_learn(simulate):
    study = simulate(600)
    model = SusceptibilityModel(ModelSettings(method="logistic_regression"), study.factors)
    assert cross_val_score(clone(model), study.X, study.y, scoring="roc_auc").mean() > 0.8


def test_one_class_is_the_users_fault():
    model = SusceptibilityModel(ModelSettings(method="svm"), [Factor("slope")])
    with pytest.raises(InputError, match="both landslide and stable"):
        model.fit([[1], [2]], [1, 1])


def test_more_stable_samples_do_not_weaken_a_penalty(simulate):
    def slope_effect(stable):
        study = simulate(20_000)
        rows = np.r_[np.flatnonzero(study.y)[:12], np.flatnonzero(study.y == 0)[:stable]]
        study.X, study.y = study.X[rows], study.y[rows]
        weight = len(rows) / 2 / np.bincount(study.y)[study.y]
        return study.fit("logistic_regression", weight, params={"C": 0.02}).method_.coefficients_[0]

    assert slope_effect(8000) == pytest.approx(slope_effect(400), rel=0.2)
