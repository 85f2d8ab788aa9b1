"""A seeded particle swarm in a box, on PySwarms' back end, with that library's side effects contained."""

import threading
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np

OPTIONS = {"w": 0.7298, "c1": 1.4962, "c2": 1.4962}
"""Inertia, and the pulls towards a particle's own best and the swarm's: Clerc's constriction values."""
_GLOBALS = threading.Lock()


def _backend() -> SimpleNamespace:
    # Importing PySwarms, or making any of its objects, would replace the root logger's handlers and open
    # report.log in the working directory.
    with _GLOBALS, patch("logging.config.dictConfig"):
        from pyswarms import backend
        from pyswarms.backend.topology import Star

        return SimpleNamespace(
            Swarm=backend.Swarm,
            compute_pbest=backend.compute_pbest,
            topology=Star(),
            velocities=backend.VelocityHandler("unmodified"),
            walls=backend.BoundaryHandler("nearest"),
        )


def _seeded(seed: int, function: Callable[..., Any], *arguments: Any) -> Any:
    """PySwarms draws from NumPy's global generator, which is lent for one call and then restored."""
    with _GLOBALS:
        state = np.random.get_state()
        np.random.seed(seed)
        try:
            return function(*arguments)
        finally:
            np.random.set_state(state)


def minimise(
    cost: Callable[[np.ndarray], np.ndarray],
    start: np.ndarray,
    bounds: tuple[float, float],
    iterations: int,
    patience: int,
    tolerance: float,
    random: np.random.Generator,
) -> tuple[np.ndarray, list[float]]:
    """The best position found, and the least cost after each iteration.

    `cost` takes and `start` holds positions as (particles, dimensions). The swarm stops once `patience`
    iterations together have gained no more than `tolerance`.
    """
    backend = _backend()
    box = tuple(np.full(start.shape[1], bound) for bound in bounds)
    velocity = (random.permutation(start) - start) / 2
    swarm = backend.Swarm(start, velocity, options=OPTIONS, pbest_cost=np.full(len(start), np.inf))
    curve: list[float] = []
    while True:
        swarm.current_cost = cost(swarm.position)
        swarm.pbest_pos, swarm.pbest_cost = backend.compute_pbest(swarm)
        swarm.best_pos, swarm.best_cost = backend.topology.compute_gbest(swarm)
        curve.append(float(swarm.best_cost))
        if len(curve) == iterations or (
            len(curve) > patience and curve[-1 - patience] - curve[-1] <= tolerance
        ):
            return swarm.best_pos, curve
        seed = int(random.integers(2**32))
        swarm.velocity = _seeded(seed, backend.topology.compute_velocity, swarm, None, backend.velocities)
        moved = backend.topology.compute_position(swarm, box, backend.walls)
        # A particle that meets a wall loses the speed that would hold it there.
        swarm.velocity, swarm.position = moved - swarm.position, moved
