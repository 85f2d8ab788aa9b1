"""Every method. A new model is one file in `methods/` and one entry here."""

import contextlib
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any

from landslip.config.base import suggest
from landslip.config.models import ModelSettings
from landslip.config.tuning import Dimension
from landslip.errors import InputError, blame

if TYPE_CHECKING:
    from landslip.models.encoding import Kind

PROVIDED = frozenset({"levels", "categorical", "weighting", "inner_folds", "random_state", "n_jobs"})
"""Parameters that the model fills in, for the methods that have them."""
MEMBER_ENCODINGS = ("scaled", "unscaled", "plain")
"""The methods of these encodings learn from the factors' own values, so an ensemble can encode once for all."""


@dataclass(frozen=True)
class Entry:
    estimator: str
    """`module:Class`, imported only when it is used."""
    title: str
    encoding: "Kind"
    space: dict[str, Dimension] = field(default_factory=dict)
    """What `tuning: pso` searches."""
    trial_limits: dict[str, int] = field(default_factory=dict)
    """Caps on parameters while candidates are compared: a small forest ranks them as a large one would."""
    heavy: bool = False
    """Whether a fit takes seconds, in code that lets other threads run."""

    def load(self) -> Any:
        module, name = self.estimator.split(":")
        return getattr(import_module(module), name)


def span(low: float, high: float, *, log: bool = False, integer: bool = False) -> Dimension:
    return Dimension(low=low, high=high, log=log, integer=integer, choices=None)


FOREST_SPACE = {"max_features": span(0.1, 0.9), "min_samples_leaf": span(1, 40, log=True, integer=True)}
FOREST_TRIALS = {"n_estimators": 100}

REGISTRY = {
    "unet": Entry("landslip.models.deep.networks:UNet", "U-Net", "patches"),
    "deeplabv3plus": Entry("landslip.models.deep.networks:DeepLabV3Plus", "DeepLabV3+", "patches"),
    "inceptionv3": Entry("landslip.models.deep.networks:InceptionV3", "InceptionV3", "patches"),
    "frequency_ratio": Entry(
        "landslip.models.methods.bivariate:FrequencyRatio", "Frequency ratio", "classes"
    ),
    "weights_of_evidence": Entry(
        "landslip.models.methods.bivariate:WeightsOfEvidence", "Weights of evidence", "classes"
    ),
    "information_value": Entry(
        "landslip.models.methods.bivariate:InformationValue", "Information value", "classes"
    ),
    "fuzzy_divergence": Entry(
        "landslip.models.methods.bivariate:FuzzyDivergence", "Intuitionistic fuzzy divergence", "classes"
    ),
    "ahp": Entry("landslip.models.methods.ahp:AnalyticHierarchy", "Analytic hierarchy process", "classes"),
    "logistic_regression": Entry(
        "landslip.models.methods.logistic_regression:Logistic",
        "Logistic regression",
        "scaled",
        {"C": span(1e-3, 100, log=True)},
    ),
    "spline": Entry(
        "landslip.models.methods.spline:AdditiveSpline",
        "Additive splines",
        "scaled",
        {"alpha": span(1, 300, log=True), "smoothing": span(0.03, 30, log=True)},
        heavy=True,
    ),
    "kernel_logistic": Entry(
        "landslip.models.methods.kernel_logistic:KernelLogistic",
        "Kernel logistic regression",
        "scaled",
        {"alpha": span(0.005, 5, log=True), "gamma": span(0.03, 3, log=True)},
        heavy=True,
    ),
    "svm": Entry(
        "landslip.models.methods.svm:SupportVectorMachine",
        "Support vector machine",
        "scaled",
        {"C": span(0.1, 100, log=True), "gamma": span(1e-3, 1, log=True)},
        heavy=True,
    ),
    "mlp": Entry(
        "landslip.models.methods.mlp:Perceptron",
        "Multilayer perceptron",
        "scaled",
        {"extra_units": span(0, 10, integer=True), "alpha": span(0.1, 100, log=True)},
    ),
    "rbf_network": Entry(
        "landslip.models.methods.rbf_network:RadialBasisNetwork",
        "RBF network",
        "scaled",
        {"units": span(5, 100, log=True, integer=True), "width": span(0.3, 5, log=True)},
    ),
    "decision_tree": Entry(
        "landslip.models.methods.decision_tree:GainRatioTree",
        "Decision tree (C4.5)",
        "plain",
        {"confidence": span(0.01, 0.5, log=True), "min_leaf": span(2, 100, log=True, integer=True)},
    ),
    "chaid": Entry(
        "landslip.models.methods.chaid:Chaid",
        "CHAID",
        "plain",
        {
            "alpha_merge": span(0.001, 0.3, log=True),
            "alpha_split": span(0.001, 1, log=True),
            "max_depth": span(2, 6, integer=True),
            "min_child": span(10, 100, log=True, integer=True),
        },
    ),
    "random_forest": Entry(
        "landslip.models.methods.forest:RandomForest",
        "Random forest",
        "unscaled",
        FOREST_SPACE,
        FOREST_TRIALS,
        heavy=True,
    ),
    "extra_trees": Entry(
        "landslip.models.methods.forest:ExtraTrees",
        "Extra trees",
        "unscaled",
        FOREST_SPACE,
        FOREST_TRIALS,
        heavy=True,
    ),
    "xgboost": Entry(
        "landslip.models.methods.boosting:BoostedTrees",
        "XGBoost",
        "unscaled",
        {
            "learning_rate": span(0.005, 0.2, log=True),
            "max_depth": span(2, 8, integer=True),
            "min_child_weight": span(0.5, 30, log=True),
            "colsample_bynode": span(0.2, 1),
        },
        heavy=True,
    ),
    "ensemble": Entry("landslip.models.methods.ensemble:Ensemble", "Ensemble", "scaled", heavy=True),
}


