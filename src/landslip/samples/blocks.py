"""Spatial blocks: squares large enough that held-out landslides are not mere neighbours of training ones."""

from math import sqrt

import numpy as np

from landslip.samples.table import Rows

FEWEST_BLOCKS, MOST_BLOCKS = 25, 100
UNCORRELATED = 0.05
_PAIRS_OF = 1000


def clustering_range(samples: Rows, longest: float) -> float:
    """The distance at which being a landslide no longer says that a neighbour is one: where Moran's I fades."""
    sides = [np.flatnonzero(samples.label == label) for label in (0, 1)]
    chosen = np.concatenate([side[:: -(-len(side) // _PAIRS_OF)] for side in sides])
    x, y, label = samples.x[chosen], samples.y[chosen], samples.label[chosen]
    weight = 1 / np.bincount(label)[label]
    first, second = np.nonzero(samples.group[chosen, None] < samples.group[chosen])
    lag = (np.hypot(x[first] - x[second], y[first] - y[second]) / longest * 20).astype(int).clip(max=20)
    pair = weight[first] * weight[second]
    alike = np.bincount(lag, np.where(label[first] == label[second], pair, -pair), 21)
    faded = alike[:20] < UNCORRELATED * np.bincount(lag, pair, 21)[:20]
    return float(np.argmax(faded) + 1) / 20 * longest if faded.any() else longest


def block_numbers(x: np.ndarray, y: np.ndarray, size: float, seed: int) -> np.ndarray:
    shift_x, shift_y = np.random.default_rng(seed).random(2)
    return (np.floor(x / size + shift_x) * 2**26 + np.floor(y / size + shift_y)).astype(np.int64)


def choose_block_size(samples: Rows, area_m2: float, seed: int) -> tuple[float, float]:
    """The block size and the clustering range, in metres.

    The size is that range, kept within 25 to 100 blocks over the area, and made smaller only where the
    landslides would otherwise fill too few blocks to be dealt into folds.
    """
    reach = clustering_range(samples, sqrt(area_m2 / FEWEST_BLOCKS))
    size = max(reach, sqrt(area_m2 / MOST_BLOCKS))
    slides = samples[samples.label == 1]
    wanted = min(10, int(0.75 * len(np.unique(slides.group))))
    for _ in range(10):
        size = float(f"{size:.2g}")
        if len(np.unique(block_numbers(slides.x, slides.y, size, seed))) >= wanted:
            break
        size *= 0.8
    return size, reach
