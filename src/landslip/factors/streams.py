"""The DEM's own streams, as pieces for `proximity`."""

import numpy as np

from landslip.factors.routing import COLUMN_STEP, ROW_STEP

# Columns and rows moved for each Esri direction code; an outlet, code 0, stays where it is.
_STEPS = np.zeros((256, 2), np.float32)
_STEPS[2 ** np.arange(8)] = np.column_stack([COLUMN_STEP, ROW_STEP])


def stream_pieces(rows: np.ndarray, columns: np.ndarray, direction: np.ndarray | None = None) -> np.ndarray:
    """Stream cells as points or, given their directions, as lines to the next cell downstream."""
    start = np.column_stack([columns, rows]).astype(np.float32) + np.float32(0.5)
    return np.hstack([start, start if direction is None else start + _STEPS[direction]])
