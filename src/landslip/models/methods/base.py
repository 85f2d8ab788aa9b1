"""What all methods share: scikit-learn's interface around a scorer."""

from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from landslip.models.encoding import Column
from landslip.models.scorers.base import Scorer

if TYPE_CHECKING:
    import pandas as pd

    Tables = dict[str, pd.DataFrame | str]


def effective_size(weight: np.ndarray) -> float:
    """How many equally weighted rows would be as informative (Kish 1965).

    With balanced classes, it approaches four times the number of landslides as stable samples are added.
    """
    return float(weight.sum() ** 2 / (weight**2).sum())


class Method(ClassifierMixin, BaseEstimator):
    """A binary classifier whose `_train` returns the scorer that makes all of its predictions.

    The model fills in those of these constructor parameters that a method has; users cannot set them:
    `levels` (each column's number of categories, 0 if numeric), `categorical` (the same as a mask),
    `weighting`, `inner_folds`, `random_state` and `n_jobs`. A categorical column holds an index, which equals its
    `levels` for a category that training never saw.

    Declare what other parameters may be in `_parameter_constraints`, as scikit-learn's estimators do.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {}

    def _train(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> Scorer:
        """Learn from float32 rows, 0/1 labels of both kinds and positive weights."""
        raise NotImplementedError

    def describe(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray, columns: list[Column]) -> "Tables":
        """The method's own tables and texts by file stem, given the rows that it was fitted on."""
        return {}

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(y)
        if (target := type_of_target(y, input_name="y")) != "binary":
            raise ValueError(f"Only binary classification is supported. The type of the target is {target}.")
        weight = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        self.classes_, labels = np.unique(y, return_inverse=True)
        used = weight > 0
        if len(np.unique(labels[used])) < 2:
            raise ValueError("Training needs samples of both classes, but got one class.")
        self.scorer_ = self._train(X[used], labels[used], weight[used])
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        score = self.scorer_.score(validate_data(self, X, dtype=np.float32, reset=False)).astype(np.float64)
        return np.column_stack([1 - score, score])

    def predict(self, X: Any) -> np.ndarray:
        positive = self.predict_proba(X)[:, 1] > 0.5
        return self.classes_[positive.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
