"""The score of a feed-forward network: a perceptron, or a normalised RBF network."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import njit

from landslip.models.scorers.base import logistic, require, require_array, require_levels

# Cells at a time, so that a layer's inputs and one of its units stay in the first-level cache.
TILE = 512


def softmax(values: np.ndarray) -> np.ndarray:
    """Over the first axis, adding in order: NumPy's own sum changes its order for a single column."""
    values = np.exp(np.maximum(values - values.max(axis=0), -60))
    return values / sum(values)


ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "tanh": np.tanh,
    "relu": lambda values: np.maximum(values, 0),
    "logistic": logistic,
    "softmax": softmax,
}


@dataclass(frozen=True, eq=False)
class Network:
    levels: np.ndarray
    layers: list[np.ndarray]
    """(units, inputs + 1), ending in the bias. In the first, each category, seen or not, has an input."""
    activation: str
    log_odds: bool
    """Whether the output is log-odds, or else the score itself."""

    def score(self, X: np.ndarray) -> np.ndarray:
        scores = np.empty(len(X), np.float32)
        for start in range(0, len(X), 4 * TILE):
            values = np.array(X[start : start + 4 * TILE].T, np.float32, order="C")
            values = _layer(values, self.levels, self.layers[0])
            for layer in self.layers[1:]:
                values = _layer(ACTIVATIONS[self.activation](values), np.zeros(len(values), np.int64), layer)
            scores[start : start + 4 * TILE] = values[0]
        return logistic(scores) if self.log_odds else scores.clip(0, 1)

    def check(self, columns: int) -> None:
        require_levels(self.levels, columns)
        require(self.activation in ACTIVATIONS and len(self.layers[-1]) == 1, "network")
        inputs = self.levels.sum() + columns
        for layer in self.layers:
            require_array(layer, np.float32, (None, inputs + 1), "network weights")
            inputs = len(layer)


@njit(cache=True, nogil=True)
def _layer(inputs: np.ndarray, levels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A matrix product that rounds each cell the same way wherever it stands, which BLAS does not promise."""
    outputs = np.empty((len(weights), inputs.shape[1]), np.float32)
    categories = np.zeros((len(levels), TILE), np.uint32)
    for start in range(0, inputs.shape[1], TILE):
        for column, count in enumerate(levels):
            if count:
                for cell, value in enumerate(inputs[column, start : start + TILE]):
                    categories[column, cell] = np.int64(value) if 0 <= value < count else count
        for unit in range(len(weights)):
            total, bias, first = outputs[unit, start : start + TILE], weights[unit, -1], 0
            for cell in range(len(total)):
                total[cell] = bias
            for column, count in enumerate(levels):
                if count:
                    terms = weights[unit, first:]
                    for cell in range(len(total)):
                        total[cell] += terms[categories[column, cell]]
                else:
                    values, weight = inputs[column, start : start + TILE], weights[unit, first]
                    for cell in range(len(total)):
                        total[cell] += weight * values[cell]
                first += count + 1
    return outputs
