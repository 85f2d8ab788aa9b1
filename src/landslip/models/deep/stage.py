"""The jobs that train a network: one for each fold, and one for the delivered model."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from landslip.config.training import Training
from landslip.errors import blame
from landslip.models.deep.device import choose_device
from landslip.models.deep.fitting import CURVE_COLUMNS, best_epoch
from landslip.models.deep.networks import network_settings
from landslip.models.deep.training import NetworkTrainer, network_folds
from landslip.models.deep.windows import NetworkMap
from landslip.models.delivery import save_details, save_model, save_validation
from landslip.models.outcome import Outcome, headline_scheme, load_predictors, save_predictors
from landslip.samples.table import SampleTable


def train_network_fold(
    samples: Path,
    rasters: list[Path],
    ground: Path,
    training: Training,
    name: str,
    sampled_stable: bool,
    checkpoints: Path,
    fold: str,
    fitted: Path,
    outlines: Path | None = None,
    weights: Path | None = None,
) -> None:
    """A fold that cannot be scored leaves an empty file."""
    with blame(f"models.{name}"):
        settings = network_settings(training.model)
        device = choose_device(settings.device, settings.threads)
        table = SampleTable.load(samples)
        trainer = NetworkTrainer(
            table, training, rasters, ground, outlines, sampled_stable, device, checkpoints, weights
        )
        save_predictors(
            {each.name: trainer.fit(each) for each in network_folds(table, training) if each.name == fold},
            fitted,
        )
    trainer.tidy()


def train_network(
    samples: Path,
    rasters: list[Path],
    ground: Path,
    fitted: list[Path],
    training: Training,
    name: str,
    sampled_stable: bool,
    checkpoints: Path,
    about: dict[str, Any],
    model: Path,
    scores: Path,
    fold_models: Path,
    tables: Path,
    outlines: Path | None = None,
    weights: Path | None = None,
) -> None:
    """Refit on all the ground, for as many epochs as served the split best, and score every fold."""
    table = SampleTable.load(samples)
    folds, cells = network_folds(table, training), table.rows.place
    predictors = {fold: predictor for path in fitted for fold, predictor in load_predictors(path).items()}
    curve = predictors["split-1"].card["training_curve"] if "split-1" in predictors else None
    with blame(f"models.{name}"):
        settings = network_settings(training.model)
        device = choose_device(settings.device, settings.threads)
        trainer = NetworkTrainer(
            table, training, rasters, ground, outlines, sampled_stable, device, checkpoints, weights
        )
        final = trainer.fit(None, curve and best_epoch(curve))
    headline = headline_scheme(folds)
    outcome = Outcome(
        folds,
        np.array(
            [NetworkMap(predictors[fold.name], rasters, device).at(cells) for fold in folds], np.float32
        ),
        NetworkMap(final, rasters, device).at(cells),
        headline,
    )
    save_validation(outcome, predictors, scores, fold_models)
    own = {"method": training.model.method, "epochs": best_epoch(final.card["training_curve"])}
    save_model(final, about | own, table, outcome, model)
    history = pd.DataFrame(curve or final.card["training_curve"], columns=CURVE_COLUMNS)
    save_details({"training_curve": history}, tables)
    trainer.tidy()
