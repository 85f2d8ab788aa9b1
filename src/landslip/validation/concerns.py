"""Reasons to doubt a map, in plain words."""

from collections.abc import Iterator

import pandas as pd

CARRIES_PERCENT = 15
"""Factors carry a model if they hold this share of its importance."""
FEW_LANDSLIDES = 50
FINE_DEM_M = 5
"""A DEM this fine shows the scars of ordinary landslides."""


def score_concerns(
    best: pd.Series, ranking: pd.DataFrame, pairs: pd.DataFrame, means: pd.Series, landslides: int
) -> Iterator[str]:
    """`means` are the model's mean held-out measures, by scheme and metric."""
    scheme = best["scheme"]
    if best["auc_low"] <= 0.5:
        yield (
            f"The map may be no better than chance: its AUC could be as low as {best['auc_low']:.2f}. "
            "Do not act on it."
        )
    elif best["auc"] < 0.7:
        yield f"The map tells landslide ground from stable ground only weakly (AUC {best['auc']:.2f})."
    for baseline in ranking[ranking["kind"] == "baseline"].itertuples():
        gap = pairs[
            (pairs["scheme"] == scheme)
            & (pairs["model"] == best["model"])
            & (pairs["other"] == baseline.model)
        ]
        if (gap["low"] <= 0).any():
            yield f"The model is not clearly better than ranking by {baseline.model} (AUC {baseline.auc:.2f})."
    if (sloping := means.get((scheme, "auc_sloping"), 1)) < best["auc"] - 0.05:
        yield f"Level ground flatters the score: on slopes alone the AUC is {sloping:.2f}."
    if (random := means.get(("random_kfold", "auc"), 0)) > best["auc"] + 0.05:
        yield (
            f"Random folds score {random:.2f}, well above the spatial score: "
            "the model partly learns places, and will travel badly."
        )
    if (later := means.get(("temporal", "auc"), 1)) < best["auc"] - 0.05:
        yield f"Trained on earlier landslides, the model scores only {later:.2f} on later ones."
    if (second := means.get(("second_inventory", "area_auc"), 1)) < best["area_auc"] - 0.05:
        yield f"On the second inventory the prediction rate falls from {best['area_auc']:.2f} to {second:.2f}."
    if landslides < FEW_LANDSLIDES:
        yield f"There are only {landslides} landslides, so scores and class breaks are rough."


def factor_concerns(
    percent: pd.Series, roles: dict[str, str], dates: dict[str, float], first_year: float
) -> Iterator[str]:
    """`percent` is each factor's importance. `first_year` is that of the first landslide, or NaN."""

    def carrying(names: list[str]) -> str:
        own = percent.reindex(names).dropna().sort_values(ascending=False)
        listed = ", ".join(own.index[own >= 1][:5])
        return f"{own.sum():.0f}% of the model rests on {listed}" if own.sum() >= CARRIES_PERCENT else ""

    if found := carrying([name for name, role in roles.items() if role == "access"]):
        yield (
            f"{found}, which may show where landslides get noticed rather than where they happen. "
            "To map without that effect, list the factors under mapping.hold_constant."
        )
    if percent.get("elevation", 0) >= 50:
        yield (
            f"{percent['elevation']:.0f}% of the model rests on elevation. Landslides are reported more fully near "
            "valley floors, so high ground may be classed low only because nobody looked there. "
            "If so, leave it out of surveyed_area."
        )
    # A bare year of survey could be the end of that year.
    suspect = [
        name
        for name, role in roles.items()
        if role == "scars" and not (name in dates and dates[name] + dates[name].is_integer() <= first_year)
    ]
    if found := carrying(suspect):
        yield (
            f"{found}, which may show the scars of the landslides themselves; the score would then flatter. "
            "Use data from before the landslides, and give its `date` and the inventory's."
        )
