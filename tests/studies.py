"""Small simulated studies, and running the workflow on them."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import rasterio
import shapely
import yaml
from affine import Affine
from scipy import ndimage

HOME = Path(__file__).resolve().parents[1]
CRS, CELL, WEST, NORTH = "EPSG:32633", 30, 500_000, 5_200_000
TRANSFORM = Affine(CELL, 0, WEST, 0, -CELL, NORTH)


def write_raster(path, values, transform=TRANSFORM, crs=CRS, **profile):
    bands = values.reshape(-1, *values.shape[-2:])
    count, height, width = bands.shape
    profile = {"driver": "GTiff", "dtype": values.dtype, "crs": crs, "transform": transform} | profile
    with rasterio.open(path, "w", width=width, height=height, count=count, **profile) as raster:
        raster.write(bands)
    return str(path)


def read_raster(path):
    with rasterio.open(path) as raster:
        return raster.read(1)


def write_shapes(path, geometries, crs=CRS, **columns):
    gpd.GeoDataFrame(columns, geometry=list(geometries), crs=crs).to_file(path)
    return str(path)


def hills(size=120, seed=0):
    noise = np.random.default_rng(seed).normal(size=(size, size))
    return (1000 + 3000 * ndimage.gaussian_filter(noise, 8) + 150 * ndimage.gaussian_filter(noise, 2)).astype(
        "f4"
    )


def centres(rows, columns):
    return shapely.points(*TRANSFORM @ (np.asarray(columns) + 0.5, np.asarray(rows) + 0.5))


def landslide_points(elevation, count=150, seed=0, steepness=4):
    """Points that favour steep cells; with a steepness of 0 they fall at random."""
    odds = np.hypot(*np.gradient(elevation.astype(float))).ravel() ** steepness
    cells = np.random.default_rng(seed).choice(odds.size, count, replace=False, p=odds / odds.sum())
    return centres(*np.divmod(cells, elevation.shape[1]))


def make_study(folder, size=120, count=150, steepness=4, **config):
    """Write a DEM, an inventory and two layers into a folder, and give a quick config for them."""
    folder.mkdir(parents=True, exist_ok=True)
    elevation, side = hills(size), size * CELL
    write_raster(folder / "dem.tif", elevation)
    years = np.random.default_rng(0).integers(2000, 2010, count)
    write_shapes(folder / "landslides.gpkg", landslide_points(elevation, count, 0, steepness), year=years)
    write_raster(folder / "soil.tif", hills(size, seed=1) / 1000)
    belts = [
        shapely.box(WEST + side * i / 3, NORTH - side, WEST + side * (i + 1) / 3, NORTH) for i in range(3)
    ]
    write_shapes(folder / "geology.shp", belts, rock=["shale", "granite", "marl"])
    return {
        "name": "study",
        "dem": "dem.tif",
        "inventory": "landslides.gpkg",
        "layers": {
            "soil": {"path": "soil.tif", "kind": "continuous"},
            "geology": {"path": "geology.shp", "kind": "categorical", "field": "rock"},
        },
        "factors": ["elevation", "slope", "aspect", "twi"],
        "units": ["grid"],
        "models": ["frequency_ratio"],
    } | config


@dataclass
class Run:
    status: int
    output: str
    results: Path

    @property
    def rules(self):
        """The rule of each job that ran, or that a dry run would run."""
        return sorted(re.findall(r"^(?:local)?(?:rule|checkpoint) (\w+):$", self.output, re.MULTILINE))


def snakemake(folder, config, *arguments, cores=2, check=True, home=HOME, environment=None):
    """Run the workflow in a folder, as a user would."""
    (folder / "study.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    command = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", str(home / "Snakefile")]
    command += ["--cores", str(cores), "--configfile", "study.yaml"]
    variables = os.environ | (environment or {})
    done = subprocess.run(command, cwd=folder, env=variables, text=True, stdout=-1, stderr=subprocess.STDOUT)
    assert not (check and done.returncode), done.stdout[-4000:]
    return Run(done.returncode, done.stdout, folder / "results" / config.get("name", "study"))
