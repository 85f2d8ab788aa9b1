"""What drives a model: the importance of each factor, and the response to it."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from landslip.factors.definition import Factor
from landslip.models.predictor import Predictor
from landslip.samples.ranks import auc
from landslip.samples.table import Rows

SHUFFLED_ROWS = 4000
"""Each fold's held-out rows are shuffled again and again until about so many have been scored."""
RESPONSE_ROWS, RESPONSE_STEPS = 300, 20


def importance_table(factors: list[Factor], folds: list[tuple[Predictor, Rows]], seed: int) -> pd.DataFrame:
    """The fall in held-out AUC when a factor is shuffled, and its share of all such falls."""
    generator, falls = np.random.default_rng(seed), []
    for predictor, rows in folds:
        repeats = min(max(SHUFFLED_ROWS // len(rows), 1), 10)
        repeated = rows[np.tile(np.arange(len(rows)), repeats)]
        whole = auc(predictor.score(rows.values), rows.label, rows.weight)
        values = np.asfortranarray(repeated.values)
        # Values are drawn by weight, so that the result does not depend on how many stable rows there are.
        weight = rows.balanced_weight()
        for column in range(len(factors)):
            values[:, column] = generator.choice(rows.values[:, column], len(values), p=weight / weight.sum())
            falls.append(whole - auc(predictor.score(values), repeated.label, repeated.weight))
            values[:, column] = repeated.values[:, column]
    return falls_table(factors, falls)


def falls_table(factors: list[Factor], falls: ArrayLike) -> pd.DataFrame:
    """`falls` run over the folds, then over the factors."""
    table = pd.DataFrame(np.reshape(falls, (-1, len(factors))))
    gains = table.mean().clip(lower=0)
    columns = {
        "factor": [factor.name for factor in factors],
        "auc_fall": table.mean(),
        "auc_fall_sd": table.std(),
    }
    return pd.DataFrame(columns | {"percent": 100 * gains / (gains.sum() or np.nan)})


def response_table(predictor: Predictor, area: Rows, seed: int) -> pd.DataFrame:
    """Partial dependence (Friedman 2001): the mean score when one factor is set to a value all over the area."""
    share = area.weight / area.weight.sum()
    ground = area.values[np.random.default_rng(seed).choice(len(area), RESPONSE_ROWS, p=share)]
    tables = []
    for column, factor in enumerate(predictor.factors):
        steps = response_steps(factor, area, column)
        values = np.tile(ground, (len(steps), 1))
        values[:, column] = np.repeat(steps, len(ground))
        scores = predictor.score(values).reshape(len(steps), -1)
        tables.append(response_rows(factor, steps, scores.mean(axis=1)))
    return pd.concat(tables)


def response_steps(factor: Factor, area: Rows, column: int) -> np.ndarray:
    values, shares = area.values[:, column], np.linspace(0.01, 0.99, RESPONSE_STEPS)
    if factor.kind == "continuous":
        return np.unique(np.quantile(values, shares, weights=area.weight, method="inverted_cdf"))
    return np.arange(0, 361, 22.5) if factor.kind == "circular" else np.unique(values)


def response_rows(factor: Factor, steps: np.ndarray, scores: np.ndarray) -> pd.DataFrame:
    names = [factor.categories.get(int(step)) for step in steps]
    return pd.DataFrame({"factor": factor.name, "value": steps, "category": names, "score": scores})
