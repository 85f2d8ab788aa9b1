"""The training loop. It resumes from its last checkpoint, and ends as if it had never been stopped."""

import copy
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from landslip.errors import InputError
from landslip.models.deep.architectures import Segmenter
from landslip.models.deep.channels import TURNS, Channels, continued, turn_cells
from landslip.models.deep.device import fast_precision
from landslip.models.deep.labels import Labels, cut
from landslip.models.deep.networks import NetworkSettings
from landslip.progress import log, progress

CURVE_COLUMNS = ["epoch", "train_loss", "validation_loss", "train_iou", "validation_iou"]
CHECKPOINT_S = 20
WARM_UP, ENCODER_RATE, WEIGHT_DECAY = 0.05, 0.1, 0.05
Batch = tuple[np.ndarray, np.ndarray]


def patch_measures(odds: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """The cross-entropy, and the landslide weight found and the union behind IoU, as means over the patches.

    A cell without weight has no say. Each patch counts alike, since it was drawn by its weight.
    """
    stable, slid = (weights / weights.sum((1, 2, 3), keepdim=True)).unbind(-1)
    loss = stable * functional.softplus(odds) + slid * functional.softplus(-odds)
    flagged = odds > 0
    return torch.stack([loss.sum(), (slid * flagged).sum(), (slid + stable * flagged).sum()]) / len(odds)


@dataclass(frozen=True)
class Fitting:
    settings: NetworkSettings
    channels: Channels
    planes: np.ndarray
    """(rows, columns, planes) of the whole grid."""
    seed: int
    device: torch.device
    checkpoint: Path
    """Its name must change with all that bears on the training."""

    def batches(self, labels: Labels, count: int, stream: int, turning: bool) -> Iterator[Batch]:
        generator, size = np.random.default_rng([self.seed, stream]), self.settings.patch_size
        for _ in range(math.ceil(count / self.settings.batch_size)):
            corners = labels.draw(generator, self.settings.batch_size, size).tolist()
            turns = (generator.integers(TURNS, size=len(corners)) * turning).tolist()
            patches = list(zip(corners, turns, strict=True))
            yield (
                np.stack(
                    [
                        self.channels.turned(continued(cut(self.planes, at, size)), turn)
                        for at, turn in patches
                    ]
                ),
                np.stack([turn_cells(cut(labels.weights, at, size), turn) for at, turn in patches]),
            )

    def _measure(self, network: Segmenter, batch: Batch) -> torch.Tensor:
        planes, weights = (torch.from_numpy(part).to(self.device).float() for part in batch)
        with fast_precision(self.device):
            odds = network(planes)
        return patch_measures(odds, weights)

    def _optimiser(self, network: Segmenter) -> torch.optim.AdamW:
        pretrained = self.settings.weights != "scratch"
        for stage in list(network.stages)[5 - self.settings.frozen_stages * pretrained :]:
            stage.requires_grad_(False)
        slow: list[torch.Tensor] = []
        fast: list[torch.Tensor] = []
        for name, parameter in network.named_parameters():
            if parameter.requires_grad:
                (slow if pretrained and name.startswith("stages.") else fast).append(parameter)
        groups = [{"params": fast, "share": 1.0}, {"params": slow, "share": ENCODER_RATE}]
        return torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY, fused=True)

    def _train_epoch(
        self, network: Segmenter, optimiser: torch.optim.AdamW, labels: Labels, epoch: int
    ) -> torch.Tensor:
        settings, total = self.settings, torch.zeros(3, device=self.device)
        steps = math.ceil(settings.patches_per_epoch / settings.batch_size)
        # All that is random in an epoch follows from its number, so a checkpoint needs no generator's state.
        torch.manual_seed(self.seed * 2**20 + epoch)
        network.train()
        for step, batch in enumerate(self.batches(labels, settings.patches_per_epoch, epoch, True)):
            done = (epoch - 1 + (step + 0.5) / steps) / settings.epochs
            rate = settings.learning_rate * min(done / WARM_UP, (1 + math.cos(math.pi * done)) / 2)
            for group in optimiser.param_groups:
                group["lr"] = rate * group["share"]
            measures = self._measure(network, batch)
            optimiser.zero_grad()
            measures[0].backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimiser.step()
            total += measures.detach()
        if not total.isfinite().all():
            raise InputError(f"training diverged in epoch {epoch}. Lower params.learning_rate.")
        return total / steps

    @torch.no_grad()
    def _validate(self, network: Segmenter, labels: Labels | None) -> torch.Tensor:
        if labels is None:
            return torch.full((3,), math.nan)
        network.eval()
        batches = self.batches(labels, self.settings.patches_per_epoch // 2 or 1, 0, False)
        return torch.stack([self._measure(network, batch) for batch in batches]).mean(0)

    def _save(self, state: dict[str, Any]) -> None:
        torch.save(state, draft := self.checkpoint.with_suffix(".partial"))
        draft.replace(self.checkpoint)
        for other in set(self.checkpoint.parent.glob("*.pt")) - {self.checkpoint}:
            other.unlink()

    def run(
        self, network: Segmenter, fitted: Labels, checked: Labels | None, epochs: int, title: str
    ) -> list[list[float]]:
        """Leave the network at its best epoch, or without `checked` at its last, and give the curve's rows."""
        network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload, unused-ignore]
        optimiser, saved = self._optimiser(network), time.monotonic()
        curve: list[list[float]] = []
        best = None
        if self.checkpoint.exists():
            state = torch.load(self.checkpoint, "cpu", weights_only=True)
            network.load_state_dict(state["network"])
            optimiser.load_state_dict(state["optimiser"])
            curve, best = state["curve"], state["best"]
            log.info("%s: resuming after epoch %d", title, len(curve))
        for epoch in progress(range(len(curve) + 1, epochs + 1), title):
            if len(curve) - best_epoch(curve) >= self.settings.patience:
                break
            train = self._train_epoch(network, optimiser, fitted, epoch)
            held = self._validate(network, checked)
            curve.append([epoch, *map(float, (train[0], held[0], train[1] / train[2], held[1] / held[2]))])
            if checked and best_epoch(curve) == epoch:
                best = copy.deepcopy(network.state_dict())
            if time.monotonic() - saved >= CHECKPOINT_S:
                states = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
                self._save(states | {"curve": curve, "best": best})
                saved = time.monotonic()
        if best:
            network.load_state_dict(best)
        return curve


def best_epoch(curve: list[list[float]]) -> int:
    """The epoch of the lowest validation loss, or the last if there is none."""
    losses = [row[CURVE_COLUMNS.index("validation_loss")] for row in curve]
    return len(curve) if np.isnan(losses).all() else int(np.nanargmin(losses)) + 1
