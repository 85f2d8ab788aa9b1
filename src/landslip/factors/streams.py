"""The DEM's own streams, as pieces for `proximity`."""

import numpy as np

from landslip.factors.directions import STEPS


def stream_pieces(rows: np.ndarray, columns: np.ndarray, direction: np.ndarray | None = None) -> np.ndarray:
    """Stream cells as points or, given their directions, as lines to the next cell downstream."""
    start = np.column_stack([columns, rows]).astype(np.float32) + np.float32(0.5)
    return np.hstack([start, start if direction is None else start + STEPS.astype(np.float32)[direction]])
