"""Limits between classes of a continuous variable.

Each function takes values, a class count and optional weights, and returns the rising inner limits: at most
count - 1 of them, and fewer where the values are too alike. A value equal to a limit belongs to the class
below it, as in `np.searchsorted(limits, values)`. Values that are not finite are ignored.
"""

import numpy as np

SAMPLE_SIZE = 1_000_000
"""Natural breaks and quantiles of more values than this come from a fixed random sample of them."""
CANDIDATES = 1024
"""Natural breaks are exact up to this many distinct values; beyond it, exact over this many bins."""


def _distribution(values: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values, sorted, and the weight of each."""
    values = np.ravel(values)
    weights = np.broadcast_to(1.0, values.shape) if weights is None else np.ravel(weights)
    rows = np.isfinite(values) & (weights > 0)
    if (usable := np.count_nonzero(rows)) > SAMPLE_SIZE:
        draws = SAMPLE_SIZE * len(values) // usable
        drawn = np.sort(np.random.default_rng(0).integers(len(values), size=draws))
        rows = drawn[rows[drawn]]
    distinct, index = np.unique(values[rows], return_inverse=True)
    return distinct.astype(np.float64), np.bincount(index, weights[rows])


def _between(distinct: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Limits halfway between the last value of one class and the first of the next."""
    return (distinct[starts - 1] + distinct[starts]) / 2


def natural_breaks(values: np.ndarray, count: int, weights: np.ndarray | None = None) -> np.ndarray:
    """The classes of least variance within them (Fisher 1958; Jenks 1977), by dynamic programming."""
    distinct, weight = _distribution(values, weights)
    size = len(distinct)
    if size <= count:
        return _between(distinct, np.arange(1, size))
    centred = distinct - np.average(distinct, weights=weight)
    mass, moment = (np.concatenate([[0], np.cumsum(term)]) for term in (weight, weight * centred))

    edges = np.arange(size + 1)
    if size > CANDIDATES:
        # Bins of equal weight resolve the bulk, and bins of equal width the tails.
        steps = np.linspace(0, 1, CANDIDATES // 2)
        by_weight = np.searchsorted(mass, steps * mass[-1])
        by_width = np.searchsorted(centred, centred[0] + steps * np.ptp(centred))
        by_order = np.linspace(0, size, count + 1).astype(int)
        edges = np.unique(np.concatenate([by_weight, by_width, by_order]))

    # Least variance within classes is most variance between them: the sum of moment² / mass.
    class_mass = mass[edges, None] - mass[edges]
    between = np.full(class_mass.shape, -np.inf)
    np.divide((moment[edges, None] - moment[edges]) ** 2, class_mass, out=between, where=class_mass > 0)
    best, choices = between[:, 0], []
    for _ in range(count - 1):
        totals = between + best
        choices.append(totals.argmax(axis=1))
        best = totals.max(axis=1)
    path = [len(edges) - 1]
    for choice in reversed(choices):
        path.append(choice[path[-1]])
    cuts = edges[[0, *reversed(path)]]

    # Lloyd's steps free the cuts from the bin edges, and can only lower the variance.
    for _ in range(200):
        means = np.diff(moment[cuts]) / np.diff(mass[cuts])
        moved = np.array([0, *np.searchsorted(centred, (means[:-1] + means[1:]) / 2, side="right"), size])
        if np.array_equal(moved, cuts) or (np.diff(mass[moved]) <= 0).any():
            break
        cuts = moved
    return _between(distinct, cuts[1:-1])


def quantiles(values: np.ndarray, count: int, weights: np.ndarray | None = None) -> np.ndarray:
    """Classes of equal weight, as nearly as tied values allow."""
    distinct, weight = _distribution(values, weights)
    if len(distinct) <= count:
        return _between(distinct, np.arange(1, len(distinct)))
    share_below = np.cumsum(weight)[:-1] / weight.sum()
    targets = np.arange(1, count) / count
    nearest = np.searchsorted((share_below[:-1] + share_below[1:]) / 2, targets)
    return _between(distinct, np.unique(nearest) + 1)


def equal_intervals(values: np.ndarray, count: int, weights: np.ndarray | None = None) -> np.ndarray:
    """Classes of equal width between the smallest and the largest value that has weight."""
    usable = np.isfinite(values) if weights is None else np.isfinite(values) & (weights > 0)
    if not usable.any():
        return np.empty(0)
    first = np.ravel(values)[usable.argmax()]
    low, high = (float(extreme(values, where=usable, initial=first)) for extreme in (np.min, np.max))
    return np.linspace(low, high, count + 1)[1:-1] if high > low else np.empty(0)


BREAK_METHODS = {"natural_breaks": natural_breaks, "quantiles": quantiles, "equal_intervals": equal_intervals}
