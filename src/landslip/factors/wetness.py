"""Indices of how much water passes a cell, and how fast."""

import numpy as np

MIN_GRADIENT = 0.001
"""The floor under tan(slope), so that level ground has a wetness."""


def twi_and_spi(cells: np.ndarray, slope_deg: np.ndarray, cell_size: float) -> tuple[np.ndarray, np.ndarray]:
    """ln(a / tan b) (Beven and Kirkby 1979) and a tan b (Moore et al. 1991), with a = cells x cell size."""
    catchment = cells.astype(np.float32) * np.float32(cell_size)
    gradient = np.maximum(np.tan(slope_deg * np.float32(np.pi / 180)), np.float32(MIN_GRADIENT))
    return np.log(catchment / gradient), catchment * gradient
