"""Priorities of the factors from pairwise judgements: the analytic hierarchy process (Saaty 1980)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from landslip.config.weighting import Judgements

CONSISTENCY_LIMIT = 0.1
RANDOM_INDEX = (0.0, 0.0, 0.58, 0.90, 1.12, 1.24, 1.32, 1.41, 1.45, 1.49, 1.51, 1.48, 1.56, 1.57, 1.59)
"""Saaty's mean consistency index of random matrices of order 1 to 15."""


def random_index(order: int) -> float:
    if order <= len(RANDOM_INDEX):
        return RANDOM_INDEX[order - 1]
    # Alonso and Lamata's (2006) line through the mean largest eigenvalue of random matrices.
    return (2.7699 * order - 4.3513 - order) / (order - 1)


@dataclass(frozen=True)
class Priorities:
    weights: dict[str, float]
    """The principal eigenvector, summing to 1."""
    eigenvalue: float
    consistency_ratio: float
    worst_judgement: str
    """The judgement furthest from what the priorities imply, in words."""

    @classmethod
    def from_judgements(cls, judgements: Judgements) -> Self:
        names, order = judgements.factors, len(judgements.factors)
        typed = np.array(judgements.matrix, dtype=float)
        np.fill_diagonal(typed, 1)
        typed = np.where(np.isnan(typed), 1 / typed.T, typed)
        # Of 3 and its rounded mirror 0.33, the larger is the one meant.
        larger = np.maximum(typed, typed.T)
        matrix = np.where(typed == typed.T, 1, np.where(typed > typed.T, larger, 1 / larger))

        eigenvalues, vectors = np.linalg.eig(matrix)
        eigenvalue = eigenvalues.real.max()
        vector = vectors[:, eigenvalues.real.argmax()].real
        weights = vector / vector.sum()
        ratio = max(eigenvalue - order, 0) / (order - 1) / random_index(order) if order > 2 else 0
        implied = weights[:, None] / weights
        row, column = np.unravel_index((matrix / implied).argmax(), matrix.shape)
        worst = (
            f"{names[row]} against {names[column]} is {matrix[row, column]:.2g}, "
            f"where the priorities imply {implied[row, column]:.2g}"
        )
        return cls(dict(zip(names, weights.tolist(), strict=True)), float(eigenvalue), float(ratio), worst)

    @property
    def warning(self) -> str | None:
        """What to tell the user about inconsistent judgements."""
        if self.consistency_ratio <= CONSISTENCY_LIMIT:
            return None
        return (
            f"weighting.ahp: inconsistent judgements (consistency ratio {self.consistency_ratio:.2f}, "
            f"above {CONSISTENCY_LIMIT}). Look first at this one: {self.worst_judgement}."
        )
