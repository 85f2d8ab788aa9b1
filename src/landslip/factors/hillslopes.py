"""How high a cell lies above the channel that it drains to."""

import numpy as np
from numba import njit

from landslip.factors.directions import offsets


def height_above_drainage(elevation: np.ndarray, direction: np.ndarray, channel: np.ndarray) -> np.ndarray:
    """The drop along the flow path to the first channel cell (Rennó et al. 2008), or to where flow leaves the DEM.

    The floor of a depression, which may lie below its channel, gets 0.
    """
    base = np.where(channel | (direction == 0), elevation, np.float32(np.nan))
    _follow(direction.ravel(), offsets(direction.shape[1]), base.ravel())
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
