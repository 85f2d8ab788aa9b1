import numpy as np
import pandas as pd
import pytest
from real_data import real
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from landslip.config.models import ModelSettings
from landslip.factors.definition import Factor
from landslip.models.estimator import SusceptibilityModel

UNPENALISED = ModelSettings(method="logistic_regression", params={"C": None})


def coefficients(factors, X, y, weight=None):
    model = SusceptibilityModel(UNPENALISED, factors).fit(X, y, weight)
    return model.describe(X, y, weight)["coefficients"].set_index("term")


@pytest.mark.parametrize("balanced", [False, True])
def test_a_two_by_two_table_gives_woolfs_log_odds_ratio(balanced):
    counts = [30, 10, 40, 120]
    X, y = np.repeat([[1], [0], [1], [0]], counts, axis=0), np.repeat([1, 1, 0, 0], counts)
    row = coefficients([Factor("wet")], X, y, np.where(y, 2.5, 0.625) if balanced else None).loc["wet"]
    z = np.log(9) / np.sqrt(sum(1 / count for count in counts))
    assert row.coefficient_per_unit == pytest.approx(np.log(9), rel=1e-3)
    assert row.z == pytest.approx(z, rel=1e-3)
    assert row.p_value == pytest.approx(2 * norm.sf(z), rel=0.05)


def test_recovers_the_simulated_coefficients(simulate):
    study = simulate(10_000)
    table = coefficients(study.factors, study.X, study.y)
    assert table.coefficient_per_unit["slope"] == pytest.approx(0.1, abs=0.006)
    truth = {"cos(aspect)": 1, "sin(aspect)": 0, "noise": 0, "rock = shale": 1.2, "rock = marble": -0.8}
    for term, value in truth.items():
        assert abs(table.coefficient[term] - value) < 3 * table.standard_error[term] < 0.2


def test_the_published_ecuador_score():
    table = pd.read_csv(real("data/ecuador/lsl.csv"))
    names = ["slope", "cplan", "cprof", "elev", "log10_carea"]
    model = SusceptibilityModel(UNPENALISED, [Factor(name) for name in names]).fit(table[names], table.lslpts)
    assert roc_auc_score(table.lslpts, model.predictor_.predict(table)) == pytest.approx(0.8216, abs=1e-4)
