import io
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from landslip.errors import InputError
from landslip.factors.definition import Factor
from landslip.models.predictor import Predictor


@pytest.fixture(scope="module")
def predictor(simulate):
    return simulate(500).fit("logistic_regression").predictor_


def as_table(study):
    table = pd.DataFrame(study.X, columns=[factor.name for factor in study.factors])
    return table.assign(rock=table.rock.map(study.factors[1].categories))


def rewritten(path, name, content):
    """A copy of a model file with one member replaced."""
    copy = path.with_suffix(".changed")
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy, "w") as target:
        for member in source.namelist():
            target.writestr(member, content if member == name else source.read(member))
    return copy


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def test_a_score_does_not_depend_on_its_block(fitted, simulate):
    X = np.asfortranarray(simulate(21_000, seed=1).X)
    whole = fitted.predictor_.score(X)
    cuts = [0, 0, *range(1, 20), 83, 1000, 5097, len(X)]
    with ThreadPoolExecutor(3) as pool:
        parts = pool.map(fitted.predictor_.score, [X[a:b] for a, b in pairwise(cuts)])
    np.testing.assert_array_equal(np.concatenate(list(parts)), whole)
    np.testing.assert_array_equal(fitted.predictor_.score(np.ascontiguousarray(X[::-1]))[::-1], whole)


@pytest.mark.filterwarnings("error")
def test_wild_values_stay_between_0_and_1(fitted):
    X = np.array([[3e38, 7, 3e38, 10, -3e38], [-3e38, 999, -5, -1, 3e38], [0, -7, 0, 360, 0]], np.float32)
    scores = fitted.predictor_.score(X)
    assert ((scores >= 0) & (scores <= 1)).all()


def test_a_saved_model_scores_the_same(fitted, simulate, tmp_path):
    X = simulate(300, seed=1).X
    fitted.predictor_.save(tmp_path / "model")
    loaded = Predictor.load(tmp_path / "model")
    assert loaded.factors == fitted.factors
    np.testing.assert_array_equal(loaded.score(X), fitted.predictor_.score(X))


def test_mapping_needs_no_training_library(simulate, tmp_path):
    for method in "xgboost", "svm", "mlp":
        simulate(100).fit(method).predictor_.save(tmp_path / method)
    code = (
        "import sys; from landslip.models.predictor import Predictor\n"
        "for path in sys.argv[1:]: Predictor.load(path).score([[20, 7, 5, 90, 0]])\n"
        "print(*{'sklearn', 'xgboost', 'pandas'} & set(sys.modules))"
    )
    result = subprocess.run(
        [sys.executable, "-c", code, *tmp_path.iterdir()], capture_output=True, check=True
    )
    assert not result.stdout.strip()


def test_every_shortened_array_is_refused(fitted, tmp_path):
    path = tmp_path / "model"
    fitted.predictor_.save(path)
    with zipfile.ZipFile(path) as archive:
        arrays = {name: np.load(io.BytesIO(archive.read(name))) for name in archive.namelist()[1:]}
    for name, array in arrays.items():
        with pytest.raises(InputError, match="not a usable landslip model"):
            Predictor.load(rewritten(path, name, npy(array[:-1])))


def test_other_damage_is_refused(predictor, tmp_path):
    path = tmp_path / "model"
    predictor.save(path)
    with zipfile.ZipFile(path) as archive:
        document = archive.read("model.json").decode()
    for name, content, cause in [
        ("model.json", document.replace('"version": 1', '"version": 99'), "format version 99"),
        ("model.json", document.replace('"Linear"', '"Path"'), "unknown part"),
        ("0.npy", npy(np.array([{}], object)), "allow_pickle"),
    ]:
        with pytest.raises(InputError, match=cause):
            Predictor.load(rewritten(path, name, content))
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="not a usable"):
        Predictor.load(path)
    with pytest.raises(InputError, match="Check the path"):
        Predictor.load(tmp_path / "absent")


def test_predicts_a_table_by_names(predictor, simulate):
    study = simulate(50, seed=1)
    table = as_table(study).iloc[:, ::-1].assign(remark="x").set_axis(range(100, 150))
    table.loc[100, "slope"], table.loc[101, "rock"], table.loc[102, "rock"] = np.nan, None, "chalk"
    with pytest.warns(UserWarning, match="rock: the model never saw chalk;"):
        scores = predictor.predict(table)
    study.X[2, 1] = 40
    assert scores.index.equals(table.index) and scores[:2].isna().all()
    np.testing.assert_array_equal(scores[2:], predictor.score(study.X)[2:])


def test_a_faulty_table_is_explained(predictor, simulate):
    table = as_table(simulate(5))
    with pytest.raises(InputError, match=r"no column 'slope'\. Did you mean 'Slope'"):
        predictor.predict(table.rename(columns={"slope": "Slope"}))
    with pytest.raises(InputError, match="'spi' must hold numbers"):
        predictor.predict(table.assign(spi="high"))


@pytest.mark.filterwarnings("error")
def test_categories_without_names_go_by_their_codes(simulate):
    study = simulate(300)
    study.factors = [replace(factor, categories={}) for factor in study.factors]
    predictor = study.fit("logistic_regression").predictor_
    table = pd.DataFrame(study.X, columns=[factor.name for factor in study.factors])
    expected = predictor.score(study.X)
    np.testing.assert_array_equal(predictor.predict(table), expected)
    np.testing.assert_array_equal(predictor.for_factors(study.factors)[0].score(study.X), expected)


def test_applies_to_a_study_with_other_codes_and_columns(predictor, simulate, tmp_path):
    study = simulate(200, seed=1)
    slope, rock, spi, aspect, noise = study.factors
    names = {3: "shale", 7: "granite", 8: "chalk", 20: "basalt", 21: "schist"}
    other = [aspect, Factor("extra"), replace(rock, categories=names), noise, spi, slope]
    moved, unseen = predictor.for_factors(other)
    assert unseen == {"rock": ["basalt", "chalk"]}
    moved.save(tmp_path / "model")
    scores = Predictor.load(tmp_path / "model").score(study.X[:, [3, 4, 1, 4, 2, 0]])
    study.X[:, 1] = [{3: 7, 7: 3, 8: 40, 20: 40, 21: 20}[code] for code in study.X[:, 1]]
    np.testing.assert_array_equal(scores, predictor.score(study.X))


@pytest.mark.parametrize(
    ("slope", "message"),
    [
        (Factor("slop"), "needs the factor 'slope'"),
        (Factor("slope", "categorical"), "as continuous"),
        (Factor("slope", unit="percent"), "in degrees, not percent"),
    ],
)
def test_refuses_a_study_whose_factor_differs(predictor, slope, message):
    with pytest.raises(InputError, match=message):
        predictor.for_factors([slope, *predictor.factors[1:]])
