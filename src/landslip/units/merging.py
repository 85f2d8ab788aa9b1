"""The clean-up that would otherwise be done by hand: slivers, stripes and needless borders go."""

import math
from collections.abc import Callable

import numpy as np
from numba import njit

from landslip.units.graph import UnitGraph
from landslip.units.pieces import connected_pieces
from landslip.units.surface import CELLS, EAST, FACING, NORTH, OUTLINE, is_plain, unit_totals

# What a long shared border is worth against a difference in aspect, which runs from 0 to 2.
BORDER_WEIGHT = 0.5
# A stripe is narrower than this share of the side of the smallest square unit.
STRIPE_WIDTH = 0.4
# Neighbours are rejoined only if that adds less aspect dispersion than this share of what a unit of
# the minimum area may hold.
REJOIN_LOSS = 0.3
# Nor may the result exceed this many minimum areas, or (unless a part did) this shape index.
REJOIN_AREA = 32
REJOIN_SHAPE = 3.0

Merged = tuple[UnitGraph, np.ndarray]


def merge_slivers(graph: UnitGraph, min_cells: float) -> Merged:
    """Merge each small or thin unit into its most similar neighbour. Returns the graph and the new ids."""
    min_width = max(1.0, STRIPE_WIDTH * math.sqrt(min_cells))

    def borders(graph: UnitGraph, _: np.ndarray) -> np.ndarray:
        cells, outline = graph.totals[CELLS], graph.totals[OUTLINE]
        return _absorbing(graph, (cells < min_cells) | (2 * cells < min_width * outline))

    return _join_all(graph, borders)


def rejoin_alike(graph: UnitGraph, min_cells: float, max_variance: float) -> Merged:
    """Join neighbours that face the same way, and neighbouring plains, while they stay compact."""

    def borders(graph: UnitGraph, _: np.ndarray) -> np.ndarray:
        cells, facing, east, north, outline = graph.totals[[CELLS, FACING, EAST, NORTH, OUTLINE]]
        return _alike_pairs(
            graph.lower, graph.higher, graph.border, cells, facing, east, north, outline,
            is_plain(graph.totals), min_cells, max_variance,
        )  # fmt: skip

    return _join_all(graph, borders)


def clip_units(ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Cut units to a mask and renumber them, so that each is again one 4-connected piece.

    A cut-off piece smaller than 95% of the units joins the neighbour with which it shares most border.
    """
    before = np.bincount(ids.ravel())
    pieces, source = connected_pieces(np.where(mask, ids, 0).astype(np.int32, copy=False))
    if len(source) == 1:
        return pieces
    graph = UnitGraph.of_raster(pieces, unit_totals(pieces, np.zeros(ids.shape, np.float32), 1.0, 0.0))
    whole = graph.totals[CELLS] == before[source]
    min_cells = np.percentile(before[1:][before[1:] > 0], 5)

    def borders(graph: UnitGraph, new_id: np.ndarray) -> np.ndarray:
        return _absorbing(graph, (graph.totals[CELLS] < min_cells) & (np.bincount(new_id, whole) == 0))

    return _join_all(graph, borders)[1][pieces]


def _join_all(graph: UnitGraph, choose: Callable[[UnitGraph, np.ndarray], np.ndarray]) -> Merged:
    new_id = np.arange(len(graph), dtype=np.int32)
    while len(borders := choose(graph, new_id)):
        graph, step = graph.join(borders)
        new_id = step[new_id]
    return graph, new_id


def _absorbing(graph: UnitGraph, sliver: np.ndarray) -> np.ndarray:
    cells, east, north, outline = (graph.totals[row] for row in (CELLS, EAST, NORTH, OUTLINE))
    best = _most_similar(
        graph.lower, graph.higher, graph.border, cells, east, north, outline, is_plain(graph.totals), sliver
    )
    slivers = np.flatnonzero(best >= 0)
    return _unchained(graph.lower, graph.higher, best, slivers[np.argsort(cells[slivers], kind="stable")])


@njit(cache=True, nogil=True)
def _length(east: float, north: float) -> float:
    return math.sqrt(east * east + north * north)


@njit(cache=True, nogil=True)
def _loss(east: np.ndarray, north: np.ndarray, a: int, b: int) -> float:
    """The aspect dispersion (cells times circular variance) that joining two units adds."""
    apart = _length(east[a], north[a]) + _length(east[b], north[b])
    return apart - _length(east[a] + east[b], north[a] + north[b])


@njit(cache=True, nogil=True)
def _most_similar(
    lower: np.ndarray,
    higher: np.ndarray,
    border: np.ndarray,
    cells: np.ndarray,
    east: np.ndarray,
    north: np.ndarray,
    outline: np.ndarray,
    plain: np.ndarray,
    sliver: np.ndarray,
) -> np.ndarray:
    """The border across which each sliver's most similar neighbour lies, or -1."""
    best = np.full(len(cells), -1, np.int32)
    least = np.full(len(cells), np.inf)
    for pair in range(len(lower)):
        a, b = lower[pair], higher[pair]
        if not (sliver[a] or sliver[b]):
            continue
        unlike = 0.0 if plain[a] and plain[b] else _loss(east, north, a, b) / min(cells[a], cells[b])
        unlike += plain[a] != plain[b]
        for unit in (a, b):
            cost = unlike - BORDER_WEIGHT * border[pair] / outline[unit]
            if sliver[unit] and cost < least[unit]:
                least[unit], best[unit] = cost, pair
    return best


@njit(cache=True, nogil=True)
def _unchained(lower: np.ndarray, higher: np.ndarray, best: np.ndarray, slivers: np.ndarray) -> np.ndarray:
    """The borders to remove in one round. A sliver that has grown, or whose choice has gone, waits."""
    grown, gone = np.zeros(len(best), np.bool_), np.zeros(len(best), np.bool_)
    for unit in slivers:
        host = lower[best[unit]] + higher[best[unit]] - unit
        if not (grown[unit] or gone[host]):
            gone[unit] = grown[host] = True
    return best[gone]


@njit(cache=True, nogil=True)
def _alike_pairs(
    lower: np.ndarray,
    higher: np.ndarray,
    border: np.ndarray,
    cells: np.ndarray,
    facing: np.ndarray,
    east: np.ndarray,
    north: np.ndarray,
    outline: np.ndarray,
    plain: np.ndarray,
    min_cells: float,
    max_variance: float,
) -> np.ndarray:
    """The borders between units that may be joined and are each other's first choice."""
    best = np.full(len(cells), -1, np.int32)
    least = np.full(len(cells), np.inf)
    for pair in range(len(lower)):
        a, b = lower[pair], higher[pair]
        area = cells[a] + cells[b]
        if plain[a] != plain[b] or area > REJOIN_AREA * min_cells:
            continue
        shape = (outline[a] + outline[b] - 2 * border[pair]) ** 2 / area
        if shape > max(4 * math.pi * REJOIN_SHAPE, (outline[a] ** 2 + outline[b] ** 2) / area):
            continue
        if plain[a]:
            cost = shape
        else:
            cost = _loss(east, north, a, b)
            varied = _length(east[a] + east[b], north[a] + north[b]) < (1 - max_variance) * (facing[a] + facing[b])
            if varied or cost > REJOIN_LOSS * max_variance * min_cells:
                continue
        for unit in (a, b):
            if cost < least[unit]:
                least[unit], best[unit] = cost, pair
    mutual = np.zeros(len(lower), np.bool_)
    for pair in range(len(lower)):
        mutual[pair] = best[lower[pair]] == pair and best[higher[pair]] == pair
    return np.flatnonzero(mutual)
