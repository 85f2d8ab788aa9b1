"""What every trained model leaves behind, whatever its kind."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from landslip.models.card import make_card
from landslip.models.outcome import Outcome, save_predictors
from landslip.models.predictor import Predictor
from landslip.samples.table import SampleTable
from landslip.tabular import write_csv


def save_validation(outcome: Outcome, by_fold: dict[str, Predictor], scores: Path, fold_models: Path) -> None:
    """Every fold's scores, and the models of the headline folds."""
    outcome.save(scores)
    save_predictors({fold.name: by_fold[fold.name] for fold, _ in outcome.of(outcome.headline)}, fold_models)


def save_model(
    final: Predictor, about: dict[str, Any], table: SampleTable, outcome: Outcome, path: Path
) -> None:
    replace(final, card=about | make_card(table, outcome)).save(path)


def save_details(details: dict[str, pd.DataFrame | str], folder: Path) -> None:
    folder.mkdir()
    for stem, content in details.items():
        if isinstance(content, str):
            (folder / f"{stem}.txt").write_text(content, "utf-8")
        else:
            write_csv(content, folder / f"{stem}.csv")
