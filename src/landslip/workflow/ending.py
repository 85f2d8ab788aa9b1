"""The last lines of a run."""

import json
from pathlib import Path

FAULT = "landslip stopped: "


def success(results: Path) -> str:
    lines = [f"Results are in {results.resolve()}"]
    if (results / "validation/verdict.json").exists():
        verdict = json.loads((results / "validation/verdict.json").read_bytes())
        if verdict["scheme"]:
            scheme = verdict["scheme"].replace("_kfold", " folds")
            lines.append(
                f"Recommended: {verdict['model']}, AUC {verdict['auc']:.3f} (95% interval "
                f"{verdict['auc_low']:.3f} to {verdict['auc_high']:.3f}, {scheme})"
            )
        lines += [f"Concern: {concern}" for concern in verdict["concerns"]]
    if (results / "report.html").exists():
        lines.append(f"Open {(results / 'report.html').resolve()}")
    return "\n".join(lines)


def failure(logs: Path, since: float) -> str:
    """What the jobs that failed in this run had to say, once each."""
    messages = []
    for path in sorted(logs.rglob("*.log")):
        text = path.read_text(errors="replace") if path.stat().st_mtime >= since else ""
        if FAULT in text:
            messages.append(text[text.rindex(FAULT) :].strip())
        elif "Traceback (most recent call last)" in text:
            messages.append(f"{FAULT}{text.strip().splitlines()[-1]}\nThe details are in {path}.")
    return "\n".join(dict.fromkeys(messages))
