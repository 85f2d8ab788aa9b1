"""What the rules ask about a study: its paths, each job's key, and each job's resources."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from landslip.config.sources import Layer, Source
from landslip.config.study import Study
from landslip.errors import InputError
from landslip.workflow.code import code_of
from landslip.workflow.digests import STATE, Memo
from landslip.workflow.resources import COSTS, Cost

DEMO_FILES = [
    f"results/demo/data/{name}"
    for name in (
        "dem.tif",
        "simulated_landslides.gpkg",
        "simulated_geology.gpkg",
        "simulated_faults.gpkg",
        "simulated_rain_gauges.csv",
    )
]
TYPICAL_CELLS = 1_000_000

Settings = dict[str, Any] | Callable[[Any], dict[str, Any]]


def sources_in(setting: Any) -> Iterator[Source]:
    """Every file that a setting points at, however deep."""
    if isinstance(setting, Layer):
        yield from setting.sources()
    elif isinstance(setting, Source):
        yield setting
    elif isinstance(setting, Path):
        yield Source(path=[str(setting)])
    elif isinstance(setting, BaseModel | dict | list | tuple):
        parts = (
            vars(setting).values()
            if isinstance(setting, BaseModel)
            else setting.values()
            if isinstance(setting, dict)
            else setting
        )
        for part in parts:
            yield from sources_in(part)


def one_of(names: Any) -> str:
    """A wildcard's constraint."""
    return "|".join(map(re.escape, names)) or "(?!)"


class Plan:
    def __init__(self, study: Study, scripts: Path) -> None:
        self.study, self._scripts, self._memo = study, scripts, Memo()
        self.results = f"results/{study.name}"
        self.downloads = {
            file: origin for source in sources_in(study) for file, origin in source.downloads().items()
        }

    @cached_property
    def records(self) -> str:
        """A file as old as Snakemake's records. If they are lost it is made anew, and no result is trusted."""
        marker = STATE / "records"
        if not marker.exists():
            STATE.mkdir(parents=True, exist_ok=True)
            marker.touch()
        return marker.as_posix()

    def _files(self, setting: Any) -> list[Path]:
        return [file for source in sources_in(setting) for file in source.files()]

    def _is_made(self, file: Path) -> bool:
        return file.as_posix() in self.downloads or file.as_posix() in DEMO_FILES

    def made(self, *settings: Any) -> list[str]:
        """Of the files in these settings, those that a rule makes. Snakemake tracks them; `key` tracks the rest."""
        return [file.as_posix() for file in self._files(settings) if self._is_made(file)]

    def digests(self, setting: Any) -> dict[str, str]:
        return self._memo.digests([file for file in self._files(setting) if not self._is_made(file)])

    def key(self, script: str, settings: Settings | None = None, /, **more: Any) -> Callable[[Any], str]:
        """A job's one param: its settings, the digests of the files that they name, and the code that it runs.

        The job reads its settings from this and from nowhere else, so none can change unnoticed.
        """

        def of(wildcards: Any) -> str:
            own = (settings(wildcards) if callable(settings) else settings or {}) | more
            key = {
                "settings": to_jsonable_python(own),
                "files": self.digests(own),
                "code": code_of(self._scripts / f"{script}.py"),
            }
            return json.dumps(key, sort_keys=True)

        return of

    @cached_property
    def cells(self) -> int:
        """The cells of the whole DEM at the study's resolution, from its header."""
        dem, resolution = self.study.dem, self.study.resolution

        def count() -> int:
            from landslip.inputs.dem import open_terrain

            try:
                return open_terrain(dem, resolution, None).whole.cells if dem else 0
            except InputError:
                return TYPICAL_CELLS  # It is yet to be downloaded, or else the check will say what is wrong.

        version = [self._memo.digests(self._files(dem)), to_jsonable_python(dem), resolution]
        return self._memo.recall(f"cells of {self.study.name}", version, count)

    def memory(self, script: str) -> Callable[[Any, int], int]:
        return lambda wildcards, attempt: COSTS.get(script, Cost()).memory_mb(self.cells, attempt)

    def minutes(self, script: str) -> Callable[[Any, int], int]:
        return lambda wildcards, attempt: COSTS.get(script, Cost()).minutes(self.cells, attempt)

    def threads(self, script: str) -> int:
        return COSTS.get(script, Cost()).threads(self.cells)
