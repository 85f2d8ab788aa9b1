"""A scorer whose columns are first cut to a range and rescaled."""

from dataclasses import dataclass

import numpy as np

from landslip.models.scorers.base import Scorer, require_array


def stretch(X: np.ndarray, limits: np.ndarray) -> np.ndarray:
    low, high, centre, scale = limits
    return (X.clip(low, high) - centre) * scale


@dataclass(frozen=True, eq=False)
class Stretched:
    limits: np.ndarray
    """Four rows: each column's low and high, and the centre and the scale that then apply."""
    scorer: Scorer

    def score(self, X: np.ndarray) -> np.ndarray:
        return self.scorer.score(stretch(X, self.limits))

    def check(self, columns: int) -> None:
        require_array(self.limits, np.float32, (4, columns), "ranges")
        self.scorer.check(columns)
