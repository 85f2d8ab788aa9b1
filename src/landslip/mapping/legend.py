"""A map's classes: their breaks, names and colours, and what each holds."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from landslip.config.stages import ClassSettings
from landslip.mapping.colours import RAMP, blend
from landslip.weighting.breaks import BREAK_METHODS

SHARES = (2, 8, 15, 25, 50)
NAMES = {
    2: ["Low", "High"],
    3: ["Low", "Moderate", "High"],
    4: ["Low", "Moderate", "High", "Very high"],
    5: ["Very low", "Low", "Moderate", "High", "Very high"],
}


@dataclass(frozen=True)
class Legend:
    breaks: list[float]
    """Between classes, never falling. A score equal to a break belongs to the class above it."""
    names: list[str]
    colours: list[str]
    basis: str
    """A sentence on how the breaks were set."""

    def assign(self, scores: np.ndarray) -> np.ndarray:
        """Classes from 1, and 0 for NaN."""
        classes = (~np.isnan(scores)).astype(np.uint8)
        for limit in np.array(self.breaks, np.float32):
            classes += scores >= limit
        return classes

    def shares(self, scores: np.ndarray) -> np.ndarray:
        return np.bincount(self.assign(scores), minlength=len(self.names) + 1)[1:] / (len(scores) or np.nan)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, entry: dict[str, Any]) -> Self:
        return cls(**entry)


def _cumulative_shares(settings: ClassSettings) -> np.ndarray:
    if settings.shares:
        return np.cumsum(settings.shares)[:-1] / sum(settings.shares)
    return np.interp(
        np.arange(1, settings.size) / settings.size, np.linspace(0, 1, 6), np.cumsum([0, *SHARES]) / 100
    )


def choose_legend(
    settings: ClassSettings, held_out: np.ndarray, scores: np.ndarray, cells: np.ndarray
) -> Legend:
    """`held_out` are the scores of held-out landslides; `scores` and `cells` are the map's histogram."""
    size = settings.size
    if settings.breaks:
        breaks, basis = np.array(settings.breaks), "Classes follow the breaks given in the config."
    elif settings.method == "landslide_share" and len(held_out):
        # Ties go up, so the high classes hold at least their share.
        breaks = np.sort(held_out)[
            np.minimum(
                np.floor(_cumulative_shares(settings) * len(held_out) + 1e-9), len(held_out) - 1
            ).astype(int)
        ]
        basis = "Class breaks are set by the share of held-out landslides that each class holds."
    else:
        method = "natural_breaks" if settings.method == "landslide_share" else settings.method
        found = BREAK_METHODS[method](scores, size, cells)
        # A map with fewer distinct scores than classes leaves its lowest classes empty.
        breaks = np.r_[np.zeros(size - 1 - len(found)), found]
        basis = f"Classes are {method.replace('_', ' ')} of the index"
        basis += "." if method == settings.method else ": there are no held-out landslides to set them by."
    names = (
        settings.names or NAMES.get(size) or [f"Class {number} of {size}" for number in range(1, size + 1)]
    )
    return Legend(
        breaks.astype(np.float32).tolist(), list(names), blend(RAMP, np.linspace(0, 1, size)), basis
    )


def class_measures(
    legend: Legend, cells: np.ndarray, cell_size: float, card: dict[str, Any]
) -> dict[str, Any]:
    """The columns of the class table. Landslide measures are of held-out landslides on the surveyed ground.

    SCAI is a class's share of the area over its share of the landslides, and the D-value is the fall in SCAI
    from the class below.
    """
    slides, area = (
        legend.shares(np.asarray(card.get(key, ()), np.float32))
        for key in ("landslide_scores", "area_scores")
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        scai = np.where(slides > 0, area / slides, np.nan)
        ratio = np.where(area > 0, slides / area, np.nan)
    return {
        "class": np.arange(1, len(cells) + 1),
        "name": legend.names,
        "lower": [0, *legend.breaks],
        "upper": [*legend.breaks, 1],
        "area_km2": cells * cell_size**2 / 1e6,
        "area_share": cells / max(cells.sum(), 1),
        "surveyed_area_share": area,
        "landslides": np.rint(slides * card.get("held_out_landslides", 0)),
        "landslide_share": slides,
        "landslides_per_km2": ratio
        * (card.get("landslides") or np.nan)
        / (card.get("surveyed_km2") or np.nan),
        "frequency_ratio": ratio,
        "scai": scai,
        "d_value": np.r_[np.nan, -np.diff(scai)],
    }
