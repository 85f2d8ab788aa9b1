"""The jobs that print each model's maps, and the study's data."""

from pathlib import Path

import numpy as np

from landslip.inputs.grid import Grid
from landslip.report.cartography import PRINT_CELLS, atlas, full_map
from landslip.report.class_layer import class_layer
from landslip.report.layers import Layer, factor_layer, hillshade, index_layer, read_onto
from landslip.report.sheet import RED, styled
from landslip.samples.table import Ground
from landslip.tabular import read_csv

ATLAS_CELLS = 250_000


@styled()
def draw_maps(
    elevation: Path,
    susceptibility: Path,
    classes: Path,
    table: Path,
    title: str,
    description: str,
    continuous: Path,
    classed: Path,
) -> None:
    grid = Grid.of(susceptibility).coarsened(PRINT_CELLS)
    shade, heading = hillshade(elevation, grid), f"Landslide susceptibility: {title}"
    index = index_layer(heading, read_onto(susceptibility, grid))
    full_map(index, shade, grid, description, "Susceptibility index")[0].save(continuous)
    layer = class_layer(heading, classes, table, grid)
    full_map(layer, shade, grid, description, "Susceptibility class")[0].save(classed)


@styled()
def draw_data(
    elevation: Path,
    rasters: list[Path],
    description: str,
    factors: Path,
    ground: Path | None = None,
    landslides: Path | None = None,
    inventory: Path | None = None,
) -> None:
    """The factors and, given the `landslides`, where they lie on the surveyed `ground`."""
    grid = Grid.of(rasters[0]).coarsened(ATLAS_CELLS)
    layers = [factor_layer(path, grid) for path in rasters]
    note = "Colours span the middle 97% of each factor's values; skewed factors are on a logarithmic scale."
    atlas("The factors", note, description, layers, None, grid).save(factors)
    if not (ground and landslides and inventory):
        return
    grid, records = Grid.of(ground).coarsened(PRINT_CELLS), read_csv(landslides)
    kept, kinds = records[records["dropped"].isna()], read_onto(ground, grid)
    layer = Layer(
        "The inventory",
        (kinds > 0).astype(np.uint8) + (kinds >= Ground.UNSTABLE),
        ["#c5b8e6", "#ffffff"],
        ["Not surveyed: mapped, but gives no samples", "Surveyed"],
        f"Each dot is one of the {len(kept):,} landslides used.",
    )
    sheet, axes = full_map(layer, hillshade(elevation, grid), grid, description, "Ground")
    size = float(np.clip(90 / np.sqrt(len(kept)), 0.8, 3.5))
    axes.plot(kept["x"] / 1000, kept["y"] / 1000, "o", color=RED, markersize=size, markeredgewidth=0)
    sheet.save(inventory)
