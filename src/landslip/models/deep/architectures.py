"""The networks themselves: an encoder, a decoder, and a head that also sees each cell at full resolution."""

from pathlib import Path
from typing import Any

import timm
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from segmentation_models_pytorch.decoders.deeplabv3.decoder import DeepLabV3PlusDecoder
from segmentation_models_pytorch.decoders.unet.decoder import UnetDecoder
from timm.models import adapt_input_conv
from torch import nn
from torch.nn import functional

from landslip.errors import InputError
from landslip.models.deep.channels import Channels
from landslip.models.deep.networks import NETWORKS

CATEGORY_WIDTH = 4
"""The channels that a categorical factor becomes. Each category learns its own values for them."""
DECODER_WIDTHS = (128, 64, 32, 16, 16)
PYRAMID_WIDTH, CONTEXT_WIDTH, CELL_WIDTH = 64, 16, 32


def _load(model: nn.Module, first: str, channels: int, weights: Path, encoder: str) -> None:
    """ImageNet's three colour filters are repeated over the channels, and scaled to keep their response."""
    try:
        state = load_file(weights)
        state[first] = adapt_input_conv(channels, state[first])
        # Files leave out the counters of batch normalisation, and hold a classifier that is not wanted.
        own = model.state_dict()
        model.load_state_dict({name: state[name] if own[name].ndim else own[name] for name in own})
    except (SafetensorError, KeyError, RuntimeError):
        raise InputError(
            f"{weights} does not hold the weights of timm/{encoder}. Replace it with that model.safetensors."
        ) from None


def _resnet_stages(model: nn.Module) -> list[list[nn.Module]]:
    part = model.get_submodule
    stages = ["conv1 bn1 act1", "maxpool layer1", "layer2", "layer3", "layer4"]
    return [[part(name) for name in stage.split()] for stage in stages]


def _inception_stages(model: nn.Module) -> list[list[nn.Module]]:
    """Inception trims a cell from each edge at every `+`. Padding there keeps its features over their cells."""
    stages = [
        "+ Conv2d_1a_3x3 + Conv2d_2a_3x3 Conv2d_2b_3x3",
        "+ Pool1 Conv2d_3b_1x1 + Conv2d_4a_3x3",
        "+ Pool2 Mixed_5b Mixed_5c Mixed_5d",
        "+ Mixed_6a Mixed_6b Mixed_6c Mixed_6d Mixed_6e",
        "+ Mixed_7a Mixed_7b Mixed_7c",
    ]
    return [
        [nn.ZeroPad2d(1) if name == "+" else model.get_submodule(name) for name in stage.split()]
        for stage in stages
    ]


class Segmenter(nn.Module):
    """From (patches, rows, columns, planes) to the log odds of a landslide at each cell."""

    def __init__(
        self,
        method: str,
        channels: Channels,
        patch_size: int,
        dropout: float = 0,
        weights: Path | None = None,
    ) -> None:
        super().__init__()
        self.numeric, encoder = channels.numeric, NETWORKS[method].encoder
        self.categories = nn.ModuleList(
            nn.Embedding(count + 1, CATEGORY_WIDTH, padding_idx=0) for count in channels.levels
        )
        for table in self.categories.parameters():
            table.data *= 0.1  # A rare category stays near neutral until there is evidence.
        width = channels.numeric + CATEGORY_WIDTH * len(channels.levels)
        is_inception, is_deeplab = method == "inceptionv3", method == "deeplabv3plus"
        options: dict[str, Any] = {"output_stride": 16} if is_deeplab else {}
        model = timm.create_model(encoder, in_chans=width, num_classes=0, **options)
        if weights:
            _load(
                model,
                "Conv2d_1a_3x3.conv.weight" if is_inception else "conv1.weight",
                width,
                weights,
                encoder,
            )
        stages = _inception_stages(model) if is_inception else _resnet_stages(model)
        self.stages = nn.ModuleList(nn.Sequential(*stage) for stage in stages)
        widths = [width, *((64, 192, 288, 768, 2048) if is_inception else (64, 64, 128, 256, 512))]
        # DeepLab's usual rates are for images of 513 pixels, and would reach only the padding of a small patch.
        rates = tuple(rate * max(patch_size // 64, 1) for rate in (1, 2, 3))
        self.decoder = (
            DeepLabV3PlusDecoder(widths, 5, PYRAMID_WIDTH, rates, 16, True, dropout)
            if is_deeplab
            else UnetDecoder(widths, DECODER_WIDTHS, interpolation_mode="bilinear")
        )
        self.context = nn.Sequential(
            nn.Dropout2d(dropout),
            nn.Conv2d(PYRAMID_WIDTH if is_deeplab else DECODER_WIDTHS[-1], CONTEXT_WIDTH, 1),
        )
        # The encoders halve the resolution at once, yet many landslides are no larger than a cell.
        self.cell = nn.Sequential(nn.Conv2d(width, CELL_WIDTH, 3, padding=1), nn.ReLU())
        self.join = nn.Sequential(nn.Conv2d(CONTEXT_WIDTH + CELL_WIDTH, CELL_WIDTH, 1), nn.ReLU())
        self.odds = nn.Linear(CELL_WIDTH, 1)

    def forward(self, planes: torch.Tensor) -> torch.Tensor:
        indices = planes[..., self.numeric :].long()
        embedded = [table(indices[..., number]) for number, table in enumerate(self.categories)]
        features = [torch.cat([planes[..., : self.numeric], *embedded], -1).permute(0, 3, 1, 2)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        context = self.context(self.decoder(features))
        if context.shape[2:] != planes.shape[1:3]:
            context = functional.interpolate(context, planes.shape[1:3], mode="bilinear")
        joined = self.join(torch.cat([context, self.cell(features[0])], 1))
        # In 16 bits the scores would fall on a few hundred values, and tie.
        with torch.autocast(planes.device.type, enabled=False):
            return self.odds(joined.permute(0, 2, 3, 1).float())[..., 0]
