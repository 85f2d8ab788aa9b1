"""Straightening of borders, which flow paths on a grid leave frayed."""

import math

import numpy as np
from numba import njit

from landslip.units.surface import CELLS, EAST, NORTH, is_plain

_PASSES = 4
# What one cell side of outline is worth against a cell's agreement with its unit's aspect (-1 to 1).
_OUTLINE_WEIGHT = 0.5


def settle_borders(ids: np.ndarray, elevation: np.ndarray, totals: np.ndarray, min_cells: float) -> None:
    """Hand border cells, in place, to the neighbour that they face like or that nearly surrounds them.

    No unit is cut in two or falls below `min_cells`, and no outline between units grows.
    """
    direction = np.where(is_plain(totals), 0, np.sign(totals[EAST] + 1j * totals[NORTH]))
    spare = totals[CELLS] - max(1, math.ceil(min_cells))
    for turn in range(_PASSES):
        _sweep(ids, elevation, direction, spare, turn % 2 == 1)


@njit(cache=True, nogil=True)
def _sweep(
    ids: np.ndarray, elevation: np.ndarray, direction: np.ndarray, spare: np.ndarray, backwards: bool
) -> None:
    rows, columns = ids.shape
    for i in range(1, rows - 1):
        for j in range(1, columns - 1):
            r, c = (rows - 1 - i, columns - 1 - j) if backwards else (i, j)
            unit = ids[r, c]
            sides = (ids[r, c + 1], ids[r + 1, c], ids[r, c - 1], ids[r - 1, c])
            own = (sides[0] == unit) + (sides[1] == unit) + (sides[2] == unit) + (sides[3] == unit)
            if own > 2 or not unit or spare[unit] < 1:
                continue
            corners = (ids[r + 1, c + 1], ids[r + 1, c - 1], ids[r - 1, c - 1], ids[r - 1, c + 1])
            holds_together = own == 1
            for k in range(4):
                holds_together |= sides[k] == unit and corners[k] == unit and sides[(k + 1) % 4] == unit
            if not holds_together:
                continue
            east, north = elevation[r, c - 1] - elevation[r, c + 1], elevation[r + 1, c] - elevation[r - 1, c]
            fall = math.sqrt(east * east + north * north)
            most, host = 0.0, unit
            for other in sides:
                shared = (sides[0] == other) + (sides[1] == other) + (sides[2] == other) + (sides[3] == other)
                if other == unit or not other or shared < own:
                    continue
                gain = _OUTLINE_WEIGHT * (shared - own)
                if fall > 0 and direction[other] != 0 and direction[unit] != 0:
                    turn = direction[other] - direction[unit]
                    gain += (east * turn.real + north * turn.imag) / fall
                if gain > most:
                    most, host = gain, other
            ids[r, c] = host
            spare[unit] -= 1
            spare[host] += 1
