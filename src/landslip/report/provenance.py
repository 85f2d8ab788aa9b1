"""What is needed to repeat a study: its settings, its software and its inputs."""

import platform
import re
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import rasterio
import yaml

from landslip.config.study import Study
from landslip.report.names import clipped
from landslip.tabular import sha256_of

SOFTWARE = (
    "landslip snakemake numpy scipy pandas numba rasterio pyproj shapely geopandas pyogrio richdem2 richdem "
    "whitebox-workflows scikit-learn xgboost xgboost-cpu pyswarms torch matplotlib plotly"
)
MOST_FILES, MOST_LETTERS = 300, 150_000


def without_secrets(text: str) -> str:
    """A report gets passed around, and a URL may hold a password or a signed query."""
    return re.sub(
        r"(\w+://)(?:[^/\s]*@)?([^\s?]*)(\?\S*)?",
        lambda url: url[1] + url[2] + ("?..." if url[3] else ""),
        text,
    )


def provenance_of(study: Study, digests: dict[str, str], made: list[Path]) -> dict[str, Any]:
    """`made` are the inputs that the workflow fetched or simulated, which have no digest yet."""
    versions = {"Python": platform.python_version(), "GDAL": rasterio.__gdal_version__}
    versions |= {name: found.version for name in SOFTWARE.split() for found in distributions(name=name)}
    files = sorted((digests | {path.as_posix(): sha256_of(path) for path in made}).items())

    def config(**options: Any) -> str:
        text = yaml.safe_dump(
            study.model_dump(mode="json", **options), sort_keys=False, allow_unicode=True, width=10**6
        )
        return clipped(without_secrets(text), MOST_LETTERS)

    return {
        "versions": versions,
        "files": files[:MOST_FILES],
        "more_files": max(len(files) - MOST_FILES, 0),
        "given": config(exclude_defaults=True),
        "whole": config(),
    }
