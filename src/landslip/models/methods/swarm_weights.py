"""A perceptron's connection weights found by a particle swarm."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from landslip.config.tuning import TuningSettings
from landslip.models.methods.mlp import Perceptron
from landslip.models.methods.one_hot import OneHot
from landslip.models.scorers.network import ACTIVATIONS, Network
from landslip.models.swarm import minimise

BOUND = 3.0
"""On standardised inputs, a larger weight would only saturate its unit."""
FIRST_SPREAD = 0.5


def swarm_weights(
    perceptron: Perceptron,
    X: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    settings: TuningSettings,
    seed: int = 0,
    threads: int = 1,
) -> tuple[Network, pd.DataFrame]:
    """The network of least log loss plus weight decay on these encoded rows, and the convergence curve.

    With `polish`, back-propagation carries on from the swarm's best, and the perceptron's own fit is kept
    unless that beats it.
    """
    one_hot = OneHot(perceptron.levels, X, weight)
    inputs, sign = one_hot.expand(X).astype(np.float32), (1 - 2 * y).astype(np.float32)
    sizes = [inputs.shape[1], *perceptron.hidden_sizes(X.shape[1]), 1]
    shapes = [(before + 1, after) for before, after in pairwise(sizes)]
    ends = np.cumsum([rows * columns for rows, columns in shapes])

    def layers(position: np.ndarray) -> list[np.ndarray]:
        """Each (inputs + 1, units), with the biases last."""
        parts = np.split(position.astype(np.float32), ends[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def loss(position: np.ndarray) -> float:
        values, decay = inputs, 0.0
        for depth, layer in enumerate(layers(position)):
            active = ACTIVATIONS[perceptron.activation](values) if depth else values
            values = active @ layer[:-1] + layer[-1]
            decay += float((layer[:-1] ** 2).sum())
        return (weight @ np.logaddexp(0, sign * values[:, 0]) + perceptron.alpha * decay / 2) / weight.sum()

    particles, iterations, patience = settings.budget
    random = np.random.default_rng(seed)
    start = random.uniform(-FIRST_SPREAD, FIRST_SPREAD, (particles, ends[-1]))
    with ThreadPoolExecutor(threads) as pool:

        def cost(swarm: np.ndarray) -> np.ndarray:
            return np.array(list(pool.map(loss, swarm)))

        best, losses = minimise(
            cost, start, (-BOUND, BOUND), iterations, patience, settings.tolerance, random
        )
    if settings.polish:
        network = perceptron.fit(X, y, weight).network_
        untuned = _position(network)
        _carry_on(network, layers(best), inputs, y, weight)
        best = min(untuned, best, _position(network), key=loss)
    found = layers(best)
    weights = one_hot.layers([layer[:-1] for layer in found], [layer[-1] for layer in found])
    steps = np.arange(1, len(losses) + 1)
    curve = pd.DataFrame(
        {"iteration": steps, "measure": "log_loss", "best": losses, "fits": steps * particles}
    )
    return Network(one_hot.levels, weights, perceptron.activation, True), curve


def _position(network: MLPClassifier) -> np.ndarray:
    return np.concatenate(
        [np.vstack(layer).ravel() for layer in zip(network.coefs_, network.intercepts_, strict=True)]
    )


def _carry_on(
    network: MLPClassifier, layers: list[np.ndarray], inputs: np.ndarray, y: np.ndarray, weight: np.ndarray
) -> None:
    """Train a fitted network again, from these weights."""
    network.coefs_ = [layer[:-1].astype(float) for layer in layers]
    network.intercepts_ = [layer[-1].astype(float) for layer in layers]
    # Stochastic solvers would stop at once for not beating the earlier fit.
    network.best_loss_ = np.inf
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        network.set_params(warm_start=True).fit(inputs.astype(float), y, weight)
