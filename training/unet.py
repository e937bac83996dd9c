"""The network: a small U-Net that works at half resolution."""

from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

from cellsieve.engine.mamle.constants import WIDTH_CLASSES

CHANNELS = 16, 32, 64, 128  # at 1/2, 1/4, 1/8 and 1/16 of the resolution


def _layer(inputs, outputs, side=3, stride=1):
    convolution = nn.Conv2d(inputs, outputs, side, stride, (side - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class UNet(nn.Module):
    """Gives logits: of foreground, depth and contact for each pixel; of septum and progress, and
    of background and the `WIDTH_CLASSES`, for each block of 4 x 4. Then come its last layers at
    1/2, 1/4 and 1/8 of the resolution, on which users' outlines are learnt."""

    def __init__(self):
        super().__init__()
        first, steps = CHANNELS[0], list(pairwise(CHANNELS))
        self.stem = nn.Sequential(_layer(1, first, 6, 2), _layer(first, first))
        self.down = nn.ModuleList(nn.Sequential(_layer(a, b, 3, 2), _layer(b, b)) for a, b in steps)
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1, bias=False) for a, b in reversed(steps))
        self.up = nn.ModuleList(_layer(a, a) for a, _ in reversed(steps))
        self.maps = nn.Conv2d(first, 3 * 4, 3, padding=1)
        self.coarse = nn.Conv2d(CHANNELS[1], 2 + 1 + len(WIDTH_CLASSES), 1)

    def forward(self, image):
        levels = [self.stem(image)]
        for down in self.down:
            levels.append(down(levels[-1]))
        rising = [levels.pop()]
        for narrow, up in zip(self.narrow, self.up, strict=True):
            wider = functional.interpolate(narrow(rising[-1]), scale_factor=2.0)
            rising.append(up(wider + levels.pop()))
        coarse = self.coarse(rising[-2])
        return (
            functional.pixel_shuffle(self.maps(rising[-1]), 2),
            coarse[:, :2],
            coarse[:, 2:],
            *rising[:0:-1],
        )


class Probabilities(nn.Module):
    """The network as it is shipped. Septa are asked of it only so that it learns to see them."""

    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, image):
        maps, _, scale, *layers = self.network(image)
        return maps.sigmoid(), scale, *layers


def export(network, path):
    """Write the network as ONNX, for images whose sides are multiples of 16."""
    names = ["maps", "scale", "half", "quarter", "eighth"]
    sides = {name: {2: f"{name}_rows", 3: f"{name}_columns"} for name in ["image", *names]}
    torch.onnx.export(
        Probabilities(network).eval(),
        (torch.zeros(1, 1, 64, 64),),
        path,
        input_names=["image"],
        output_names=names,
        dynamic_axes=sides,
        opset_version=17,
        dynamo=False,
    )
