"""Esri's codes of flow direction, and sums along the paths that they make."""

import numpy as np
from numba import njit

# Neighbour k has the code 2**k: east first, then clockwise. An outlet has the code 0.
ROW_STEP = np.array([0, 1, 1, 1, 0, -1, -1, -1])
COLUMN_STEP = np.array([1, 1, 0, -1, -1, -1, 0, 1])
STEPS = np.zeros((256, 2), np.int64)
"""By code: the columns and the rows to the next cell."""
STEPS[2 ** np.arange(8)] = np.column_stack([COLUMN_STEP, ROW_STEP])
DONE = 255
"""In place of a cell's count of unfinished donors, once it has passed its own sum on."""


def offsets(columns: int) -> np.ndarray:
    """By code, how far along the flattened grid the next cell lies."""
    return STEPS @ np.array([1, columns])


def sum_upslope(values: np.ndarray, direction: np.ndarray) -> None:
    """Add to each of the values, in place, those of all the cells that drain through it."""
    _carry(direction.ravel(), offsets(direction.shape[1]), values.reshape(-1))


@njit(cache=True, nogil=True)
def _carry(direction: np.ndarray, offsets: np.ndarray, values: np.ndarray) -> None:
    waiting = np.zeros(len(direction), np.uint8)
    for cell in range(len(direction)):
        if direction[cell]:
            waiting[cell + offsets[direction[cell]]] += 1
    for start in range(len(direction)):
        cell = start
        while waiting[cell] == 0 and direction[cell]:
            waiting[cell] = DONE
            below = cell + offsets[direction[cell]]
            values[below] += values[cell]
            waiting[below] -= 1
            cell = below
