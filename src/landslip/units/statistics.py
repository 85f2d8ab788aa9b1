"""A factor's summary over each unit, gathered block by block."""

import numpy as np

from landslip.factors.definition import FLAT, Factor


class Summary:
    """The mean and standard deviation; for aspect, the mean direction and circular variance; for categories,
    the majority and its share. Arrays are indexed by unit id, and are NaN for a unit with no values."""

    def __init__(self, factor: Factor, units: int) -> None:
        self._factor, self._codes = factor, np.array(sorted(factor.categories), np.float32)
        self._sums = np.zeros((units + 1, len(self._codes) or 4))

    def add(self, ids: np.ndarray, values: np.ndarray) -> None:
        known = (ids > 0) & ~np.isnan(values)
        if not known.any():
            return
        ids, values = ids[known].astype(np.intp), values[known]
        first, width = ids.min(), self._sums.shape[1]
        ids -= first
        sums = self._sums[first : first + ids.max() + 1]
        if self._factor.kind == "categorical":
            sums += np.bincount(
                ids * width + np.searchsorted(self._codes, values), minlength=sums.size
            ).reshape(sums.shape)
            return
        if self._factor.kind == "circular":
            angle, facing = values * np.float32(np.pi / 180), values != FLAT
            terms = [None, np.sin(angle) * facing, np.cos(angle) * facing, facing]
        else:
            terms = [None, values, values.astype(np.float64) ** 2]
        for column, term in enumerate(terms):
            sums[:, column] += np.bincount(ids, term, len(sums))

    def cells(self) -> np.ndarray:
        return self._sums.sum(axis=1) if self._factor.kind == "categorical" else self._sums[:, 0]

    def result(self) -> tuple[np.ndarray, np.ndarray]:
        """The typical value, and the spread."""
        count = self.cells()
        with np.errstate(invalid="ignore", divide="ignore"):
            if self._factor.kind == "categorical":
                typical = self._codes[self._sums.argmax(axis=1)]
                spread = self._sums.max(axis=1) / count
            elif self._factor.kind == "circular":
                _, east, north, facing = self._sums.T
                typical = np.where(facing > 0, np.degrees(np.arctan2(east, north)) % 360, FLAT)
                spread = 1 - np.hypot(east, north) / facing
            else:
                _, total, squares, _ = self._sums.T
                typical = total / count
                spread = np.sqrt(np.maximum(squares / count - typical**2, 0))
        return np.where(count > 0, typical, np.nan).astype(np.float32), spread.astype(np.float32)
