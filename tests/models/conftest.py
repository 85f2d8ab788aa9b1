"""A simulated study whose true log-odds are known."""

from dataclasses import dataclass

import numpy as np
import pytest

from landslip.config.models import ModelSettings
from landslip.config.weighting import WeightingSettings
from landslip.factors.definition import FLAT, Factor
from landslip.models.estimator import SusceptibilityModel
from landslip.weighting.context import Weighting

ROCKS = {3: "granite", 7: "shale", 8: "gneiss", 20: "schist", 21: "marble", 40: "basalt"}
FACTORS = [
    Factor("slope", unit="degrees"),
    Factor("rock", "categorical", categories=ROCKS),
    Factor("spi", skewed=True),
    Factor("aspect", "circular"),
    Factor("noise"),
]


@dataclass
class Simulated:
    """Shale and schist slide, as do steep, wet and north-facing slopes. No sample lies on basalt."""

    X: np.ndarray
    y: np.ndarray
    log_odds: np.ndarray
    factors: list[Factor]

    @classmethod
    def draw(cls, rows, seed=0):
        random = np.random.default_rng(seed)
        slope, spi = random.uniform(0, 50, rows), random.lognormal(4, 2, rows)
        rock = random.choice([3, 7, 8, 20, 21], rows)
        aspect = np.where(slope < 1, FLAT, random.uniform(0, 360, rows))
        log_odds = (slope - 25) / 10 + 2 * np.isin(rock, [7, 20]) - 0.8 + 0.3 * (np.log(spi) - 4)
        log_odds += np.cos(np.radians(aspect)) * (aspect >= 0)
        X = np.column_stack([slope, rock, spi, aspect, random.normal(size=rows)]).astype(np.float32)
        return cls(X, (random.logistic(size=rows) < log_odds).astype(int), log_odds, FACTORS)

    def fit(self, method, weight=None, options=None, **settings):
        if method in ("random_forest", "extra_trees"):
            settings["params"] = {"n_estimators": 61} | settings.get("params", {})
        if method == "ensemble":
            members = {"spline": {}, "extra_trees": {"n_estimators": 20}, "xgboost": {"n_estimators": 60}}
            settings["params"] = {"members": members}
        weighting = Weighting.choose(self.factors, self.X, None, WeightingSettings(), 100)
        settings = ModelSettings(method=method, **settings)
        return SusceptibilityModel(settings, self.factors, weighting, **options or {}).fit(
            self.X, self.y, weight
        )


@pytest.fixture(scope="session")
def simulate():
    return Simulated.draw


@pytest.fixture(
    scope="session",
    params=[
        "logistic_regression",
        "svm",
        "mlp",
        "rbf_network",
        "random_forest",
        "extra_trees",
        "xgboost",
        "spline",
        "kernel_logistic",
        "ensemble",
    ],
)
def method(request):
    return request.param


@pytest.fixture(scope="session")
def fitted(method, simulate):
    return simulate(1000).fit(method)
