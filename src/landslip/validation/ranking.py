"""Setting models side by side, and beside simple baselines, on the same held-out ground."""

from itertools import combinations

import numpy as np
import pandas as pd

from landslip.models.outcome import Outcome
from landslip.samples.folds import Fold
from landslip.samples.ranks import auc
from landslip.samples.table import Role, Rows
from landslip.validation.measures import kendall_w, mid_ranks
from landslip.validation.resampling import BlockBootstrap, Resampled, holm

RANKING_COLUMNS = [
    "model",
    "kind",
    "scheme",
    "shared_folds",
    "auc",
    "auc_low",
    "auc_high",
    "area_auc",
    "area_auc_low",
    "area_auc_high",
]
PAIR_COLUMNS = ["scheme", "model", "other", "difference", "low", "high", "p"]
Scored = list[tuple[Fold, np.ndarray]]


def baselines(rows: Rows, folds: list[Fold], elevation: np.ndarray | None) -> dict[str, Scored]:
    """Ranking by one value, in the direction that each fold's training side favours."""
    found: dict[str, Scored] = {}
    for name, values in {
        "slope alone": rows.slope,
        "elevation alone": elevation,
        "unit area alone": rows.size,
    }.items():
        if values is not None and not np.isnan(values).any() and np.ptp(values) > 0:
            sides = [(fold, fold.train & (rows.role == Role.SAMPLE)) for fold in folds]
            found[name] = [
                (fold, values if auc(values[own], rows.label[own], rows.weight[own]) >= 0.5 else -values)
                for fold, own in sides
            ]
    return found


def rank_models(
    rows: Rows,
    outcomes: dict[str, Outcome],
    shared: dict[str, list[str]],
    seed: int,
    elevation: np.ndarray | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Resampled]]:
    """Each model's headline score, the paired differences, and the resamples of those that may be recommended.

    `shared` lists, for each model, the schemes in which its folds are the study's.
    """
    judged = {name: outcome for name, outcome in outcomes.items() if outcome.headline}
    if not judged:
        return pd.DataFrame(columns=RANKING_COLUMNS), pd.DataFrame(columns=PAIR_COLUMNS), {}
    by_sample = BlockBootstrap(rows, seed)
    by_area = BlockBootstrap(rows, seed, against_area=True) if (rows.role == Role.AREA).any() else None

    def entry(name: str, kind: str, folds: Scored, is_shared: bool) -> tuple[object, ...]:
        figures = [figure for each in (by_sample, by_area) if each for figure in each.estimate(folds)]
        return name, kind, folds[0][0].scheme, is_shared, *figures, *[np.nan] * (6 - len(figures))

    eligible = [name for name, outcome in judged.items() if {outcome.headline, "split"} <= set(shared[name])]
    # A score on the split alone cannot be set against a mean over folds, which covers other ground.
    eligible = [name for name in eligible if judged[name].headline != "split"] or eligible
    ranking = [
        entry(name, "model", outcome.of(outcome.headline), name in eligible)
        for name, outcome in judged.items()
    ]
    # Where no model has the study's folds, the first one's serve the baselines.
    reference = judged[(eligible or list(judged))[0]]
    ranking += [
        entry(name, "baseline", folds, bool(eligible))
        for name, folds in baselines(
            rows, [fold for fold, _ in reference.of(reference.headline)], elevation
        ).items()
    ]
    tables = []
    for scheme in dict.fromkeys([reference.headline, "split"]):
        paired = {
            name: outcome.of(scheme)
            for name, outcome in judged.items()
            if {scheme, "split"} <= set(shared[name]) and outcome.of(scheme)
        }
        models = list(paired)
        if paired:
            paired |= baselines(rows, [fold for fold, _ in paired[models[0]]], elevation)
        scores = {name: by_sample.mean_auc(folds) for name, folds in paired.items()}
        gaps = [(a, b, scores[a] - scores[b]) for a, b in combinations(scores, 2) if a in models]
        table = pd.DataFrame(
            [(scheme, a, b, gap.value, *gap.interval(), gap.p_value()) for a, b, gap in gaps],
            columns=PAIR_COLUMNS,
        )
        tables.append(table.assign(p_holm=holm(table["p"].to_numpy(float))))
    pairs = pd.concat(tables)
    candidates = {
        name: by_sample.mean_auc(judged[name].of(judged[name].headline)) for name in eligible or judged
    }
    ordered = pd.DataFrame(ranking, columns=RANKING_COLUMNS).sort_values(
        "auc", ascending=False, kind="stable"
    )
    return ordered, pairs.assign(real_difference=pairs["p"] < 0.05), candidates


def concordance(rows: Rows, outcomes: dict[str, Outcome]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Kendall's W both ways round, over the sample of the area, and each model's mean rank."""
    among = rows.role == (Role.AREA if (rows.role == Role.AREA).any() else Role.SAMPLE)
    scores = np.array([outcome.final[among] for outcome in outcomes.values()])
    ranks = pd.DataFrame({"model": list(outcomes), "mean_rank": mid_ranks(scores.T).mean(axis=0)})
    tests = {"models_ranking_places": scores, "places_ranking_models": scores.T} if len(scores) > 1 else {}
    table = pd.DataFrame(
        [{"test": name} | kendall_w(ratings) for name, ratings in tests.items()],
        columns=["test", "w", "chi_square", "degrees_of_freedom", "p"],
    )
    return table, ranks
