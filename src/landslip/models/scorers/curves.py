"""The score of an additive model: one curve or table for each column, summed as log-odds."""

from dataclasses import dataclass

import numpy as np

from landslip.models.scorers.base import logistic, require, require_array, require_levels

POINTS = 65
"""At which each curve is tabulated."""


@dataclass(frozen=True, eq=False)
class Curves:
    levels: np.ndarray
    lows: np.ndarray
    steps: np.ndarray
    """A numeric column's curve is given at even steps from its low, and is level beyond either end."""
    terms: list[np.ndarray]
    """Per column: its curve, or the term of each category and, last, of an unseen one."""
    intercept: float

    def score(self, X: np.ndarray) -> np.ndarray:
        total = np.full(len(X), self.intercept, np.float32)
        for values, levels, low, step, terms in zip(
            X.T, self.levels, self.lows, self.steps, self.terms, strict=True
        ):
            place = values if levels else ((values - low) / step).clip(0, POINTS - 1)
            whole = np.floor(place)
            index = whole.astype(np.intp)
            total += terms.take(index, mode="clip")
            if not levels:
                total += np.diff(terms).take(index, mode="clip") * (place - whole)
        return logistic(total)

    def check(self, columns: int) -> None:
        require_levels(self.levels, columns)
        require_array(self.lows, np.float32, (columns,), "curves")
        require_array(self.steps, np.float32, (columns,), "curves")
        require((self.steps > 0).all() and np.isfinite(self.intercept), "curves")
        for levels, terms in zip(self.levels, self.terms, strict=True):
            require_array(terms, np.float32, (levels + 1 if levels else POINTS,), "curves")
