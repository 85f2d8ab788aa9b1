"""The weighted overlay: a model's factor importances times the ranks of the factors' classes."""

import numpy as np

from landslip.models.encoding import Classed, Encoded, Encoding
from landslip.models.scorers.base import Scorer
from landslip.models.scorers.total import Total
from landslip.samples.ranks import auc

SHUFFLES = 3


def importance_shares(
    scorer: Scorer, sources: list[int], X: np.ndarray, y: np.ndarray, weight: np.ndarray, seed: int
) -> np.ndarray:
    """Each column's share of the AUC that shuffling loses on the training rows; equal if none loses any."""
    random = np.random.default_rng(seed)
    intact = auc(scorer.score(X), y, weight)
    losses = np.zeros(len(sources))
    for number, source in enumerate(sources):
        shuffled = X.copy(order="F")
        for _ in range(SHUFFLES):
            shuffled[:, source] = random.permutation(X[:, source])
            losses[number] += intact - auc(scorer.score(shuffled), y, weight)
    losses = np.maximum(losses, 0) if losses.max() > 0 else np.ones(len(sources))
    return losses / losses.sum()


def weighted_overlay(ranks: list[tuple[int, Classed]], shares: np.ndarray) -> Encoded:
    """Scores 0 where every factor has rank 1, and 1 where every factor has rank 5."""
    steps = [
        Classed(step.classes, (share * (step.values - 1) / 4).astype(np.float32), "weighted rank")
        for (_, step), share in zip(ranks, shares, strict=True)
    ]
    unscaled = np.zeros(len(steps), np.float32)
    return Encoded(Encoding([*steps], [source for source, _ in ranks], unscaled, unscaled), Total())
