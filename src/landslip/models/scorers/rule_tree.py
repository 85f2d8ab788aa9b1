"""The score of one decision tree whose nodes may have many branches."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from landslip.models.scorers.base import require, require_array, require_levels

STOP = 0
"""In place of a child, for a category that training never brought here. The root is no node's child."""


@dataclass(frozen=True, eq=False)
class RuleTree:
    levels: np.ndarray
    column: np.ndarray
    """What each node splits on."""
    starts: np.ndarray
    """Where each node's branches begin, and then where the last end. A leaf has none."""
    limits: np.ndarray
    """Per branch of a numeric split, the largest value that takes it. The last branch takes all others."""
    children: np.ndarray
    """Per branch. A categorical split has a branch for each category, and a last for an unseen one."""
    value: np.ndarray

    def score(self, X: np.ndarray) -> np.ndarray:
        rows = np.require(X, np.float32, ["C", "W"])
        return self.value[_descend(rows, self.levels, self.column, self.starts, self.limits, self.children)]

    def check(self, columns: int) -> None:
        require_levels(self.levels, columns)
        require_array(self.value, np.float32, (None,), "tree")
        nodes = len(self.value)
        require_array(self.column, np.int64, (nodes,), "tree")
        require_array(self.starts, np.int64, (nodes + 1,), "tree")
        branches = np.diff(self.starts)
        require(nodes > 0 and self.starts[0] == 0 and (branches >= 0).all(), "tree")
        require_array(self.limits, np.float32, (self.starts[-1],), "tree")
        require_array(self.children, np.int64, (self.starts[-1],), "tree")
        require(((self.column >= 0) & (self.column < columns)).all(), "tree")
        # Children come after their parents, so every descent ends.
        onward = (self.children > np.repeat(np.arange(nodes), branches)) & (self.children < nodes)
        require((onward | (self.children == STOP)).all(), "tree")


@njit(cache=True, nogil=True)
def _descend(
    X: np.ndarray,
    levels: np.ndarray,
    column: np.ndarray,
    starts: np.ndarray,
    limits: np.ndarray,
    children: np.ndarray,
) -> np.ndarray:
    reached = np.empty(len(X), np.int64)
    for row in range(len(X)):
        node = 0
        while starts[node] < starts[node + 1]:
            first, last, value = starts[node], starts[node + 1] - 1, X[row, column[node]]
            if levels[column[node]]:
                branch = first + np.int64(value) if 0 <= value < last - first else last
            else:
                branch = first
                for index in range(first, last):
                    branch += value > limits[index]
            if children[branch] == STOP:
                break
            node = children[branch]
        reached[row] = node
    return reached
