import pytest
from studies import HOME

from landslip.config.reference import generated
from landslip.config.study import load_study, parse_study
from landslip.errors import InputError

BASE = {"dem": "dem.tif", "inventory": "slides.shp"}


def test_dem_and_inventory_are_enough():
    study = parse_study(BASE)
    assert study.unit_names == ["grid", "slope_units"]
    assert "random_forest" in study.models
    assert study.validation.split == "spatial"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"resoluton": 10}, ["resoluton", "Did you mean 'resolution'"]),
        ({"validation": {"fold": 3}}, ["validation", "Did you mean 'folds'"]),
        ({"factors": ["slop"]}, ["factors", "Did you mean 'slope'"]),
        ({"models": ["randomforest"]}, ["models.randomforest", "Did you mean 'random_forest'"]),
        ({"layers": {"a": {"path": "a.tif", "kind": "categoric"}}}, ["layers.a.kind", "'categorical'"]),
        ({"layers": {"a": {"path": "a.tif"}}}, ["layers.a.kind", "missing"]),
        ({"layers": {"slope": {"path": "a.tif", "kind": "continuous"}}}, ["'slope' is taken"]),
        ({"layers": {"v": {"path": "a.tif", "kind": "ndvi", "bands": {"red": 3}}}}, ["nir"]),
        ({"name": "../elsewhere"}, ["name", "file name"]),
        ({"resolution": -1}, ["resolution", "greater than 0"]),
        ({"dem": "https://example.org/dem.tif"}, ["dem", "sha256"]),
        ({"table": {"path": "t.csv", "label": "l"}}, ["table", "Remove `dem`"]),
        ({"mapping": {"hold_constant": "road"}}, ["hold_constant", "road"]),
    ],
)
def test_a_slip_is_named_with_its_fix(change, words):
    with pytest.raises(InputError) as error:
        parse_study(BASE | change)
    assert all(word in str(error.value) for word in words), error.value


def test_all_problems_come_at_once():
    with pytest.raises(InputError, match=r"(?s)3 problems.*resolution.*factors.*seed"):
        parse_study(BASE | {"resolution": "fine", "factors": ["x"], "seed": -1})


def test_models_may_be_listed_or_named():
    models = ["svm", {"big": {"method": "random_forest", "params": {"n_estimators": 9}}}, {"mlp": None}]
    found = parse_study(BASE | {"models": models}).models
    assert {name: model.method for name, model in found.items()} == {
        "svm": "svm",
        "big": "random_forest",
        "mlp": "mlp",
    }


def test_a_layer_of_two_kinds_gives_two_factors_in_a_fixed_order():
    layers = {
        "roads": {"path": "r.shp", "kind": ["distance", "density"]},
        "clay": {"path": "c.tif", "kind": "continuous"},
    }
    study = parse_study(BASE | {"factors": ["twi", "slope"], "layers": layers})
    assert study.factor_names == ["slope", "twi", "clay", "roads_distance", "roads_density"]


def test_a_dem_alone_has_no_models_and_refuses_those_that_learn():
    assert parse_study({"dem": "dem.tif"}).models == {}
    with pytest.raises(InputError, match="`inventory` is missing"):
        parse_study({"dem": "dem.tif", "models": ["svm"]})


@pytest.mark.parametrize("path", [HOME / "config/config.yaml", *HOME.glob("config/examples/*.yaml")], ids=str)
def test_shipped_configs_are_valid(path):
    assert load_study(path).models


def test_a_recipe_lies_beneath_the_user_s_own_settings():
    study = parse_study(
        BASE | {"recipe": "kamyaran", "layers": {"roads": "r.shp"}, "validation": {"folds": 3}}
    )
    assert list(study.layer_factors) == ["roads_distance", "roads_density"]
    assert set(study.weighting.factors) == {"slope", "elevation", "roads_distance"}
    assert (study.validation.split, study.validation.folds) == ("random", 3)
    with pytest.raises(InputError, match="Did you mean 'helong'"):
        parse_study(BASE | {"recipe": "helon"})


def test_the_generated_reference_is_current():
    for name, text in generated().items():
        assert (HOME / name).read_text("utf-8") == text, "run `make reference`"
