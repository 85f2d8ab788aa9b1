"""The last lines of a run."""

import json
import shutil
from pathlib import Path

FAULT = "landslip stopped: "
FULL_DISK_MB = 20


def success(results: Path, current: set[str], moved: int = 0, unchecked: bool = False) -> str:
    """Only the files that this run made or found `current` are quoted. `unchecked` says that there are others."""
    lines = [f"Results are in {results.resolve()}"]
    if (path := results / "validation/verdict.json").as_posix() in current:
        verdict = json.loads(path.read_bytes())
        if verdict["scheme"]:
            scheme = verdict["scheme"].replace("_kfold", " folds")
            lines.append(
                f"Recommended: {verdict['model']}, AUC {verdict['auc']:.3f} (95% interval "
                f"{verdict['auc_low']:.3f} to {verdict['auc_high']:.3f}, {scheme})"
            )
        lines += [f"Concern: {concern}" for concern in verdict["concerns"]]
    for path in map(Path, sorted(current)):
        if path.match("editions/*/comparison.json"):
            lines += json.loads(path.read_bytes())["findings"]
    if moved:
        lines.append(
            f"Results that the study no longer makes ({moved}) were moved to {results / 'work/superseded'}"
        )
    if unchecked:
        lines.append("Results beyond this target may be out of date. `landslip status` tells.")
    if (results / "report.html").as_posix() in current:
        lines.append(f"Open {(results / 'report.html').resolve()}")
    return "\n".join(lines)


def failure(logs: list[Path], since: float) -> str:
    """What the jobs that failed in this run had to say, once each."""
    messages = []
    for path in sorted(path for folder in logs for path in folder.rglob("*.log")):
        text = path.read_text(errors="replace") if path.stat().st_mtime >= since else ""
        if FAULT in text:
            messages.append(text[text.rindex(FAULT) :].strip())
        elif "Traceback (most recent call last)" in text:
            messages.append(f"{FAULT}{text.strip().splitlines()[-1]}\nThe details are in {path}.")
    if (free := shutil.disk_usage("results" if Path("results").exists() else ".").free / 1e6) < FULL_DISK_MB:
        messages.append(
            f"The disk has only {free:.0f} MB free. Make room, and the same command will carry on."
        )
    return "\n".join(dict.fromkeys(messages))
