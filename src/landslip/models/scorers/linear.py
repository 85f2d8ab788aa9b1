"""The score of a logistic regression."""

from dataclasses import dataclass

import numpy as np

from landslip.models.scorers.base import logistic, require, require_array, require_levels


@dataclass(frozen=True, eq=False)
class Linear:
    levels: np.ndarray
    terms: list[np.ndarray]
    """Per column: its slope alone, or the term of each category and, last, of an unseen one."""
    intercept: float

    def score(self, X: np.ndarray) -> np.ndarray:
        # Column by column, since a matrix product may round a row differently at the edge of a block.
        total = np.full(len(X), self.intercept, np.float32)
        for values, levels, terms in zip(X.T, self.levels, self.terms, strict=True):
            total += terms.take(values.astype(np.intp), mode="clip") if levels else values * terms[0]
        return logistic(total)

    def check(self, columns: int) -> None:
        require_levels(self.levels, columns)
        require(np.isfinite(self.intercept), "intercept")
        for levels, terms in zip(self.levels, self.terms, strict=True):
            require_array(terms, np.float32, (levels + 1,), "coefficients")
