"""The matrix on which the tree ensembles train. Few distinct thresholds make mapping quick."""

from collections.abc import Iterable

import numpy as np

from landslip.models.methods.one_hot import OneHot
from landslip.models.scorers.tree_sum import Tree, TreeSum

GOLDEN_RATIO = (1 + 5**0.5) / 2


class Bins:
    """Cuts each numeric column at its quantiles, and gives each category an indicator column."""

    def __init__(self, levels: np.ndarray | None, X: np.ndarray, weight: np.ndarray, count: int) -> None:
        self.one_hot = OneHot(levels, X, weight)
        self.levels = self.one_hot.levels
        self.edges = {
            column: _edges(X[:, column], count) for column in np.flatnonzero(self.levels == 0).tolist()
        }
        self.sources = np.repeat(np.arange(len(self.levels)), np.maximum(self.levels, 1))

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Bin numbers and indicators, for rows of categories that training saw."""
        binned = X.copy()
        for column, edges in self.edges.items():
            binned[:, column] = np.searchsorted(edges, X[:, column])
        return np.ascontiguousarray(self.one_hot.expand(binned), np.float32)

    def scorer(self, trees: Iterable[Tree], offset: float, log_odds: bool) -> TreeSum:
        """The sum of trees that were grown on `transform`, for the rows as they were before it."""
        limits = [
            np.array([2 * category]) if count else self.edges[column]
            for column, count in enumerate(self.levels)
            for category in range(max(count, 1))
        ]
        starts, thresholds = np.cumsum([0, *map(len, limits)]), np.concatenate(limits)
        unbinned = []
        for number, tree in enumerate(trees):
            split = tree.left >= 0
            columns, threshold = tree.column.clip(0), np.zeros(len(split), np.float32)
            threshold[split] = thresholds[starts[columns[split]] + tree.threshold[split].astype(np.intp)]
            threshold += self._stand_ins(number)[columns]
            unbinned.append(tree._replace(column=self.sources[columns], threshold=threshold))
        return TreeSum.of(unbinned, self.levels, offset, log_odds)

    def _stand_ins(self, tree: int) -> np.ndarray:
        """Marks the indicator, for each categorical column, that one tree takes an unseen category for.

        Each category serves in its share of the trees, evenly spread, so an unseen one scores as their mean.
        """
        marks = np.zeros(len(self.sources), np.float32)
        for column, shares in self.one_hot.shares.items():
            at = (0.5 + tree * GOLDEN_RATIO * (column + 1) ** 0.5) % 1
            marks[self.one_hot.spans[column].start + np.searchsorted(np.cumsum(shares)[:-1], at)] = 1
        return marks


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
