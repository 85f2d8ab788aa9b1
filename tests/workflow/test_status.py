"""The words of `landslip status`. test_recomputation.py runs it on real changes."""

import pytest
from changes import landslip, small_study

from landslip.workflow.status import causes, describe

KEY = {"files": {"dem.tif": "a"}, "code": {"landslip": "a", "numpy": "2.4"}, "settings": {"model": {"C": 1}}}
JOB = {
    "rule": "train_model",
    "about": "Fit a model.",
    "wildcards": {"unit": "grid", "model": "svm"},
    "key": KEY,
    "last_key": KEY,
    "inputs": [],
    "last_inputs": [],
    "missing": [],
    "newer": [],
    "forced": False,
}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"last_key": None}, "Not made yet"),
        ({"key": KEY | {"files": {"dem.tif": "b"}}}, "dem.tif has changed"),
        ({"key": KEY | {"files": {"dem.tif": "missing"}}}, "dem.tif is missing"),
        ({"key": KEY | {"code": {"landslip": "b", "numpy": "2.4"}}}, "landslip's code has changed"),
        (
            {"key": KEY | {"code": {"landslip": "a", "numpy": "2.5"}}},
            "The library numpy went from 2.4 to 2.5",
        ),
        ({"key": KEY | {"settings": {"model": {"C": 10}}}}, "The setting `C` went from 1 to 10"),
        ({"inputs": ["results/a/factors/soil.tif"]}, "The factor soil was added"),
        ({"missing": ["model.landslip"]}, "model.landslip is missing"),
        ({"forced": True}, "Left unfinished"),
        ({"newer": ["samples.npz"]}, "An earlier step was run again since"),
    ],
)
def test_each_cause_has_its_words(change, cause):
    assert causes(JOB | change) == [cause]


def test_causes_come_before_what_follows_from_them():
    pending = [
        JOB | {"forced": True},
        JOB | {"rule": "new_rule", "about": "Draw the figures.", "wildcards": {}},
    ]
    assert describe(
        {"results": "results/a", "pending": pending, "running": None, "obsolete": []}
    ).splitlines() == [
        "results/a is out of date.",
        "- Left unfinished: training (svm).",
        "As a result, these will be made again: draw the figures.",
    ]


def test_status_takes_snakemakes_options_and_makes_nothing(tmp_path):
    config = small_study(tmp_path / "elsewhere")
    done = landslip(tmp_path, config, "status", "--directory", "elsewhere")
    assert "- Not made yet: the DEM on the analysis grid; " in done.stdout
    assert not (tmp_path / "elsewhere/results").exists()


def test_a_faulty_config_is_one_message(tmp_path):
    done = landslip(tmp_path, {"dem": "dem.tif", "sed": 1}, "status", "study.yaml")
    assert (done.returncode, done.stdout) == (1, "landslip: unknown key 'sed'. Did you mean 'seed'?\n")
