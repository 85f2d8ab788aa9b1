"""Intervals and paired comparisons that allow for spatial dependence, by resampling whole blocks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from landslip.samples.folds import Fold
from landslip.samples.ranks import share_below
from landslip.samples.table import Role, Rows
from landslip.validation.measures import Z_95, logit_interval

RESAMPLES = 2000
MOST_BLOCKS = 400
"""More blocks than this are resampled in bundles."""


@dataclass(frozen=True)
class Resampled:
    """A mean AUC over folds, and its value in each resample."""

    value: float
    draws: np.ndarray

    def __sub__(self, other: "Resampled") -> "Resampled":
        return Resampled(self.value - other.value, self.draws - other.draws)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        low, high = np.nanquantile(self.draws, [(1 - level) / 2, (1 + level) / 2])
        return float(low), float(high)

    def p_value(self) -> float:
        """Two-sided, against zero."""
        draws = self.draws[~np.isnan(self.draws)]
        return min(2 * (min((draws <= 0).sum(), (draws >= 0).sum()) + 1) / (len(draws) + 1), 1.0)


class BlockBootstrap:
    """The same resamples of blocks for every model, so that differences are paired."""

    def __init__(self, rows: Rows, seed: int, against_area: bool = False) -> None:
        self._rows = rows
        self._among = np.isin(rows.role, [Role.AREA, Role.LANDSLIDE] if against_area else [Role.SAMPLE])
        self._block = np.zeros(len(rows), int)
        self._block[self._among] = np.unique(rows.block[self._among], return_inverse=True)[1] % MOST_BLOCKS
        count = self._block.max() + 1
        draws = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), RESAMPLES)
        self._times = np.vstack([np.ones(count), draws])

    def _fold(self, scores: np.ndarray, held: np.ndarray) -> np.ndarray:
        rows, count = self._rows, self._times.shape[1]
        slid, stood = (np.flatnonzero(held & self._among & (rows.label == label)) for label in (1, 0))
        # wins[i, j]: the weight of the pairs in which a landslide of block i outscores stable ground of block j.
        wins = np.zeros((count, count))
        for block in np.unique(self._block[stood]):
            own = stood[self._block[stood] == block]
            beaten = share_below(scores[slid], scores[own], rows.weight[own]) * rows.weight[own].sum()
            wins[:, block] = np.bincount(self._block[slid], beaten * rows.weight[slid], count)
        slides, stable = (
            self._times @ np.bincount(self._block[side], rows.weight[side], count) for side in (slid, stood)
        )
        with np.errstate(invalid="ignore"):
            return ((self._times @ wins) * self._times).sum(axis=1) / (slides * stable)

    def mean_auc(self, folds: list[tuple[Fold, np.ndarray]]) -> Resampled:
        # A fold that a resample leaves without landslides, or without stable ground, sits that one out.
        means = pd.DataFrame([self._fold(scores, fold.test) for fold, scores in folds]).mean().to_numpy()
        return Resampled(float(means[0]), means[0] + (means[1:] - means[0]) * self._widening(folds))

    def _widening(self, folds: list[tuple[Fold, np.ndarray]]) -> float:
        """Resamples of a few blocks vary too little, by about Student's t over the normal (Hesterberg 2015)."""
        count = max(len(np.unique(self._block[self._held_out(folds, 1)])), 2)
        return float(stdtrit(count - 1, 0.975) / Z_95 * np.sqrt(count / (count - 1)))

    def _held_out(self, folds: list[tuple[Fold, np.ndarray]], label: int) -> np.ndarray:
        return np.any([fold.test for fold, _ in folds], axis=0) & self._among & (self._rows.label == label)

    def estimate(self, folds: list[tuple[Fold, np.ndarray]]) -> tuple[float, float, float]:
        """The mean AUC and its 95% interval.

        Resampling cannot imagine the low scores that a dozen landslides happened not to have, so the interval
        is never narrower than that of Hanley and McNeil (1982) for so many independent samples.
        """
        score = self.mean_auc(folds)
        slides, stable = (len(np.unique(self._rows.group[self._held_out(folds, label)])) for label in (1, 0))
        area = float(np.clip(score.value, 0.5 / (slides + 1), 1 - 0.5 / (slides + 1)))
        excess = (slides - 1) * (area / (2 - area) - area**2) + (stable - 1) * (
            2 * area**2 / (1 + area) - area**2
        )
        ends = [
            *score.interval(),
            *logit_interval(area, np.sqrt((area * (1 - area) + excess) / (slides * stable))),
        ]
        return score.value, max(min(ends), 0), min(max(ends), 1)


def selection_optimism(candidates: list[Resampled]) -> float:
    """How much the best of several scores owes to having been picked: the winner's luck, averaged over resamples."""
    draws = np.array([candidate.draws for candidate in candidates])
    draws = draws[:, ~np.isnan(draws).any(axis=0)]
    luck = draws - draws.mean(axis=1, keepdims=True)
    return max(float(np.take_along_axis(luck, draws.argmax(axis=0)[None], axis=0).mean()), 0.0)


def holm(p_values: np.ndarray) -> np.ndarray:
    """P-values corrected for the number of comparisons (Holm 1979)."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected
