"""A U-Net that enlarges by bilinear resizing and concatenates its skip connections."""

from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

WIDTHS = (32, 64, 128, 256)
CLASSES = 4


def _two_convolutions(inputs: int, outputs: int) -> nn.Module:
    layers: list[nn.Module] = []
    for channels in (inputs, outputs):
        convolution = nn.Conv2d(channels, outputs, 3, padding=1, bias=False)
        # This keeps the activations' scale from layer to layer, as training would.
        nn.init.kaiming_normal_(convolution.weight, nonlinearity="relu")
        norm = nn.BatchNorm2d(outputs)
        nn.init.normal_(norm.bias, std=0.1)
        layers += [convolution, norm, nn.ReLU()]
    return nn.Sequential(*layers)


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = _two_convolutions(3, WIDTHS[0])
        steps = list(pairwise(WIDTHS))
        self.down = nn.ModuleList(_two_convolutions(fine, coarse) for fine, coarse in steps)
        self.up = nn.ModuleList(_two_convolutions(a + b, a) for a, b in reversed(steps))
        self.head = nn.Conv2d(WIDTHS[0], CLASSES, 1)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        x, skips = self.first(image), []
        for block in self.down:
            skips.append(x)
            x = block(functional.max_pool2d(x, 2))
        for block in self.up:
            x = functional.interpolate(x, scale_factor=2, mode="bilinear")
            x = block(torch.cat([skips.pop(), x], 1))
        logits: torch.Tensor = self.head(x)
        return logits


def seeded_unet() -> UNet:
    torch.manual_seed(0)
    return UNet()
