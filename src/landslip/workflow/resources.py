"""The memory, time and threads that each job asks for, by the size of the study."""

import hashlib
import os
import platform
import re
from dataclasses import dataclass
from math import ceil, sqrt
from pathlib import Path

import psutil

from landslip.errors import InputError
from landslip.workflow.digests import STATE

USABLE_MEMORY = 0.85
_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


@dataclass(frozen=True)
class Cost:
    base_mb: int = 400
    bytes_per_cell: float = 0
    """For a job that holds whole rasters."""
    seconds_per_million: float = 1
    """On one core, with room to spare."""
    base_minutes: int = 5
    most_threads: int = 1
    thread_mb: int = 0
    """For the block that each thread holds."""

    def memory_mb(self, cells: int, attempt: int, threads: int = 1) -> int:
        first = self.base_mb + self.thread_mb * threads + self.bytes_per_cell * cells / 1e6
        return ceil(first * 1.5 ** (attempt - 1))

    def minutes(self, cells: int, attempt: int) -> int:
        return ceil((self.base_minutes + self.seconds_per_million * cells / 6e7) * 2 ** (attempt - 1))

    def threads(self, cells: int) -> int:
        """A small job is mostly start-up, which one thread does as fast while other jobs use the rest."""
        return max(1, min(self.most_threads, int(cells * self.seconds_per_million / 2e7)))


COSTS = {
    "check_inputs": Cost(800),
    "download": Cost(base_minutes=120),
    "prepare_dem": Cost(300, 10, 2, most_threads=4),
    "derive_terrain": Cost(450, 0, 3, most_threads=2),
    "route_flow": Cost(500, 40, 4, most_threads=2),
    "measure_streams": Cost(350, 9, 1, most_threads=2),
    "describe_surroundings": Cost(600, 4, 3, most_threads=2),
    "follow_hillslopes": Cost(600, 13, 1, most_threads=2),
    "align_layer": Cost(800, 0, 2, most_threads=2),
    "draw_units": Cost(500, 46, 8, most_threads=2),
    "summarise_units": Cost(250, 3, 3, most_threads=4, thread_mb=280),
    "sample_cells": Cost(600, 0, 2, most_threads=4, thread_mb=150),
    "sample_units": Cost(600, 10),
    "weigh_factors": Cost(450, 0, 2, most_threads=4, thread_mb=180),
    "train_model": Cost(700, 0, 2, 60, most_threads=4, thread_mb=100),
    "train_fold": Cost(650, 0, 0, 120, thread_mb=50),
    "map_cells": Cost(550, 0, 15, most_threads=12, thread_mb=120),
    "digest_tiles": Cost(400, 0, 1, most_threads=4),
    "map_tile": Cost(500, 0, 15, most_threads=4, thread_mb=120),
    "assemble_map": Cost(600, 0, 1, most_threads=4),
    "compare_edition": Cost(900, 0, 1),
    "map_units": Cost(600, 0, 1),
    "classify_map": Cost(600, 4, 1, most_threads=2),
    "assess_model": Cost(700),
    "compare_models": Cost(800),
    "qualify_map": Cost(750, 0, 8, most_threads=8, thread_mb=150),
    "outline_classes": Cost(500, 12, 3),
    "draw_maps": Cost(500),
    "draw_unit_quality": Cost(500),
    "draw_data": Cost(600, 0, 2),
    "draw_comparison": Cost(600),
    "write_report": Cost(700, 0, 3),
}


def machine() -> tuple[int, int]:
    """The cores that this process may use, and its machine's or container's memory in MB."""
    process = psutil.Process()
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1
    limits = [path.read_text().strip() for path in _CONTAINER_LIMITS if path.exists()]
    return cores, min([psutil.virtual_memory().total, *map(int, filter(str.isdigit, limits))]) // 10**6


def require_memory(scripts: set[str], cells: int, allowed_mb: int) -> None:
    """Refuse a local run whose largest job fits neither the machine nor what the user has `allowed`."""
    available = max(machine()[1], allowed_mb)
    growing = {script: cost for script, cost in COSTS.items() if script in scripts and cost.bytes_per_cell}
    for script, cost in sorted(growing.items(), key=lambda item: -item[1].memory_mb(cells, 1)):
        if (needed := cost.memory_mb(cells, 1)) > available:
            fitting = max(available - cost.base_mb, 1) * 1e6 / cost.bytes_per_cell
            raise InputError(
                f"the DEM has {cells / 1e6:,.0f} million cells, for which the step {script} needs about "
                f"{needed / 1e3:.1f} GB of memory, and this machine has {available / 1e3:.1f} GB. Make `resolution` "
                f"{ceil(10 * sqrt(cells / fitting)) / 10} times as coarse, crop the DEM, or use a larger machine or "
                f"a cluster. To try anyway, add --resources mem_mb={needed}."
            )


def _processor() -> str:
    """A short name for this model of CPU and its instruction sets."""
    facts = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else platform.processor()
    lines = set(re.findall(r"^(?:model name|flags|Features|CPU part)\s*:.*", facts, re.MULTILINE))
    return f"{platform.machine()}-{hashlib.sha256(repr(sorted(lines)).encode()).hexdigest()[:8]}"


def place_compile_cache(on_cluster: bool) -> None:
    """Give Numba a writable folder for each kind of CPU, where the install is read-only or shared.

    Numba numbers the files of a shared cache without a lock, so two kinds of node that compile at once can be
    handed each other's machine code.
    """
    if on_cluster or not os.access(Path(__file__).parent, os.W_OK):
        base = Path(os.environ.get("NUMBA_CACHE_DIR") or STATE / "numba").resolve()
        processor = _processor()
        os.environ["NUMBA_CACHE_DIR"] = str(base if base.name == processor else base / processor)
