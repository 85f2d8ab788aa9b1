"""The job that brings the DEM onto the analysis grid."""

from pathlib import Path

import numpy as np

from landslip.config.sources import Dem, Source
from landslip.errors import blame
from landslip.inputs import geotiff
from landslip.inputs.dem import fill_voids, open_terrain
from landslip.inputs.grid import BLOCK
from landslip.progress import log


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
