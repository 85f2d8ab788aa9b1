from pathlib import Path

import pytest
from snakemake.iocontainers import Wildcards
from studies import HOME, make_study

from landslip.config.models import ModelSettings
from landslip.config.study import parse_study
from landslip.workflow.plan import Plan
from landslip.workflow.resources import COSTS, JOB_MB


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    models = {"frequency_ratio": {}, "ensemble": {}, "tuned": {"method": "mlp", "tuning": "pso"}}
    return Plan(parse_study(make_study(tmp_path, models=models)), HOME / "scripts")


def leave(name, text="", size=0):
    (path := Path("results/study", name)).parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        file.write(text)
        file.truncate(size or len(text))


def job(**wildcards):
    return Wildcards(fromdict=wildcards)


def test_resources_grow_with_the_area_and_on_retry():
    cost = COSTS["route_flow"]
    assert cost.memory_mb(10**6, 1) < cost.memory_mb(10**8, 1) < cost.memory_mb(10**8, 2)
    assert cost.minutes(10**6, 1) < cost.minutes(10**8, 1) < cost.minutes(10**8, 2)


def test_memory_follows_the_slope_units_once_they_are_drawn(plan):
    memory = plan.memory("sample_units")
    before = memory(job(), 1, 1)
    leave("slope_units/quality.csv", "method,count\nown,3000000\n")
    # At the least, the typical value and the spread of six factors, in single precision.
    assert memory(job(), 1, 1) - before > 3 * 6 * 2 * 4


def test_slow_models_take_threads_as_far_as_their_samples_leave_room(plan):
    quick, slow, tuned = (job(unit="grid", model=name) for name in ("frequency_ratio", "ensemble", "tuned"))
    leave("work/grid/samples.npz", size=10**6)
    few = plan.training_threads(slow)
    assert plan.training_threads(quick) == 1 < few <= plan.training_threads(tuned)
    assert plan.training_threads(job(unit="grid", model="ensemble", fold="split-1")) == 1
    leave("work/grid/samples.npz", size=20 * 10**6)
    many = plan.training_threads(slow)
    assert many < few and plan.training_memory(slow, 1, many) <= JOB_MB < plan.training_memory(slow, 1, few)
    assert plan.training_threads(job(unit="slope_units", model="ensemble")) == few
    plan.local_cores = 4
    assert plan.training_threads(job(unit="slope_units", model="ensemble")) == 4
    plan.study.models["svm"] = ModelSettings(method="svm")
    assert plan.training_threads(job(unit="slope_units", model="ensemble")) == 2
