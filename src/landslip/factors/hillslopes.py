"""Where a cell lies along its flow path. Directions are Esri codes, as `routing` gives them."""

import numpy as np
from numba import njit

from landslip.factors.routing import COLUMN_STEP, ROW_STEP

_DONE = 255


def _offsets(columns: int) -> np.ndarray:
    """By direction code, how far along the flattened grid the next cell lies."""
    offsets = np.zeros(256, np.int64)
    offsets[2 ** np.arange(8)] = ROW_STEP * columns + COLUMN_STEP
    return offsets


def height_above_drainage(elevation: np.ndarray, direction: np.ndarray, channel: np.ndarray) -> np.ndarray:
    """The drop along the flow path to the first channel cell (Rennó et al. 2008), or to where flow leaves the DEM.

    The floor of a depression, which may lie below its channel, gets 0.
    """
    base = np.where(channel | (direction == 0), elevation, np.float32(np.nan))
    _follow(direction.ravel(), _offsets(direction.shape[1]), base.ravel())
    return np.maximum(np.subtract(elevation, base, out=base), 0, out=base)


@njit(cache=True, nogil=True)
def _follow(direction: np.ndarray, offsets: np.ndarray, base: np.ndarray) -> None:
    """Give each NaN the first number downstream. No path is walked more than twice."""
    for start in range(len(base)):
        end = start
        while np.isnan(base[end]) and direction[end]:
            end += offsets[direction[end]]
        cell = start
        while cell != end:
            base[cell] = base[end]
            cell += offsets[direction[cell]]


def sum_upslope(values: np.ndarray, direction: np.ndarray) -> None:
    """Add to each of the values, in place, those of all the cells that drain through it."""
    _carry(direction.ravel(), _offsets(direction.shape[1]), values.reshape(-1))


@njit(cache=True, nogil=True)
def _carry(direction: np.ndarray, offsets: np.ndarray, values: np.ndarray) -> None:
    waiting = np.zeros(len(direction), np.uint8)
    for cell in range(len(direction)):
        if direction[cell]:
            waiting[cell + offsets[direction[cell]]] += 1
    for start in range(len(direction)):
        cell = start
        while waiting[cell] == 0 and direction[cell]:
            waiting[cell] = _DONE
            below = cell + offsets[direction[cell]]
            values[below] += values[cell]
            waiting[below] -= 1
            cell = below
