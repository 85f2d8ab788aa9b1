"""What is out of date and why, in a user's words."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from landslip.errors import InputError
from landslip.workflow.ending import FAULT

VARIABLE = "LANDSLIP_STATE"
"""Names the file in which a run leaves its plan."""
MOST_SHOWN = 8
PRODUCTS = {
    rule: product
    for product, rules in {
        "the demo's data": "make_demo",
        "downloads": "download fetch_encoder",
        "the checks": "check_inputs check_models",
        "the DEM on the analysis grid": "prepare_dem",
        "terrain factors": "derive_terrain derive_rates describe_surroundings follow_hillslopes",
        "flow and wetness": "route_flow",
        "stream factors": "measure_streams",
        "layers": "align_layer",
        "slope units": "draw_units",
        "the factors of the slope units": "summarise_units",
        "samples": "sample_cells sample_units sample_table outline_landslides",
        "weights": "weigh_factors publish_weights",
        "training": "train_model train_fold train_network train_network_fold",
        "saved models": "adopt_model",
        "the search for changed tiles": "digest_tiles",
        "maps": "map_cells map_units map_tile map_kept_tile assemble_map map_network",
        "classes": "classify_cells classify_units",
        "validation": "assess_model assess_network",
        "the comparison of models": "compare_models",
        "the recommended map": "recommend_map",
        "probability and uncertainty": "qualify_map",
        "class polygons": "outline_classes",
        "zone tables": "tabulate_zones",
        "figures": "draw_maps draw_data draw_unit_quality draw_weights draw_comparison draw_recommended",
        "the report": "write_report",
        "the comparison with an edition": "compare_edition draw_change",
    }.items()
    for rule in rules.split()
}
_FOLLOWS = "As a result"

Job = dict[str, Any]


def survey(arguments: list[str]) -> dict[str, Any]:
    """The state of a study, from a dry run of Snakemake with these arguments."""
    with TemporaryDirectory() as folder:
        state = Path(folder, "state.json")
        done = subprocess.run(
            [sys.executable, "-m", "snakemake", *arguments, "--dry-run", "--quiet"],
            env=os.environ | {VARIABLE: str(state)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if done.returncode:
            raise InputError(done.stdout.rpartition(FAULT)[2].strip())
        return json.loads(state.read_bytes())


def _listed(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    return ", ".join(names[:MOST_SHOWN]) + (
        f" and {len(names) - MOST_SHOWN} more" if len(names) > MOST_SHOWN else ""
    )


def _differences(old: Any, new: Any, name: str = "") -> Iterator[tuple[str, Any, Any]]:
    """The innermost names whose values differ, with both values."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old.keys() | new.keys()):
            yield from _differences(old.get(key), new.get(key), key)
    elif (
        isinstance(old, list)
        and isinstance(new, list)
        and len(old) == len(new)
        and old
        and isinstance(old[0], dict)
    ):
        for before, after in zip(old, new, strict=True):
            yield from _differences(before, after, name)
    elif old != new:
        yield name, old, new


def _shown(value: Any) -> str:
    if value is None:
        return "unset"
    sources = value if isinstance(value, list) else [value]
    if sources and all(isinstance(source, dict) and "path" in source for source in sources):
        return _listed([path for source in sources for path in source["path"]])
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 50 else f"{text[:47]}..."


def _members(inputs: list[str]) -> dict[str, set[str]]:
    """The factors and the models among a job's input files."""
    paths = [Path(file) for file in inputs]
    return {
        "factor": {path.stem for path in paths if path.parent.name == "factors"},
        "model": {path.parent.name for path in paths if path.parent.parent.name in ("grid", "slope_units")},
    }


def causes(job: Job) -> list[str]:
    """Why a job must run, besides that an earlier one must."""
    old, new = job["last_key"], job["key"]
    if old is None:
        return ["Not made yet"]
    found = []
    for file, before, digest in _differences(old["files"], new["files"]):
        if digest == "missing":
            found.append(f"{file} is missing")
        elif before and digest:
            found.append(f"{file} has changed")
        else:
            found.append(f"{file} is new" if digest else f"{file} is no longer read")
    for name, before, after in _differences(old["code"], new["code"]):
        found.append(
            "landslip's code has changed"
            if name == "landslip"
            else f"The library {name} went from {before} to {after}"
        )
    was, now = _members(job["last_inputs"]), _members(job["inputs"])
    regrouped = [
        f"The {kind} {name} was {'added' if name in now[kind] else 'removed'}"
        for kind in was
        for name in sorted(was[kind] ^ now[kind])
    ]
    # With a factor or model come settings that merely list it.
    found += regrouped or [
        f"The setting `{name}` went from {_shown(before)} to {_shown(after)}"
        for name, before, after in _differences(old["settings"], new["settings"])
    ]
    if not found and (job["missing"] or job["forced"]):
        found = (
            [f"{job['missing'][0]} is missing"]
            if job["missing"] and not job["forced"]
            else ["Left unfinished"]
        )
    return found or (["An earlier step was run again since"] if job["newer"] else [])


def _products(jobs: list[Job]) -> str:
    names: dict[str, list[str]] = defaultdict(list)
    for job in jobs:
        about = (job["about"] or job["rule"]).strip().splitlines()[0].rstrip(".")
        own = [
            value for key, value in job["wildcards"].items() if key not in ("unit", "fold", "tile", "file")
        ]
        names[PRODUCTS.get(job["rule"], about[0].lower() + about[1:])] += own
    return "; ".join(product + (f" ({_listed(own)})" if own else "") for product, own in names.items())


def describe(state: dict[str, Any]) -> str:
    results, pending = state["results"], state["pending"]
    lines = [f"This study is being run by {state['running']}."] if state["running"] else []
    by_cause: dict[str, list[Job]] = defaultdict(list)
    # The checks and the report see every change, so they speak only where nothing else does.
    particular = [job for job in pending if not job["rule"].startswith("check_")] or pending
    for job in particular:
        own = [] if job["rule"] == "write_report" and len(particular) > 1 else causes(job)
        for cause in own or [_FOLLOWS]:
            by_cause[cause].append(job)
    following = by_cause.pop(_FOLLOWS, [])
    if not pending:
        lines.append(f"{results} is up to date.")
    else:
        lines.append(f"{results} is out of date.")
        lines += [f"- {cause}: {_products(jobs)}." for cause, jobs in by_cause.items()]
        lines += [f"{_FOLLOWS}, these will be made again: {_products(following)}."] if following else []
    if state["obsolete"]:
        places = [Path(file).relative_to(results).parts for file in state["obsolete"]]
        shown = _listed(["/".join(parts[:2]) for parts in places])
        lines.append(f"No longer part of the study, and set aside by the next run: {shown}.")
    return "\n".join(lines)
