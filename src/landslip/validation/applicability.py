"""The area of applicability (Meyer and Pebesma 2021): where the ground is like some that the model learnt from."""

import numpy as np

from landslip.factors.columns import plain_columns
from landslip.factors.definition import Factor

_CHUNK = 256


class Applicability:
    """Dissimilarity is the distance to the nearest training sample, over the mean distance between them,
    in standardised factors weighted by their importance."""

    def __init__(
        self, factors: list[Factor], values: np.ndarray, importance: np.ndarray, fold: np.ndarray
    ) -> None:
        """`fold` numbers each training row's fold: the limit is learnt from distances across folds."""
        self._factors = factors
        self._importance = importance if np.nansum(importance) > 0 else np.ones(len(factors))
        parts = self._parts(values)
        self._centres = [part.mean(axis=0) for part in parts]
        # A factor of several columns is scaled as a whole, so that it counts no more than its importance.
        self._scales = [
            weight / (np.sqrt(part.var(axis=0).sum()) or 1)
            for part, weight in zip(parts, self._importance, strict=True)
        ]
        self._known = self._place(values)
        some = self._known[:: -(-len(values) // 1000)].astype(np.float64)
        squares = (some**2).sum(axis=1)
        self._typical = (
            np.sqrt(np.maximum(squares[:, None] + squares - 2 * some @ some.T, 0)).sum()
            / (len(some) * (len(some) - 1))
            or 1.0
        )
        across = (
            np.concatenate(
                [_nearest(self._known[fold == own], self._known[fold != own]) for own in np.unique(fold)]
            )
            / self._typical
        )
        first, third = np.quantile(across, [0.25, 0.75])
        self.limit = float(min(third + 1.5 * (third - first), across.max()))

    def _parts(self, values: np.ndarray) -> list[np.ndarray]:
        return [
            plain_columns(factor, column, np.array(list(factor.categories)))
            for factor, column in zip(self._factors, values.T, strict=True)
        ]

    def _place(self, values: np.ndarray) -> np.ndarray:
        scaled = zip(self._parts(values), self._centres, self._scales, strict=True)
        return np.hstack(
            [(part - centre) * scale for part, centre, scale in scaled if scale > 0], dtype=np.float32
        )

    def dissimilarity(self, values: np.ndarray) -> np.ndarray:
        return (_nearest(self._place(values), self._known) / self._typical).astype(np.float32)


def _nearest(points: np.ndarray, known: np.ndarray) -> np.ndarray:
    """|p - k|² = |p|² + (|k|² - 2 p·k), and one matrix product gives the bracket."""
    terms = np.vstack([-2 * known.T, (known**2).sum(axis=1)])
    padded = np.column_stack([points, np.ones(len(points), np.float32)])
    nearest = np.empty(len(points), np.intp)
    for start in range(0, len(points), _CHUNK):
        nearest[start : start + _CHUNK] = (padded[start : start + _CHUNK] @ terms).argmin(axis=1)
    return np.linalg.norm(points - known[nearest], axis=1)
