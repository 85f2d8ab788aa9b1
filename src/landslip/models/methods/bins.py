"""Factors as ordered bins, on which the tree ensembles train. Few distinct thresholds make mapping quick."""

import numpy as np

from landslip.models.methods.one_hot import column_levels
from landslip.models.scorers.tree_sum import Tree


class Bins:
    """Cuts each numeric column at its quantiles, and orders each column's categories by their landslide rate.

    For two classes, the best split of categories into two groups is a cut in that order (Breiman et al. 1984).
    """

    def __init__(
        self, levels: np.ndarray | None, X: np.ndarray, y: np.ndarray, weight: np.ndarray, count: int
    ) -> None:
        self.levels = column_levels(levels, X)
        self.tables = {
            column: _category_rates(X[:, column].astype(np.intp), self.levels[column], y, weight)
            for column in np.flatnonzero(self.levels)
        }
        self.ranks = np.concatenate([np.empty(0, np.float32), *self.tables.values()])
        self.edges = [_edges(values, count) for values in self._ordered(X)]

    def _ordered(self, X: np.ndarray) -> list[np.ndarray]:
        return [
            self.tables[column][values.astype(np.intp)] if column in self.tables else values
            for column, values in enumerate(X.T)
        ]

    def transform(self, X: np.ndarray) -> np.ndarray:
        pairs = zip(self.edges, self._ordered(X), strict=True)
        return np.array([np.searchsorted(edges, values) for edges, values in pairs], np.float32).T

    def unbinned(self, tree: Tree) -> Tree:
        """The same tree with thresholds on the values that were binned."""
        starts = np.cumsum([0, *map(len, self.edges)])
        split = tree.left >= 0
        threshold = np.zeros(len(split), np.float32)
        threshold[split] = np.concatenate(self.edges)[
            starts[tree.column[split]] + tree.threshold[split].astype(np.intp)
        ]
        return tree._replace(threshold=threshold)


def _edges(values: np.ndarray, count: int) -> np.ndarray:
    """At most `count - 1` limits, each midway between two neighbouring values."""
    distinct = np.unique(values)
    below = np.arange(len(distinct))
    if len(distinct) > count:
        quantiles = np.quantile(values, np.arange(1, count) / count, method="lower")
        below = np.unique(np.searchsorted(distinct, quantiles).clip(max=len(distinct) - 2))
    below = below[below < len(distinct) - 1]
    middle = distinct[below] / 2 + distinct[below + 1] / 2
    return np.where(middle < distinct[below + 1], middle, distinct[below])


def _category_rates(index: np.ndarray, levels: int, y: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Each category's landslide rate less the overall one, moved towards 0 by its standard error.

    Categories that differ by no more than chance thus tie at 0, with an unseen one, and no tree can tell them
    apart. Otherwise many thin categories would spell out the training labels.
    """
    overall = np.average(y, weights=weight)
    total = np.maximum(np.bincount(index, weight, levels + 1), 1e-300)
    excess = np.bincount(index, weight * (y - overall), levels + 1)
    # By chance, a category would hold its share of the rows of each class.
    share = total / weight.sum()
    error = np.sqrt(share * (1 - share).clip(0) * ((weight * (y - overall)) ** 2).sum())
    return (np.sign(excess) * np.maximum(np.abs(excess) - error, 0) / total).astype(np.float32)
