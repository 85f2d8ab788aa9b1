"""The job that measures and explains a network, whose factors are patches rather than single values."""

from pathlib import Path

import numpy as np
import pandas as pd
from rasterio.windows import Window

from landslip.factors.definition import Factor
from landslip.models.deep.device import choose_device
from landslip.models.deep.windows import NetworkMap, read_values
from landslip.models.outcome import Outcome, load_predictors
from landslip.models.predictor import Predictor
from landslip.models.scorers.base import logistic
from landslip.samples.ranks import auc
from landslip.samples.table import Role, Rows, SampleTable
from landslip.tabular import write_csv
from landslip.validation.explanation import falls_table, response_rows, response_steps
from landslip.validation.scoring import curve_table, metric_table

SHUFFLED_CELLS, RESPONSE_CELLS = 800_000, 50_000
"""The cells scored for each factor of each fold, and for each step of each response, on any area."""


def _around(network: NetworkMap, rows: np.ndarray, columns: np.ndarray) -> list[np.ndarray]:
    """The factors' values in a patch centred on each cell."""
    half = network.size // 2
    return [
        read_values(network.rasters, Window(column, row, 0, 0), half)
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True)
    ]


def auc_falls(network: NetworkMap, rows: Rows, generator: np.random.Generator) -> list[float]:
    """The fall in AUC when each factor's patch is swapped for one from elsewhere on the held-out ground.

    Shuffling single cells would turn the factor into noise, which the network has never seen.
    """
    size, width = network.size, network.grid.width
    down, across = np.divmod(rows.place, width)
    tile = down // size * width + across // size
    budget = max(SHUFFLED_CELLS // size**2, 2)
    # Landslides may be rare, so tiles are taken by their samples, alternately of one kind and the other.
    order = generator.permutation(len(rows))
    rank = np.where(rows.label[order] == 1, rows.label[order].cumsum(), (1 - rows.label[order]).cumsum())
    order = order[np.argsort(rank, kind="stable")]
    first = np.sort(np.unique(tile[order], return_index=True)[1])
    chosen = order[: first[budget]] if len(first) > budget else order
    used, owner = np.unique(tile[chosen], return_inverse=True)
    rows, place = rows[chosen], (owner, down[chosen] % size, across[chosen] % size)
    middles = np.array(np.divmod(used, width)) * size + size // 2
    patches = [network.planes(values) for values in _around(network, *middles)]
    weight = rows.balanced_weight()
    elsewhere = generator.choice(rows.place, len(patches), p=weight / weight.sum())
    donors = [network.planes(values) for values in _around(network, *np.divmod(elsewhere, width))]
    orders = [generator.permutation(len(donors)) for _ in range(min(budget // len(patches), 3))]

    def measure(shown: list[np.ndarray]) -> float:
        return auc(network.odds(shown)[place], rows.label, rows.weight)

    def swapped(column: int, order: np.ndarray) -> list[np.ndarray]:
        own = network.channels.sources == column
        return [
            np.where(own & (patch[..., :1] * donors[other][..., :1] > 0), donors[other], patch)
            for patch, other in zip(patches, order, strict=True)
        ]

    whole = measure(patches)
    return [
        whole - float(np.mean([measure(swapped(column, order)) for order in orders]))
        for column in range(len(network.rasters))
    ]


def network_response(network: NetworkMap, factors: list[Factor], area: Rows, seed: int) -> pd.DataFrame:
    """Partial dependence: the mean score of some patches, when one factor has one value all over them."""
    count = max(min(RESPONSE_CELLS, network.grid.cells) // network.size**2, 4)
    cells = np.random.default_rng(seed).choice(area.place, count)
    patches = np.stack(_around(network, *np.divmod(cells, network.grid.width)), 1)
    complete, tables = ~np.isnan(patches).any(axis=0), []
    for column, factor in enumerate(factors):
        steps, values, scores = response_steps(factor, area, column), patches.copy(), []
        for step in steps:
            values[column][complete] = step
            scores.append(logistic(network.odds(list(network.planes(values)))[complete]).mean())
        tables.append(response_rows(factor, steps, np.array(scores)))
    return pd.concat(tables)


def assess_network(
    samples: Path,
    rasters: list[Path],
    model: Path,
    scores: Path,
    fold_models: Path,
    device: str,
    seed: int,
    metrics: Path,
    curves: Path,
    importance: Path,
    response: Path,
    threads: int,
) -> None:
    table = SampleTable.load(samples)
    outcome = Outcome.load(scores)
    predictors = load_predictors(fold_models)
    rows = table.rows
    processor = choose_device(device, threads)
    generator = np.random.default_rng(seed)
    write_csv(metric_table(rows, outcome), metrics)
    write_csv(curve_table(rows, outcome), curves)
    falls = [
        auc_falls(
            NetworkMap(predictors[fold.name], rasters, processor),
            rows[fold.test & (rows.role == Role.SAMPLE)],
            generator,
        )
        for fold, _ in outcome.of(outcome.headline)
    ]
    write_csv(falls_table(table.factors, falls), importance)
    delivered = NetworkMap(Predictor.load(model), rasters, processor)
    write_csv(network_response(delivered, table.factors, table.having(Role.AREA), seed), response)


def fold_spread(
    predictors: list[Predictor], rasters: list[Path], cells: np.ndarray, threads: int
) -> np.ndarray:
    """The standard deviation between the folds' networks at these cells."""
    processor = choose_device("cpu", threads)
    return np.std([NetworkMap(each, rasters, processor).at(cells) for each in predictors], axis=0, ddof=1)
