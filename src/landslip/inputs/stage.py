"""The jobs that bring the DEM onto the analysis grid."""

import hashlib
from pathlib import Path
from urllib.request import urlopen

import numpy as np

from landslip.config.sources import Dem, Source
from landslip.errors import InputError, blame
from landslip.inputs import geotiff
from landslip.inputs.dem import fill_voids, open_terrain
from landslip.inputs.grid import BLOCK
from landslip.progress import log


def download(url: str, sha256: str, file: Path) -> None:
    digest = hashlib.sha256()
    try:
        with urlopen(url, timeout=60) as response, file.open("wb") as copy:
            while chunk := response.read(1 << 20):
                digest.update(chunk)
                copy.write(chunk)
    except OSError as error:
        raise InputError(
            f"{url} could not be downloaded ({error}). Check the address and the connection."
        ) from None
    if digest.hexdigest() != sha256:
        raise InputError(
            f"{url} has the SHA-256 {digest.hexdigest()}, not {sha256}. It has changed, or the download was cut short."
        )


def prepare_dem(
    dem: Dem, resolution: float | None, study_area: Source | None, elevation: Path, area: Path, threads: int
) -> None:
    """Write all of the DEM in metres, and the mask of what is mapped on the analysis grid."""
    terrain = open_terrain(dem, resolution, study_area)
    whole, grid = terrain.whole, terrain.grid
    heights = np.empty(whole.shape, np.float32)
    blocks = whole.blocks(2 * BLOCK, 2 * BLOCK)
    with blame("dem", dem.shown):
        for block, values in geotiff.in_parallel(
            lambda block: terrain.raster.read(whole.part(block)), blocks, threads, "Reading the DEM"
        ):
            heights[block.toslices()] = values * np.float32(terrain.metres_per_unit)
    cells_per_dem_cell = max(terrain.raster.cell_size / whole.cell_size, 1) ** 2
    voids, filled = fill_voids(heights, round(dem.max_void_cells * round(cells_per_dem_cell, 1)))
    if voids:
        log.info("Filled %s small voids in the DEM (%s cells).", f"{voids:,}", f"{filled:,}")
    geotiff.write(elevation, whole, heights, threads)

    known = ~np.isnan(heights[whole.window_of(grid).toslices()])
    if terrain.study_area is not None:
        from landslip.inputs.vectors import Burner

        known &= Burner(np.array([terrain.study_area]))(grid) > 0
    geotiff.write(
        area,
        grid,
        known.view(np.uint8),
        threads,
        {"FILLED_VOIDS": voids, "FILLED_CELLS": filled, "DEM_CELL_SIZE_M": terrain.raster.cell_size},
    )
