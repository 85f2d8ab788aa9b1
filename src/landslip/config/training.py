"""Everything in a study that bears on one model's training, and nothing else."""

from landslip.config.base import Settings
from landslip.config.models import ModelSettings
from landslip.config.stages import ValidationSettings


class Training(Settings):
    model: ModelSettings
    validation: ValidationSettings
    """The study's, with the model's own fraction and folds in place."""
    max_vif: float | None
    hold_constant: list[str]
    seed: int
