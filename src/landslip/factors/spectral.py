"""Normalised differences of satellite bands: NDVI, NDWI, MNDWI and NDBI."""

import numpy as np


def normalised_difference(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(first - second) / (first + second), within -1 and 1. Unknown where neither band reflects."""
    # Atmospheric correction leaves dark water and shadow slightly below zero.
    first, second = np.maximum(first, 0), np.maximum(second, 0)
    with np.errstate(invalid="ignore"):
        return (first - second) / (first + second)
