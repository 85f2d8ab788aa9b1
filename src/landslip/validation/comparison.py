"""The job that compares the models, recommends one, and says how far it can be trusted."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from landslip.factors.catalogue import TERRAIN
from landslip.models.outcome import Outcome
from landslip.samples.table import Role, SampleTable
from landslip.tabular import read_csv, write_csv, write_json
from landslip.validation.concerns import FINE_DEM_M, factor_concerns, score_concerns
from landslip.validation.ranking import concordance, rank_models
from landslip.validation.resampling import Resampled, selection_optimism


def _stack(tables: dict[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["unit", "model"]).reset_index(["unit", "model"]).reset_index(drop=True)


def _by_unit(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["unit"]).reset_index("unit").reset_index(drop=True)


def _with_consensus(importance: pd.DataFrame, ranking: pd.DataFrame) -> pd.DataFrame:
    """Add the AUC-weighted mean across models."""
    weights = ranking.loc[ranking["kind"] == "model", ["unit", "model", "auc"]]
    joined = importance.dropna(subset="percent").merge(weights)
    sums = (
        joined.assign(percent=joined["percent"] * joined["auc"])
        .groupby(["unit", "factor"], sort=False)[["percent", "auc"]]
        .sum()
    )
    consensus = (
        (sums["percent"] / sums["auc"]).rename("percent").reset_index().assign(model="(AUC-weighted mean)")
    )
    return pd.concat([importance, consensus])


def handicapped(candidates: dict[str, Resampled], ensembles: Sequence[str]) -> dict[str, Resampled]:
    """The scores by which the recommendation is made: a single model must clearly beat the best ensemble.

    Among near equals an average is the safer map. So each rival loses the margin of error of its paired lead,
    at 95% over all the rivals together.
    """
    favoured = [score for name, score in candidates.items() if name in ensembles]
    if not favoured:
        return candidates
    best, scores = max(favoured, key=lambda score: score.value), {}
    for name in sorted(candidates, key=lambda name: name not in ensembles):  # The first of equals wins.
        score, margin = candidates[name], 0.0
        if name not in ensembles:
            lead = score - best
            margin = max(lead.value - lead.interval(1 - 0.05 / (len(candidates) - len(favoured)))[0], 0)
        scores[name] = Resampled(score.value - margin, score.draws - margin)
    return scores


def _verdict(candidates: dict[str, Resampled], ranking: pd.DataFrame, pairs: pd.DataFrame) -> dict[str, Any]:
    name = max(candidates, key=lambda each: candidates[each].value)
    best = ranking[(ranking["model"] == name) & (ranking["kind"] == "model")].iloc[0]
    optimism = selection_optimism(list(candidates.values()))
    own = pairs[(pairs["scheme"] == best["scheme"]) & ~pairs["real_difference"].astype(bool)]
    alike = {*own["other"][own["model"] == name], *own["model"][own["other"] == name]} & set(candidates)
    scores = {key: best[key] - optimism for key in ("auc", "auc_low", "auc_high", "area_auc")}
    return {
        "model": name,
        "scheme": best["scheme"],
        **scores,
        "selection_optimism": optimism,
        "no_real_difference": sorted(alike),
    }


def compare_models(
    keys: list[tuple[str, str]],
    shared: dict[str, list[str]],
    roles: dict[str, str],
    dates: dict[str, float],
    split: str,
    seed: int,
    samples: list[Path],
    scores: list[Path],
    measured: list[Path],
    explained: list[Path],
    metrics: Path,
    summary: Path,
    ranking: Path,
    differences: Path,
    importance: Path,
    kendall: Path,
    mean_ranks: Path,
    verdict: Path,
    ensembles: Sequence[str] = ("ensemble",),
) -> None:
    """The models' files follow `keys`, which are units and models. The first unit gives the recommendation."""
    units = list(dict.fromkeys(unit for unit, _ in keys))
    tables = dict(zip(units, map(SampleTable.load, samples), strict=True))
    outcomes = dict(zip(keys, map(Outcome.load, scores), strict=True))
    all_metrics, percents = (
        _stack(dict(zip(keys, map(read_csv, paths), strict=True))) for paths in (measured, explained)
    )
    write_csv(all_metrics, metrics)
    means = (
        all_metrics.astype({"value": float})
        .groupby(["unit", "model", "scheme", "subset", "metric"], sort=False)["value"]
        .agg(mean="mean", sd="std", folds="count")
        .reset_index()
    )
    write_csv(means, summary)

    ranked, agreed = {}, {}
    for unit, table in tables.items():
        own = {model: outcomes[unit, model] for model in shared if (unit, model) in outcomes}
        columns = {
            factor.name.casefold(): column
            for factor, column in zip(table.factors, table.rows.values.T, strict=True)
        }
        ranked[unit] = rank_models(table.rows, own, shared, seed, columns.get("elevation"))
        agreed[unit] = concordance(table.rows, own)
    all_ranks = _by_unit({unit: result[0] for unit, result in ranked.items()})
    write_csv(all_ranks, ranking)
    write_csv(_by_unit({unit: result[1] for unit, result in ranked.items()}), differences)
    write_csv(_with_consensus(percents, all_ranks), importance)
    write_csv(_by_unit({unit: result[0] for unit, result in agreed.items()}), kendall)
    write_csv(_by_unit({unit: result[1] for unit, result in agreed.items()}), mean_ranks)

    unit, table = units[0], tables[units[0]]
    order, pairs, candidates = ranked[unit]
    if not candidates:
        cause = (
            "the landslides lie too close together to hold any out"
            if table.rows.label.any()
            else "there is no inventory"
        )
        write_json(
            {
                "unit": unit,
                "model": next(iter(shared)),
                "scheme": None,
                "concerns": [f"The map is not validated: {cause}."],
            },
            verdict,
        )
        return
    found = _verdict(handicapped(candidates, ensembles), order, pairs)
    own_means = means[
        (means["unit"] == unit) & (means["model"] == found["model"]) & (means["subset"] == "test")
    ]
    concerns = list(
        score_concerns(
            pd.Series(found),
            order,
            pairs,
            own_means.set_index(["scheme", "metric"])["mean"],
            table.facts["landslides"],
        )
    )
    if (
        found["scheme"] != "spatial_kfold" and (found["scheme"], split) != ("split", "spatial")
    ) or table.block_size is None:
        concerns.append(
            "The score comes from random splits, in which neighbours vouch for each other. It may flatter."
        )
    if not order.loc[order["model"] == found["model"], "shared_folds"].any() and len(candidates) > 1:
        concerns.append(
            "No model uses the study's own folds, so the recommendation rests on scores that are not paired."
        )
    if unit == "slope_units":
        concerns.append(
            "Large slope units hold landslides merely by being large, which flatters this score. "
            f"Against area, on the same footing as a map of cells, it is {found['area_auc']:.2f}."
        )
    elif found["auc"] > found["area_auc"] + 0.03:
        concerns.append(
            "The stable samples are easier to tell from landslides than the ground at large, as with "
            "sampling.min_distance or your own stable points, which flatters this score. "
            f"Against all the surveyed area it is {found['area_auc']:.2f}."
        )
    years = table.rows.year[table.rows.role == Role.LANDSLIDE]
    own_percents = percents[(percents["unit"] == unit) & (percents["model"] == found["model"])].set_index(
        "factor"
    )["percent"]
    if table.facts.get("dem_cell_size_m", np.inf) <= FINE_DEM_M:
        roles = dict.fromkeys(set(TERRAIN) - {"elevation"}, "scars") | roles
    concerns += factor_concerns(own_percents, roles, dates, years.min() if len(years) else np.nan)
    write_json({"unit": unit} | found | {"concerns": concerns}, verdict)
