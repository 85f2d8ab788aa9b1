"""The jobs that train a model: on each fold, and at last on everything."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from landslip.config.training import Training
from landslip.errors import blame
from landslip.inputs.geotiff import in_parallel
from landslip.models.card import make_card
from landslip.models.outcome import Outcome, headline_scheme, load_predictors, save_predictors
from landslip.models.predictor import Predictor
from landslip.models.training import Trainer
from landslip.samples.folds import Fold
from landslip.samples.table import SampleTable
from landslip.tabular import read_json, write_csv
from landslip.weighting.context import Weighting


def _trainer(samples: Path, context: Path | None, training: Training) -> Trainer:
    weighting = Weighting.from_dict(read_json(context)) if context else None
    return Trainer(
        SampleTable.load(samples),
        training.model,
        training.validation,
        weighting,
        training.max_vif,
        tuple(training.hold_constant),
        training.seed,
    )


def _fit_folds(trainer: Trainer, folds: list[Fold], threads: int) -> dict[str, Predictor]:
    side_by_side = 1 if trainer.settings.tuning else threads  # A swarm keeps the threads busy by itself.
    fitted = in_parallel(
        lambda fold: trainer.fit(fold, threads // side_by_side),
        folds,
        side_by_side,
        f"Validating {trainer.settings.method}",
    )
    return {fold.name: trainer.predictor(model) for fold, model in fitted}


def train_fold(
    samples: Path,
    training: Training,
    name: str,
    fold: str,
    fitted: Path,
    threads: int,
    context: Path | None = None,
) -> None:
    """One fold of a costly model, as a job of its own. A fold that cannot be scored leaves an empty file."""
    trainer = _trainer(samples, context, training)
    with blame(f"models.{name}"):
        save_predictors(
            _fit_folds(trainer, [each for each in trainer.folds() if each.name == fold], threads), fitted
        )


def train_model(
    samples: Path,
    training: Training,
    name: str,
    about: dict[str, Any],
    model: Path,
    scores: Path,
    fold_models: Path,
    tables: Path,
    threads: int,
    context: Path | None = None,
    fitted: list[Path] | None = None,
) -> None:
    """Fit the folds that no other job has `fitted`, then the delivered model. `about` goes on its card."""
    trainer = _trainer(samples, context, training)
    folds, values = trainer.folds(), trainer.table.rows.values
    predictors = {
        fold: predictor for path in fitted or [] for fold, predictor in load_predictors(path).items()
    }
    with blame(f"models.{name}"):
        predictors |= _fit_folds(trainer, [fold for fold in folds if fold.name not in predictors], threads)
        final = trainer.fit(None, threads)
    delivered, headline = trainer.predictor(final), headline_scheme(folds)
    scored = in_parallel(lambda fold: predictors[fold.name].score(values), folds, threads, "Scoring folds")
    outcome = Outcome(
        folds, np.array([each for _, each in scored], np.float32), delivered.score(values), headline
    )
    outcome.save(scores)
    save_predictors(
        {fold.name: predictors[fold.name] for fold in folds if fold.scheme == headline}, fold_models
    )
    replace(
        delivered, card=about | {"method": training.model.method} | make_card(trainer.table, outcome)
    ).save(model)

    tables.mkdir()
    rows = trainer.rows(None)
    for stem, content in final.describe(rows.values, rows.label, rows.balanced_weight()).items():
        if isinstance(content, str):
            (tables / f"{stem}.txt").write_text(content, "utf-8")
        else:
            write_csv(content, tables / f"{stem}.csv")
