"""The memory, time and threads that each job asks for, by the size of the study."""

from dataclasses import dataclass
from math import ceil

import psutil

USABLE_MEMORY = 0.85


@dataclass(frozen=True)
class Cost:
    base_mb: int = 400
    bytes_per_cell: float = 0
    """For a job that holds whole rasters."""
    seconds_per_million: float = 1
    """On one core, with room to spare."""
    base_minutes: int = 5
    most_threads: int = 1

    def memory_mb(self, cells: int, attempt: int) -> int:
        return ceil((self.base_mb + self.bytes_per_cell * cells / 1e6) * 1.5 ** (attempt - 1))

    def minutes(self, cells: int, attempt: int) -> int:
        return ceil((self.base_minutes + self.seconds_per_million * cells / 6e7) * 2 ** (attempt - 1))

    def threads(self, cells: int) -> int:
        """A small job is mostly start-up, which one thread does as fast while other jobs use the rest."""
        return max(1, min(self.most_threads, int(cells * self.seconds_per_million / 2e7)))


COSTS = {
    "check_inputs": Cost(800),
    "download": Cost(base_minutes=120),
    "prepare_dem": Cost(500, 14, 2, most_threads=4),
    "derive_terrain": Cost(700, 0, 3, most_threads=2),
    "route_flow": Cost(600, 50, 4, most_threads=2),
    "measure_streams": Cost(700, 3, 1, most_threads=2),
    "describe_surroundings": Cost(700, 4, 3, most_threads=2),
    "follow_hillslopes": Cost(600, 11, 1, most_threads=2),
    "align_layer": Cost(800, 0, 2, most_threads=2),
    "draw_units": Cost(700, 50, 8, most_threads=2),
    "summarise_units": Cost(700, 0, 3, most_threads=4),
    "sample_cells": Cost(800, 0, 2, most_threads=4),
    "sample_units": Cost(600, 8),
    "weigh_factors": Cost(700, 0, 2, most_threads=4),
    "train_model": Cost(1200, 0, 2, 60, most_threads=4),
    "train_fold": Cost(1200, 0, 0, 120),
    "map_cells": Cost(800, 0, 15, most_threads=16),
    "map_units": Cost(600, 0, 1),
    "classify_map": Cost(600, 4, 1, most_threads=2),
    "assess_model": Cost(700),
    "compare_models": Cost(800),
    "qualify_map": Cost(1000, 0, 8, most_threads=8),
    "outline_classes": Cost(500, 12, 3),
    "draw_data": Cost(600, 0, 2),
    "draw_comparison": Cost(600),
    "write_report": Cost(700, 0, 3),
}


def machine() -> tuple[int, int]:
    """The cores that this process may use, and the memory in MB that jobs may share."""
    process = psutil.Process()
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1
    return cores, int(USABLE_MEMORY * psutil.virtual_memory().total / 1e6)
