"""From a relative index to a rate of landslides, and from that to a probability."""

import numpy as np
import pandas as pd

HECTARE_M2 = 10_000
EDGES = np.r_[np.arange(0, 0.8, 0.1), 0.8, 0.85, 0.9, 0.95, 0.98, 1]
"""Bins of standing, the share of the area that scores lower; narrow at the top, where the rate climbs."""
_MIDDLES = (EDGES[1:] + EDGES[:-1]) / 2


def _binned(standing: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return np.histogram(standing.clip(0, 1), EDGES, weights=weight)[0]


class Rates:
    """Landslides per m² as a rising function of standing, fitted to held-out landslides and the area around them.

    The area's rows weigh their true area, so the balance of the training sample plays no part.
    """

    def __init__(self, standing: np.ndarray, label: np.ndarray, weight: np.ndarray) -> None:
        from scipy.optimize import isotonic_regression

        slides, area = (_binned(standing[label == side], weight[label == side]) for side in (1, 0))
        used = area > 0
        # Half a landslide spread over the area: no ground is promised to be safe.
        rates = isotonic_regression(slides[used] / area[used] + 0.5 / area.sum(), weights=area[used]).x
        self._middles, self._logs = _MIDDLES[used], np.log(rates)
        self._logs += np.log(max(slides.sum(), 0.5) / (self(standing[label == 0]) @ weight[label == 0]))

    def __call__(self, standing: np.ndarray) -> np.ndarray:
        return np.exp(np.interp(standing, self._middles, self._logs))


def probability(rate: np.ndarray) -> np.ndarray:
    """Of at least one landslide starting in a hectare, if they fall independently."""
    return -np.expm1(-rate * HECTARE_M2)


def reliability_table(
    standing: np.ndarray, label: np.ndarray, weight: np.ndarray, fold: np.ndarray
) -> pd.DataFrame:
    """Predicted against observed, with each fold's rates fitted to the other folds."""
    expected = np.zeros(len(standing))
    for own in np.unique(fold):
        rest = fold != own
        known = (label[rest] == 0).any()
        expected[~rest] = (
            Rates(standing[rest], label[rest], weight[rest])(standing[~rest]) if known else np.nan
        )
    ground = label == 0
    area, predicted = (_binned(standing[ground], (weight * each)[ground]) for each in (1, expected))
    observed = _binned(standing[~ground], weight[~ground])
    table = pd.DataFrame(
        {
            "standing_from": EDGES[:-1],
            "standing_to": EDGES[1:],
            "area_km2": area / 1e6,
            "expected_landslides": predicted,
            "landslides": observed,
        }
    )[area > 0]
    return table.assign(
        predicted=probability((predicted / area.clip(1e-9))[area > 0]),
        observed=probability((observed / area.clip(1e-9))[area > 0]),
    )
