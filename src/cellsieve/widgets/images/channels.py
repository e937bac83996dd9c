"""Finding the layer that holds a channel of an image, and having the docks use it."""

from collections.abc import Sequence
from contextlib import suppress

import napari
from napari.layers import Image

from cellsieve.engine.errors import InputError
from cellsieve.widgets.images.chosen import choose_image
from cellsieve.widgets.images.layer_image import (
    LayerImage,
    file_origin,
    overrides,
    read_layer,
    set_overrides,
)
from cellsieve.widgets.layers.canvas import slide_to


def image_with_channel(layers: Sequence[Image], channel: int | None) -> LayerImage | None:
    """Return the one of an image's layers that is this channel, or that has all channels."""
    for layer in layers:
        with suppress(InputError):
            image = read_layer(layer)
            has_all = layer.rgb or "C" in image.layout.axes or image.stack.channel_count == 1
            if has_all or image.stack.channel == channel:
                return image
    return None


def layer_of_channel(layers: Sequence[Image], image: LayerImage, channel: int) -> Image | None:
    """Return the layer that shows only this channel of the same file as `image`, if any does."""
    source = image.stack.source
    for layer in layers if source is not None and not image.layer.rgb else ():
        origin = file_origin(layer)
        if source and origin and origin.channel_axis is not None:
            theirs = origin.source.path, origin.source.scene, origin.source.channel
            if theirs == (source.path, source.scene, channel):
                # The user's axes and calibration hold for every channel.
                set_overrides(layer, **overrides(image.layer) | {"channel": None})
                return layer
    return None


def choose_channel(viewer: napari.Viewer, layers: Sequence[Image], channel: int | None) -> None:
    """Have the docks work on a channel of an image."""
    image = image_with_channel([layer for layer in layers if layer in viewer.layers], channel)
    if image is None:
        return
    layer = image.layer
    slide_to(viewer, layer, image.layout, "C", channel or 0)
    if image.stack.channel_count > 1 and image.stack.channel != channel:
        set_overrides(layer, channel=channel)
    choose_image(layer)
