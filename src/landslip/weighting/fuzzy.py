"""Intuitionistic fuzzy divergence of each class from the most landslide-prone one.

The grades are our own definition; the kernel is the usual exponential one.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np


def divergence_kernel(difference: np.ndarray | float) -> np.ndarray:
    """The divergence of two grades: 0 where they agree, 2 - 2/e where they differ by 1."""
    return 2 - (1 - difference) * np.exp(difference) - (1 + difference) * np.exp(-difference)


@dataclass(frozen=True)
class FuzzySet:
    """The set "landslide-prone" over classes. Non-membership is what the two grades leave of 1."""

    membership: np.ndarray
    hesitation: np.ndarray

    @classmethod
    def of(cls, frequency_ratio: np.ndarray, expected_landslides: np.ndarray) -> Self:
        """A class too small to expect many landslides says little against itself, so hesitates more."""
        # Bounded, so that one tiny class with a huge ratio does not flatten all the others.
        grade = frequency_ratio / (1 + frequency_ratio)
        membership = grade / grade.max()
        return cls(membership, (1 - membership) / np.sqrt(1 + expected_landslides))

    @property
    def divergence(self) -> np.ndarray:
        """From the ideal of membership 1 and non-membership 0, scaled to at most 1."""
        shortfall = 1 - self.membership
        total = divergence_kernel(shortfall) + divergence_kernel(shortfall - self.hesitation)
        return np.clip(total / (2 * divergence_kernel(1.0)), 0, 1)

    @property
    def similarity(self) -> np.ndarray:
        return 1 - self.divergence
