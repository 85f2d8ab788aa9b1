"""An overlay by expert judgement: AHP priorities of the factors times the ranks of their classes."""

from typing import Any, Self

import numpy as np

from landslip.errors import InputError
from landslip.models.encoding import Classed, Encoded
from landslip.models.methods.base import Method
from landslip.models.overlay import weighted_overlay
from landslip.weighting.context import Weighting
from landslip.weighting.evidence import MIDDLE_RANK


class AnalyticHierarchy(Method):
    """The score is the weighted mean rank, rescaled from 1-5 to 0-1.

    Columns hold indices of the `weighting`'s classes. Where the user has ranked every judged factor,
    it needs no samples.
    """

    def __init__(self, weighting: Weighting | None = None) -> None:
        self.weighting = weighting

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if len(y):
            return super().fit(X, y, sample_weight)
        self.classes_, self.n_features_in_ = np.array([0, 1]), np.shape(X)[1]
        self.scorer_ = self._train(np.asarray(X), np.empty(0), np.empty(0))
        return self

    def _train(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> Encoded:
        weighting = self.weighting and self.weighting.on_class_indices()
        if weighting is None or weighting.priorities is None:
            raise InputError("The method 'ahp' needs your pairwise judgements. Give them as weighting.ahp.")
        priorities = np.array([weighting.priorities.weights.get(name, 0) for name in weighting.names])
        if not priorities.any():
            raise InputError(
                "weighting.ahp: none of its factors is an input of the model. Judge those that are."
            )
        judged = np.array(weighting.names)[priorities > 0]
        if not len(y) and (unranked := [name for name in judged if name not in weighting.ranks]):
            raise InputError(
                f"With no inventory, 'ahp' needs your ranks for {', '.join(unranked)}. "
                f"Give them as weighting.factors.{unranked[0]}.ranks, or add an inventory."
            )
        # Factors dropped as collinear leave their share to the others.
        self.priorities_ = priorities / priorities.sum()
        tables = weighting.class_values("ranks", X, y, weight)
        steps = [
            Classed(classes, np.append(ranks, MIDDLE_RANK))
            for classes, ranks in zip(weighting.classes, tables, strict=True)
        ]
        return weighted_overlay(list(enumerate(steps)), self.priorities_)
