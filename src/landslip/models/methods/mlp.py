"""A multilayer perceptron."""

import warnings
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.utils._param_validation import Interval, StrOptions

from landslip.models.methods.base import Method
from landslip.models.methods.one_hot import OneHot
from landslip.models.scorers.network import Network


class Perceptron(Method):
    """Without `hidden_layer_sizes`, one layer of sqrt(inputs + outputs) + `extra_units`, as in Helong.

    `alpha` is the weight decay. `learning_rate_init` is for the solvers sgd and adam, and `momentum` for sgd.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "hidden_layer_sizes": [Interval(Integral, 1, None, closed="left"), list, tuple, None],
        "extra_units": [Interval(Integral, 0, None, closed="left")],
        "activation": [StrOptions({"tanh", "logistic", "relu"})],
        "solver": [StrOptions({"lbfgs", "sgd", "adam"})],
        "alpha": [Interval(Real, 0, None, closed="left")],
        "learning_rate_init": [Interval(Real, 0, None, closed="neither")],
        "momentum": [Interval(Real, 0, 1, closed="both")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
    }

    def __init__(
        self,
        hidden_layer_sizes: int | list[int] | None = None,
        extra_units: int = 5,
        activation: str = "tanh",
        solver: str = "lbfgs",
        alpha: float = 8.0,
        learning_rate_init: float = 0.01,
        momentum: float = 0.9,
        max_iter: int = 200,
        levels: np.ndarray | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.extra_units = extra_units
        self.activation = activation
        self.solver = solver
        self.alpha = alpha
        self.learning_rate_init = learning_rate_init
        self.momentum = momentum
        self.max_iter = max_iter
        self.levels = levels
        self.random_state = random_state

    def _validate_params(self) -> None:
        super()._validate_params()
        sizes = self.hidden_layer_sizes
        if isinstance(sizes, list | tuple) and not (
            sizes and all(isinstance(n, int) and n > 0 for n in sizes)
        ):
            raise ValueError(
                f"hidden_layer_sizes must be a list of positive whole numbers. Got {sizes} instead."
            )

    def hidden_sizes(self, inputs: int) -> list[int]:
        """The units of each hidden layer, for this many encoded columns."""
        return np.ravel(self.hidden_layer_sizes or round((inputs + 1) ** 0.5) + self.extra_units).tolist()

    def _train(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> Network:
        one_hot = OneHot(self.levels, X, weight)
        # scikit-learn divides the decay by the batch size; keep it the same per sample for any solver.
        batch = len(X) if self.solver == "lbfgs" else min(200, len(X))
        self.network_ = network = MLPClassifier(
            self.hidden_sizes(X.shape[1]),
            self.activation,
            solver=self.solver,
            alpha=self.alpha * batch / len(X),
            learning_rate_init=self.learning_rate_init,
            momentum=self.momentum,
            max_iter=self.max_iter,
            random_state=self.random_state,
        )
        with warnings.catch_warnings():
            # Stopping at `max_iter` is part of the regularisation.
            warnings.simplefilter("ignore", ConvergenceWarning)
            network.fit(one_hot.expand(X), y, weight)
        self.n_iter_ = max(network.n_iter_, 1)
        return Network(
            one_hot.levels, one_hot.layers(network.coefs_, network.intercepts_), self.activation, True
        )
