"""The files that the workflow has made, so that it can clear away its own and never touch a user's."""

import json
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from landslip.workflow.digests import write_whole


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    path.unlink(missing_ok=True)


class Ledger:
    def __init__(self, results: Path) -> None:
        self._results, self._path = results, results / "work/outputs.json"
        self.superseded = results / "work/superseded"
        self.files: set[str] = set(json.loads(self._path.read_bytes())) if self._path.exists() else set()

    def _become(self, files: set[str]) -> None:
        if files != self.files:
            self.files = files
            write_whole(self._path, json.dumps(sorted(files), indent=0))

    def note(self, files: Iterable[str]) -> None:
        self._become(self.files | {file for file in files if file.startswith(f"{self._results.as_posix()}/")})

    def set_aside(self, files: set[str]) -> int:
        """Move results to `superseded` and count them. Working files and logs are simply removed."""
        moved = 0
        for path in map(Path, sorted(files)):
            place = path.relative_to(self._results)
            if place.parts[0] in ("work", "logs"):
                _remove(path)
            elif path.exists():
                target = self.superseded / place
                _remove(target)
                target.parent.mkdir(parents=True, exist_ok=True)
                path.replace(target)
                moved += 1
            for folder in place.parents[:-1]:
                with suppress(OSError):  # It is not empty.
                    (self._results / folder).rmdir()
        self._become(self.files - files)
        return moved
