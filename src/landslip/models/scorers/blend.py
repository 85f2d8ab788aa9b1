"""The score of an ensemble: a weighted mean of its members' scores."""

from dataclasses import dataclass

import numpy as np

from landslip.models.scorers.base import Scorer, require, require_array


@dataclass(frozen=True, eq=False)
class Blend:
    members: list[Scorer]
    shares: np.ndarray

    def score(self, X: np.ndarray) -> np.ndarray:
        total = np.zeros(len(X), np.float32)
        for member, share in zip(self.members, self.shares, strict=True):
            total += share * member.score(X)
        return total.clip(0, 1)

    def check(self, columns: int) -> None:
        require(len(self.members) > 0, "ensemble")
        require_array(self.shares, np.float32, (len(self.members),), "ensemble weights")
        for member in self.members:
            member.check(columns)
