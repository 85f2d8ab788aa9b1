"""A factor as columns of plain numbers, for measures of distance and correlation that no model fits."""

import numpy as np

from landslip.factors.definition import Factor


def plain_columns(factor: Factor, values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Categories as an indicator for each of `codes`, a direction as sine and cosine, a skewed factor as its log."""
    if factor.kind == "categorical":
        return (values[:, None] == codes).astype(values.dtype)
    if factor.kind == "circular":
        angle = np.radians(values)
        return np.column_stack([np.sin(angle), np.cos(angle)]) * (values >= 0)[:, None]
    return (np.log1p(np.maximum(values, 0)) if factor.skewed else values)[:, None]
