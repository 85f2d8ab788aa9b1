"""What a saved model says about itself, so that its maps can be classed and its use elsewhere checked."""

from typing import Any

import numpy as np

from landslip.models.outcome import Outcome
from landslip.samples.ranks import score_at, share_below
from landslip.samples.table import Role, Rows, SampleTable

MOST_SCORES = 4000


def held_out_standing(rows: Rows, outcome: Outcome) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the share of held-out area that scored lower; and which rows were held out."""
    pooled = outcome.held_out()
    held = ~np.isnan(pooled)
    area = held & (rows.role == Role.AREA)
    standing = np.full(len(rows), np.nan)
    if area.any():
        standing[held] = share_below(pooled[held], pooled[area], rows.weight[area])
    return standing, held & area.any()


def make_card(table: SampleTable, outcome: Outcome) -> dict[str, Any]:
    """`area_scores` are quantiles over the surveyed area, and `landslide_scores` those of held-out landslides.

    The delivered model has seen every landslide, so each is given the score that matches its held-out standing.
    """
    rows = table.rows
    area = rows.role == Role.AREA
    card: dict[str, Any] = {
        key: table.facts.get(key) for key in ("cell_size_m", "surveyed_km2", "landslides")
    }
    if not area.any():
        return card
    standing, held = held_out_standing(rows, outcome)
    slides = np.sort(standing[held & (rows.role == Role.LANDSLIDE)])
    card["held_out_landslides"] = len(slides)
    if len(slides) > MOST_SCORES:
        slides = np.quantile(slides, (np.arange(MOST_SCORES) + 0.5) / MOST_SCORES)
    for key, shares in (
        ("landslide_scores", slides),
        ("area_scores", (np.arange(MOST_SCORES) + 0.5) / MOST_SCORES),
    ):
        card[key] = score_at(shares, outcome.final[area], rows.weight[area])
    return card
