import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
import yaml
from studies import HOME, centres, hills, make_study, read_raster, write_raster, write_shapes

from landslip.cli import main
from landslip.config.study import load_study


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_study(tmp_path)


def test_init_writes_a_config_that_passes_the_check(config, tmp_path, capsys):
    write_shapes(tmp_path / "no: springs #1.gpkg", centres([5, 50], [5, 50]))
    write_raster(tmp_path / "cover.tif", (hills() // 100).astype("i2"))
    main(
        ["init", "dem.tif", "landslides.gpkg", "soil.tif", "geology.shp", "no: springs #1.gpkg", "cover.tif"]
    )
    kinds = {name: (*layer.kind, layer.field) for name, layer in load_study("study.yaml").layers.items()}
    assert kinds == {
        "soil": ("continuous", None),
        "geology": ("categorical", "rock"),
        "no_springs_1": ("distance", None),
        "cover": ("categorical", None),
    }
    main(["check"])
    assert "150 kept" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="exists"):
        main(["init", "dem.tif"])


def test_check_keeps_the_landslides_in_voids_that_will_be_filled(config, tmp_path, capsys):
    elevation = hills()
    elevation[20:23, 20:23] = elevation[60:80, 60:80] = float("nan")
    write_raster(tmp_path / "dem.tif", elevation)
    write_shapes(
        tmp_path / "landslides.gpkg", centres([21, 70, *range(90, 110)], [21, 70, *range(10, 110, 5)])
    )
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(config))
    main(["check"])
    assert "21 kept, 1 dropped (1 on ground without data)" in capsys.readouterr().out


def test_check_lists_every_problem_at_once(config, tmp_path):
    config["layers"]["soil"]["kind"] = "categorical"
    config["layers"]["geology"]["field"] = "rok"
    config |= {"surveyed_area": "nowhere.gpkg", "models": {"svm": {"params": {"c": 1}}}}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(config))
    with pytest.raises(
        SystemExit, match=r"(?s)4 problems.*'rock'.*declared categorical.*nowhere.gpkg.*models.svm.*'C'"
    ):
        main(["check", "study.yaml"])


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_a_study_outside_the_checkout(config, tmp_path, source):
    """The new environment borrows this one's libraries, but not its landslip."""
    project, environment = tmp_path / "project", tmp_path / "environment"
    shutil.copytree(HOME, project, ignore=shutil.ignore_patterns(".*", "results", "__pycache__", "tests"))
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    (next(environment.glob("lib/*/site-packages")) / "libraries.pth").write_text(
        sysconfig.get_path("purelib")
    )
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*command, folder=project):
        subprocess.run(command, cwd=folder, env=variables, check=True)

    if source == "wheel":
        run(sys.executable, "-m", "hatchling", "build", "-t", "wheel")
    else:
        run("git", "init", "-q")
        run("git", "add", ".")
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-qm", "Test")
    package = next(project.glob("dist/*.whl")) if source == "wheel" else f"git+file://{project}"
    run(
        environment / "bin/python",
        "-m",
        "pip",
        "install",
        "-q",
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "--ignore-installed",
        package,
    )
    shutil.rmtree(project)
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(config))
    run(
        environment / "bin/landslip",
        "run",
        "study.yaml",
        "results/study/factors/slope.tif",
        "--cores",
        "1",
        folder=tmp_path,
    )
    assert read_raster(tmp_path / "results/study/factors/slope.tif").shape == (120, 120)


def test_check_refuses_a_distance_that_leaves_no_stable_ground(config, tmp_path):
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(config | {"sampling": {"min_distance": 5000}}))
    with pytest.raises(SystemExit, match="none of it is more than 5,000 m from a landslide"):
        main(["check"])