def user_params(settings: ModelSettings) -> dict[str, Any]:
    """The settings' params, with numbers that YAML left as text, such as 1e-3, read as numbers."""
    params = dict(settings.params)
    for name, value in params.items():
        if isinstance(value, str):
            with contextlib.suppress(ValueError):
                params[name] = float(value)
    return params


def check_params(settings: ModelSettings) -> None:
    """Stop at a parameter that the method lacks or a value that it refuses, also in the tuning space."""
    entry = REGISTRY[settings.method]
    if entry.encoding == "classes" and settings.inputs != "raw":
        raise InputError(f"inputs: {settings.method} weights the factors' classes itself. Remove 'inputs'.")
    trials = [("params", name, value) for name, value in user_params(settings).items()]
    if tuning := settings.tuning:
        if tuning.search == "weights" and settings.method != "mlp":
            raise InputError(
                f"tuning.search: only mlp has weights to search, not {settings.method}. Remove it."
            )
        if tuning.search == "settings" and not (tuning.space or entry.space):
            raise InputError(f"tuning: {settings.method} has nothing to tune. Remove 'tuning'.")
        for name, dimension in (tuning.space or {}).items():
            values = dimension.choices or [dimension.low, dimension.high]
            trials += [("tuning.space", name, value) for value in values]
    for key, name, value in trials:
        _check_value(settings.method, key, name, value)
    if settings.method == "ensemble" and "members" in settings.params:
        with blame("params.members"):
            for member in member_settings(settings.params["members"]):
                check_params(member)


def member_settings(members: Any) -> list[ModelSettings]:
    """An ensemble's members, from a list of methods or a mapping of methods to their params."""
    allowed = [
        name for name, entry in REGISTRY.items() if entry.encoding in MEMBER_ENCODINGS and name != "ensemble"
    ]
    found = []
    for member in members if isinstance(members, list | tuple) else [members]:
        for method, params in (member if isinstance(member, dict) else {str(member): {}}).items():
            if method not in allowed:
                raise InputError(f"'{method}' cannot be a member. Choose from {', '.join(allowed)}.")
            if not isinstance(params or {}, dict):
                raise InputError(f"{method} takes a mapping of its params, not {params!r}.")
            found.append(ModelSettings(method=method, params=params or {}))
    if not found:
        raise InputError("there are none. List some methods, or remove 'members'.")
    return found


def build(settings: ModelSettings, provided: dict[str, Any]) -> Any:
    """A method with the user's params, and those of the `PROVIDED` ones that it has."""
    method = REGISTRY[settings.method].load()(**user_params(settings))
    wanted = method.get_params(deep=False)
    return method.set_params(**{name: value for name, value in provided.items() if name in wanted})


def _check_value(method: str, key: str, name: str, value: Any) -> None:
    estimator = REGISTRY[method].load()
    known = sorted(set(estimator().get_params()) - PROVIDED)
    if name not in known:
        advice = suggest(name, known) if known else "It takes none."
        if name == "random_state":
            advice = "Set the study's 'seed'."
        raise InputError(f"{key}: {method} has no parameter '{name}'. {advice}")
    # The ends of a range are floats, even where the search will try whole numbers.
    whole = key != "params" and isinstance(value, float) and value.is_integer()
    try:
        estimator(**{name: int(value) if whole else value})._validate_params()
    except ValueError as error:
        reason = str(error).partition(" must be ")[2] or str(error)
        raise InputError(f"{key}: '{name}' of {method} must be {reason}") from None
