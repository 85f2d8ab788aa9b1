"""Running one job: its log, its settings, and outputs that appear only when they are whole."""

import inspect
import json
import logging
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import validate_call

from landslip.errors import InputError
from landslip.progress import log
from landslip.workflow.ending import FAULT

GDAL_CACHE_MB = 64


def _draft(path: str) -> Path:
    """Outputs are written under their own names in a hidden folder beside their place."""
    return Path(path).parent / f".partial-{Path(path).name}" / Path(path).name


def _each(paths: dict[str, Any]) -> list[str]:
    return [path for entry in paths.values() for path in ([entry] if isinstance(entry, str) else entry)]


def _start_logging(log_file: Path) -> None:
    """All that the job or its libraries print goes to the log. landslip's own lines reach the terminal too."""
    terminal = logging.StreamHandler(os.fdopen(os.dup(2), "w", errors="replace"))
    with log_file.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    log.handlers = [terminal, logging.StreamHandler(sys.stderr)]
    log.propagate = False
    log.setLevel(logging.INFO)


def run_job(
    function: Callable[..., None],
    inputs: dict[str, Any],
    outputs: dict[str, Any],
    key: str,
    threads: int,
    log_file: Path,
) -> None:
    """Call a stage's function with its files and settings, converted to the types that it declares."""
    _start_logging(log_file)
    os.environ.setdefault(
        "GDAL_CACHEMAX", str(GDAL_CACHE_MB)
    )  # GDAL's default is 5% of the machine, for each job.
    arguments = json.loads(key)["settings"] | {name: entry for name, entry in inputs.items() if entry}
    for name, entry in outputs.items():
        arguments[name] = _draft(entry) if isinstance(entry, str) else [_draft(path) for path in entry]
    if "threads" in inspect.signature(function).parameters:
        arguments["threads"] = threads
    drafts = {path: _draft(path) for path in _each(outputs)}
    try:
        for draft in drafts.values():
            shutil.rmtree(draft.parent, ignore_errors=True)
            draft.parent.mkdir(parents=True)
        validate_call(function)(**arguments)
        for path, draft in drafts.items():
            shutil.rmtree(path, ignore_errors=True)
            draft.replace(path)
    except InputError as error:
        print(f"{FAULT}{error}", file=sys.stderr)
        raise SystemExit(1) from None
    finally:
        for draft in drafts.values():
            shutil.rmtree(draft.parent, ignore_errors=True)
