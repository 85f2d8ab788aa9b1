"""What the landslides and the stable ground in each class of a factor say about it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from landslip.weighting.fuzzy import FuzzySet

MIDDLE_RANK = 3.0


@dataclass(frozen=True)
class Evidence:
    """Counts by class, and the weights that follow from them (Bonham-Carter 1994).

    A count of zero has no logarithm. It is replaced by E k / (E + k), where E is the count expected if the
    class were average and k is half an observation: the posterior mean under a gamma prior. So an empty class
    always weighs against landslides, a small one hardly at all, and no other count is touched.
    """

    landslides: np.ndarray
    stable: np.ndarray
    stable_per_observation: float = 1.0
    """How many stable cells one observation stands for: 1 in a census, many in a sample."""

    def with_unseen_class(self) -> Self:
        return replace(self, landslides=np.append(self.landslides, 0), stable=np.append(self.stable, 0))

    def _shares(self, landslides: np.ndarray, stable: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Smoothed shares of all landslides and of all stable ground; both 1 where nothing is known."""
        totals = self.landslides.sum(), self.stable.sum()
        if not all(totals):
            return np.ones(len(landslides)), np.ones(len(stable))
        # Cells may carry a fraction of a landslide, and an empty class must stay below those too.
        landslide_prior = self.landslides[self.landslides > 0].min(initial=1.0) / 2 / totals[0]
        stable_prior = self.stable_per_observation / 2 / totals[1]
        slid, stood = landslides / totals[0], stable / totals[1]
        unknown = (slid == 0) & (stood == 0)
        return (
            np.where(slid > 0, slid, stood * landslide_prior / (stood + landslide_prior)) + unknown,
            np.where(stood > 0, stood, slid * stable_prior / (slid + stable_prior)) + unknown,
        )

    @cached_property
    def _others(self) -> tuple[np.ndarray, np.ndarray]:
        return self.landslides.sum() - self.landslides, self.stable.sum() - self.stable

    @cached_property
    def _inside(self) -> tuple[np.ndarray, np.ndarray]:
        return self._shares(self.landslides, self.stable)

    @cached_property
    def _outside(self) -> tuple[np.ndarray, np.ndarray]:
        return self._shares(*self._others)

    @property
    def present(self) -> np.ndarray:
        return self.landslides + self.stable > 0

    @property
    def smoothed(self) -> np.ndarray:
        """Where one of the four counts, inside or outside the class, was zero."""
        return np.any(np.array([self.landslides, self.stable, *self._others]) == 0, axis=0)

    @property
    def prevalence(self) -> float:
        return float(self.landslides.sum() / ((self.landslides.sum() + self.stable.sum()) or 1))

    @property
    def frequency_ratio(self) -> np.ndarray:
        slid, stood = self._inside
        return slid / (self.prevalence * slid + (1 - self.prevalence) * stood)

    @property
    def information_value(self) -> np.ndarray:
        return np.log(self.frequency_ratio)

    @property
    def w_plus(self) -> np.ndarray:
        return np.log(np.divide(*self._inside))

    @property
    def w_minus(self) -> np.ndarray:
        return np.log(np.divide(*self._outside))

    @property
    def contrast(self) -> np.ndarray:
        return self.w_plus - self.w_minus

    @property
    def contrast_sd(self) -> np.ndarray:
        """NaN for a class that covers nothing or everything."""
        totals = (self.landslides.sum(), self.stable.sum()) * 2
        counts = np.array([*self._inside, *self._outside]) * np.array(totals)[:, None]
        defined = self.present & (np.add(*self._others) > 0) & all(totals)
        return np.sqrt((1 / np.where(defined, counts, np.nan)).sum(axis=0))

    @property
    def studentised_contrast(self) -> np.ndarray:
        return self.contrast / self.contrast_sd

    @property
    def fuzzy(self) -> FuzzySet:
        return FuzzySet.of(self.frequency_ratio, (self.landslides + self.stable) * self.prevalence)

    @property
    def rank(self) -> np.ndarray:
        """The order of the frequency ratios, spread over the whole numbers 1 to 5."""
        ratio = self.frequency_ratio.round(9)
        levels = np.unique(ratio[self.present])
        if len(levels) < 2:
            return np.full(len(ratio), MIDDLE_RANK)
        spread = np.floor(1.5 + 4 * np.searchsorted(levels, ratio) / (len(levels) - 1))
        return np.where(self.present, spread, MIDDLE_RANK)
