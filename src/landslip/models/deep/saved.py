"""A trained network as plain arrays. Loading and checking it needs no PyTorch."""

from dataclasses import dataclass

import numpy as np

from landslip.errors import InputError
from landslip.models.deep.channels import Channels
from landslip.models.deep.networks import NETWORKS
from landslip.models.scorers.base import require


@dataclass(frozen=True, eq=False)
class PatchNetwork:
    method: str
    patch_size: int
    channels: Channels
    state: dict[str, np.ndarray]
    """PyTorch's state dict."""

    def score(self, X: np.ndarray) -> np.ndarray:
        raise InputError(
            f"{self.method} scores a cell by the ground around it, which a table does not hold. "
            "Apply it to a DEM through `saved_models`."
        )

    def check(self, columns: int) -> None:
        NETWORKS[self.method].model_validate({"patch_size": self.patch_size})
        self.channels.check(columns)
        require(all(np.isfinite(array).all() for array in self.state.values()), "weights")
