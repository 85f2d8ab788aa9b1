"""Time, memory and disk of each stage of a whole study, by the number of cells.

    python benchmarks/scale.py                                  1 M cells
    python benchmarks/scale.py --cells 1 10 100 --dem balakot   also: borneo, simulated
    python benchmarks/scale.py --against-conventional 7         Balakot at 7 m, beside a plain script

Balakot is resampled, so it gets smoother as it grows. Borneo is mirrored into a mosaic, so it stays rough; its
landslides are simulated. Both come from the folder that --shared names. Without it the terrain is simulated too.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import yaml
from affine import Affine
from rasterio.crs import CRS
from scipy import ndimage

from landslip.cli import snakemake_arguments
from landslip.inputs import geotiff
from landslip.inputs.grid import Grid
from landslip.workflow.job import USAGE

LANDSLIDES = 3000
CONVENTIONAL = {
    "factors": [
        "elevation",
        "slope",
        "aspect",
        "plan_curvature",
        "profile_curvature",
        "twi",
        "spi",
        "relief",
        "distance_to_streams",
    ],
    "units": ["grid"],
    "sampling": {"negatives_per_landslide": 1},
    "models": {"random_forest": {"params": {"n_estimators": 500}}, "svm": {}},
}


def balakot(shared: Path) -> dict:
    config = yaml.safe_load((shared / "studies/balakot.yaml").read_text().replace("../shared", str(shared)))
    return config | {"name": "scale"}


def simulated_heights() -> np.ndarray:
    noise = np.random.default_rng(0).normal(size=(1000, 1000))
    return 1500 + sum(
        height * ndimage.gaussian_filter(noise, reach) for height, reach in ((25e3, 30), (900, 6), (20, 1))
    )


def mosaic(heights: np.ndarray, cell_size: float, cells: int, folder: Path) -> dict:
    """A study on these heights, mirrored to a square of so many cells, with landslides that favour steep ones."""
    side, generator = round(cells**0.5), np.random.default_rng(0)
    top, left = (max(length - side, 0) // 2 for length in heights.shape)
    heights = heights[top : top + side, left : left + side].astype(np.float32)
    heights = np.pad(heights, [(0, side - length) for length in heights.shape], "symmetric")
    half = side * cell_size / 2
    grid = Grid(CRS.from_epsg(32650), Affine(cell_size, 0, 500_000 - half, 0, -cell_size, 1e6), side, side)
    geotiff.write(folder / "dem.tif", grid, heights)
    rows, columns = generator.integers(1, side - 1, (2, 100 * LANDSLIDES))
    rise = np.hypot(
        heights[rows + 1, columns] - heights[rows - 1, columns],
        heights[rows, columns + 1] - heights[rows, columns - 1],
    )
    odds = np.nan_to_num(rise.astype(float)) ** 2
    chosen = generator.choice(rows * side + columns, LANDSLIDES, replace=False, p=odds / odds.sum())
    gpd.GeoSeries.from_xy(*grid.centres(chosen), crs=grid.crs).to_file(folder / "simulated.gpkg")
    return {"name": "scale", "dem": "dem.tif", "inventory": "simulated.gpkg"}


def study(dem: str, cells: int, shared: Path, folder: Path) -> dict:
    if dem == "balakot":
        config = balakot(shared)
        grid = Grid.of(config["dem"])
        return config | {"resolution": round(grid.cell_size * (grid.cells / cells) ** 0.5, 2)}
    if dem == "borneo":
        with rasterio.open(shared / "data/dems/borneo_mosaic.tif") as raster:
            heights = raster.read(1, masked=True).astype(np.float32).filled(np.nan)
            # It lies on the equator, where a degree is the same length both ways.
            return mosaic(heights, round(raster.res[0] * 111_000), cells, folder)
    return mosaic(simulated_heights(), 30, cells, folder)


def timed(command: list, folder: Path) -> float:
    started = time.perf_counter()
    done = subprocess.run([sys.executable, *command], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-4000:])
    return time.perf_counter() - started


def run(config: dict, folder: Path, cores: str) -> float:
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    return timed(["-m", "snakemake", *snakemake_arguments(["study.yaml", "--cores", cores])], folder)


def stages(results: Path, cells: int) -> pd.DataFrame:
    """By rule, from the jobs' logs. `declared/peak` is the least among the rule's jobs, and should exceed 1."""
    logs = [path.read_text(errors="replace") for path in sorted(results.glob("logs/**/*.log"), key=_written)]
    jobs = pd.DataFrame(
        [json.loads(text.rpartition(USAGE)[2].splitlines()[0]) for text in logs if USAGE in text]
    )
    table = (
        jobs.assign(room=jobs["declared_mb"] / jobs["peak_mb"])
        .groupby("rule", sort=False)
        .agg(
            jobs=("rule", "size"),
            wall_s=("wall_s", "sum"),
            cpu_s=("cpu_s", "sum"),
            peak_mb=("peak_mb", "max"),
            declared_mb=("declared_mb", "max"),
            disk_mb=("disk_mb", "sum"),
            **{"declared/peak": ("room", "min")},
        )
    )
    return table.assign(**{"bytes/cell": table["peak_mb"] * 1e6 / cells})


def _written(path: Path) -> float:
    return path.stat().st_mtime


def measure(config: dict, folder: Path, cores: str) -> tuple[float, int]:
    """Run a study afresh, print its stages, and give its seconds and cells."""
    seconds, results = run(config, folder, cores), folder / "results/scale"
    cells = Grid.of(results / "work/dem.tif").cells
    table = stages(results, cells)
    print(table.round(1).to_string())
    kept = sum(path.stat().st_size for path in results.rglob("*") if path.is_file())
    print(
        f"{cells / 1e6:.1f} M cells: {seconds:.1f} s ({table['cpu_s'].sum():.0f} s of CPU in jobs), "
        f"{seconds / cells * 1e6:.2f} µs a cell, {kept / 1e6:,.0f} MB kept on disk"
    )
    (folder / "empty.smk").write_text("rule all:\n    input: []\n")
    idle = min(run(config, folder, cores) for _ in range(3))
    bare = min(timed(["-m", "snakemake", "-c1", "-s", "empty.smk"], folder) for _ in range(3))
    print(
        f"With nothing to do: {idle:.2f} s, {idle / bare:.2f}x an empty Snakefile's {bare:.2f} s\n",
        flush=True,
    )
    return seconds, cells


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--cells", nargs="+", type=float, default=[1], help="sizes, in millions")
    parser.add_argument("--dem", choices=["balakot", "borneo", "simulated"])
    parser.add_argument("--against-conventional", type=float, metavar="METRES")
    parser.add_argument("--cores", default="all")
    parser.add_argument("--shared", type=Path, default=Path(__file__).resolve().parents[2] / "shared")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the studies")
    options = parser.parse_args()
    shared = options.shared.resolve()
    dem = options.dem or ("balakot" if shared.exists() else "simulated")
    if not shared.exists() and (dem != "simulated" or options.against_conventional):
        parser.error(f"the real data are not in {shared}")

    with tempfile.TemporaryDirectory() as scratch:
        home = (options.keep or Path(scratch)).resolve()
        if metres := options.against_conventional:
            (folder := home / "conventional").mkdir(parents=True)
            ours, _ = measure(balakot(shared) | CONVENTIONAL | {"resolution": metres}, folder, options.cores)
            theirs = timed(
                [shared / "referee/conventional.py", "study.yaml", "maps", f"--resolution={metres}"], folder
            )
            print(
                f"Balakot at {metres:g} m: conventional {theirs:.1f} s, landslip {ours:.1f} s, {theirs / ours:.1f}x"
            )
            return
        rates = {}
        for millions in options.cells:
            (folder := home / f"{dem}-{millions:g}").mkdir(parents=True)
            print(f"{dem}, about {millions:g} M cells", flush=True)
            seconds, cells = measure(study(dem, int(millions * 1e6), shared, folder), folder, options.cores)
            rates[millions] = seconds / cells
            if not options.keep:
                shutil.rmtree(folder)
        for smaller, larger in pairwise(rates):
            print(
                f"Time per cell at {larger:g} M against {smaller:g} M: {rates[larger] / rates[smaller]:.2f}x"
            )


if __name__ == "__main__":
    main()
