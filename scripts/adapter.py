"""Unpacks Snakemake's object for the package, which knows nothing of it."""

from pathlib import Path

from landslip.workflow.job import run_job


def named(files):
    return {
        name: str(entry) if isinstance(entry, str) else [str(path) for path in entry]
        for name, entry in files.items()
    }


def run(function, job):
    declared = {"rule": job.rule, "declared_mb": job.resources.get("mem_mb")}
    run_job(
        function, named(job.input), named(job.output), job.params.key, job.threads, Path(job.log[0]), declared
    )
