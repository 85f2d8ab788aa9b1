import pytest
from pydantic import ValidationError

from landslip.config.models import METHODS, ModelSettings
from landslip.errors import InputError
from landslip.models.registry import REGISTRY, check_params, user_params


def test_the_config_and_the_registry_name_the_same_methods():
    assert set(METHODS) == set(REGISTRY)


@pytest.mark.parametrize("name", [name for name, entry in REGISTRY.items() if entry.space])
def test_built_in_spaces_hold_valid_values(name):
    settings = ModelSettings(method=name, tuning={"space": REGISTRY[name].space})
    assert check_params(settings) is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "random_forest", "params": {"n_estimator": 5}}, "Did you mean 'n_estimators'"),
        ({"method": "random_forest", "params": {"n_estimators": 2.5}}, "'n_estimators' .* must be an int"),
        ({"method": "svm", "params": {"c": 1}}, "Did you mean 'C'"),
        ({"method": "svm", "params": {"C": -1}}, "'C' of svm must be"),
        ({"method": "svm", "params": {"random_state": 1}}, "study's 'seed'"),
        ({"method": "mlp", "params": {"hidden_layer_sizes": [4, 0]}}, "positive whole numbers"),
        ({"method": "svm", "tuning": {"space": {"gama": [1, 2]}}}, "tuning.space: .* 'gamma'"),
        ({"method": "svm", "tuning": {"space": {"C": [-1, 2]}}}, "tuning.space: 'C'"),
        ({"method": "svm", "tuning": {"search": "weights"}}, "only mlp"),
        ({"method": "frequency_ratio", "tuning": "pso"}, "nothing to tune"),
        ({"method": "frequency_ratio", "inputs": "ranks"}, "Remove 'inputs'"),
    ],
)
def test_faulty_params_are_explained(settings, message):
    with pytest.raises(InputError, match=message):
        check_params(ModelSettings(**settings))


def test_exponents_that_yaml_leaves_as_text_are_numbers():
    settings = ModelSettings(method="svm", params={"C": "1e2", "gamma": "scale"})
    assert user_params(settings) == {"C": 100, "gamma": "scale"}


@pytest.mark.parametrize(
    ("entry", "message"),
    [("randomforest", "Did you mean 'random_forest'"), ({"method": "svm", "folds": 1}, "2 or more")],
)
def test_faulty_settings_are_explained(entry, message):
    with pytest.raises(ValidationError, match=message):
        ModelSettings.model_validate(entry)
