"""Angles to the ground in sight of a cell, along the eight compass directions."""

from math import hypot

import numpy as np

PROBES = 8
"""Heights read along each line, closer together near the cell. The cost is then the same at any radius."""
_DIRECTIONS = [(0, 1), (1, 1), (1, 0), (1, -1)]


def sight_halo(radius_m: float, cell_size: float) -> int:
    return max(round(radius_m / cell_size), 1)


def sightlines(elevation: np.ndarray, cell_size: float, radius_m: float) -> dict[str, np.ndarray]:
    """In degrees: the steepest line down and up, and the negative openness of Yokoyama et al. (2002).

    That is the mean angle from straight down to the lowest line of sight: 90 on any plane, and less on a spur.
    `elevation` has a halo of `sight_halo`. A line with no known ground continues the opposite one.
    """
    halo = sight_halo(radius_m, cell_size)
    rows, columns = (size - 2 * halo for size in elevation.shape)
    height = elevation[halo:-halo, halo:-halo]

    def gradients(down: int, right: int) -> tuple[np.ndarray, np.ndarray]:
        stride = hypot(down, right) * cell_size
        low, high = np.full((2, rows, columns), np.nan, np.float32)
        for steps in np.unique(np.geomspace(1, max(radius_m / stride, 1), PROBES).round().astype(int)):
            top, left = halo + down * steps, halo + right * steps
            gradient = elevation[top : top + rows, left : left + columns] - height
            gradient *= np.float32(1 / (steps * stride))
            np.fmin(low, gradient, out=low)
            np.fmax(high, gradient, out=high)
        return low, high

    lowest, highest, angles = np.zeros((3, rows, columns), np.float32)
    for down, right in _DIRECTIONS:
        ahead, behind = gradients(down, right), gradients(-down, -right)
        for (low, high), (other_low, other_high) in (ahead, behind), (behind, ahead):
            unknown = np.isnan(low)
            low = np.where(unknown, -other_high, low)
            high = np.where(unknown, -other_low, high)
            np.fmin(lowest, low, out=lowest)
            np.fmax(highest, high, out=highest)
            np.add(angles, np.arctan(low), out=angles, where=~np.isnan(low))
    results = {
        "steepest_descent": np.degrees(np.arctan(np.abs(lowest))),
        "steepest_ascent": np.degrees(np.arctan(highest)),
        "negative_openness": 90 + np.degrees(angles) / 8,
    }
    return {name: np.where(np.isnan(height), np.float32(np.nan), values) for name, values in results.items()}
