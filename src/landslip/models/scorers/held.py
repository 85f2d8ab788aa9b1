"""A scorer with some factors held at fixed values."""

from dataclasses import dataclass

import numpy as np

from landslip.models.scorers.base import Scorer, require


@dataclass(frozen=True, eq=False)
class Held:
    values: dict[int, float]
    """By column."""
    scorer: Scorer

    def score(self, X: np.ndarray) -> np.ndarray:
        X = X.copy(order="K")
        X[:, list(self.values)] = list(self.values.values())
        return self.scorer.score(X)

    def check(self, columns: int) -> None:
        require(all(0 <= column < columns for column in self.values), "held factors")
        self.scorer.check(columns)
