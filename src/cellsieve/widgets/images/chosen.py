"""The image layer that all the docks work on. Only opening one, or choosing it, changes that."""

import time
from collections.abc import Iterable, Sequence

from napari.layers import Image, Layer

from cellsieve.widgets.layers.roles import is_input

# The metadata key of when a layer was last chosen; 0 for a channel that never was.
CHOSEN_AT = "cellsieve_chosen_at"


def choose_image(layer: Image) -> None:
    layer.metadata = {**layer.metadata, CHOSEN_AT: time.perf_counter_ns()}


def prefer(chosen: Image, among: Iterable[Image]) -> None:
    """Say which of some layers that are about to be added the docks should work on."""
    for layer in among:
        layer.metadata[CHOSEN_AT] = 0
    choose_image(chosen)


def chosen_image(layers: Sequence[Layer]) -> Image | None:
    """Return the image that was opened or chosen last. Of its channels, that is the first."""
    images = list(filter(is_input, layers))
    for below, layer in zip([None, *images], images, strict=False):
        if CHOSEN_AT not in layer.metadata:
            # napari makes an additive layer of each channel after the first.
            channel = (
                below and layer.blending == "additive" and below.data.shape == layer.data.shape
            )
            layer.metadata[CHOSEN_AT] = 0 if channel else time.perf_counter_ns()
    return max(images, key=lambda layer: layer.metadata[CHOSEN_AT], default=None)
