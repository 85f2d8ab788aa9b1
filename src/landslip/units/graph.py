"""Units as a graph, so that they can be merged and judged without another pass over the cells."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from landslip.units.pieces import shared_sides
from landslip.units.surface import OUTLINE


@dataclass(frozen=True)
class UnitGraph:
    """Units by id, and each pair that shares a border. Id 0 is nodata, and touches nothing."""

    totals: np.ndarray
    """Sums over each unit's cells, as `unit_totals` gives them."""

    lower: np.ndarray
    higher: np.ndarray
    border: np.ndarray
    """For each pair: the two ids, and the number of cell sides between them."""

    @classmethod
    def of_raster(cls, ids: np.ndarray, totals: np.ndarray) -> "UnitGraph":
        lower, higher = shared_sides(ids)
        return cls._of_sides(totals, lower, higher, np.ones(len(lower), np.int32))

    @classmethod
    def _of_sides(
        cls, totals: np.ndarray, lower: np.ndarray, higher: np.ndarray, sides: np.ndarray
    ) -> "UnitGraph":
        count = totals.shape[1]
        pairs = coo_array((sides, (lower, higher)), shape=(count, count)).tocsr().tocoo()
        return cls(totals, pairs.row, pairs.col, pairs.data)

    def __len__(self) -> int:
        return int(self.totals.shape[1])

    def join(self, borders: np.ndarray) -> tuple["UnitGraph", np.ndarray]:
        """Remove the given borders (a mask or indices). Returns the new graph, and each old id's new one."""
        lower, higher = self.lower[borders], self.higher[borders]
        links = coo_array((np.ones(len(lower)), (lower, higher)), shape=(len(self), len(self)))
        count, new_id = connected_components(links, directed=False)
        totals = group_totals(self.totals, new_id, count)
        first, second = new_id[self.lower], new_id[self.higher]
        kept = first != second
        totals[OUTLINE] -= 2 * np.bincount(first[~kept], self.border[~kept], count)
        first, second = first[kept], second[kept]
        sides = self.border[kept]
        return self._of_sides(totals, np.minimum(first, second), np.maximum(first, second), sides), new_id


def group_totals(totals: np.ndarray, group: np.ndarray, count: int) -> np.ndarray:
    """Add up the columns of each group."""
    summed = np.empty((len(totals), count))
    index = group.astype(np.intp, copy=False)
    for row, values in enumerate(totals):
        summed[row] = np.bincount(index, values, count)
    return summed
