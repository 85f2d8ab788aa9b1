"""The score of a weighted overlay, whose encoding already holds each factor's weighted rank."""

from dataclasses import dataclass

import numpy as np

from landslip.models.scorers.base import require


@dataclass(frozen=True)
class Total:
    def score(self, X: np.ndarray) -> np.ndarray:
        return sum(X.T, np.zeros(len(X), np.float32)).clip(0, 1)

    def check(self, columns: int) -> None:
        require(columns > 0, "overlay")
