"""What a factor's values mean."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

FLAT = -1.0
"""The aspect of level ground, which faces nowhere."""


@dataclass(frozen=True)
class Factor:
    """One column of the sample table, and one raster. Values are float32, and NaN where unknown."""

    name: str
    kind: Literal["continuous", "categorical", "circular"] = "continuous"
    """Circular values are degrees clockwise from north, or `FLAT`. Categorical values are whole codes."""
    unit: str = ""
    skewed: bool = False
    """Never negative, with a long upper tail: models that measure distances or slopes take its logarithm."""
    curvature: Literal["", "convex_positive", "convex_negative"] = ""
    """Set on curvatures, whose default classes are concave, flat and convex."""
    categories: dict[int, str] = field(default_factory=dict)
    """The name of each code. Names, not codes, identify a category from one study to another."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, entry: dict[str, Any]) -> Self:
        categories = {int(code): name for code, name in entry["categories"].items()}
        return replace(cls(**entry), categories=categories)
