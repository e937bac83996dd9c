"""An image file as lazy, calibrated layers."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any
from uuid import uuid4

import dask.array as da
import numpy as np
from napari.layers import Image

from cellsieve.engine.channels.names import channel_title
from cellsieve.engine.data.source import Source
from cellsieve.engine.data.stack import Stack
from cellsieve.io.images import UnknownAxesError, open_image
from cellsieve.widgets.files.contrast import is_transmitted, sampled_squares, set_contrast
from cellsieve.widgets.images.layer_image import FILE_ORIGIN, FIRST_NAME, FileOrigin
from cellsieve.widgets.layers.axis_layout import calibration

CHANNEL_COLOURS = ("green", "magenta", "cyan", "yellow", "red", "blue")
# A grey channel is this opaque, or its light would wash out the colours that are added to it.
GREY_OPACITY = 0.6


def image_layers(source: Source) -> Sequence[Image]:
    """Return a lazy layer for each channel of an image."""
    try:
        stack, named = open_image(source), True
    except UnknownAxesError:
        stack, named = open_image(source, guess_axes=True), False
    return layers_of(stack, named, source.scene)


def layers_of(stack: Stack, named: bool, scene: int | None = None) -> Sequence[Image]:
    """Return an open image's layers. Unless its axes are `named`, the docks will ask for them."""
    name = stack.name if scene is None else f"{stack.name} scene {scene}"
    layer = partial(_layer, stack, named=named)
    if "C" not in stack.axes or (not named and not stack.rgb):
        return [layer(name, stack.channel)]
    if stack.rgb and stack.channel_count in (3, 4):
        return [layer(name, stack.channel, rgb=True)]
    if stack.channel_count == 1:
        return [layer(name, 0)]
    colours, layers = itertools.cycle(CHANNEL_COLOURS), []
    for number in range(stack.channel_count):
        layers.append(layer(f"{name} channel {number}", number, colours=colours))
        # Samples keep to the first name, which does not depend on what the channels are called.
        layers[-1].name = f"{name} {channel_title(stack.channel_names, number)}"
    return layers


def _layer(
    stack: Stack,
    name: str,
    channel: int | None,
    *,
    named: bool,
    rgb: bool = False,
    colours: Iterator[str] | None = None,
) -> Image:
    """Make one layer. As one of several channels it takes the next of `colours`, or is grey."""
    planes = [-1 if axis in "YX" or (rgb and axis == "C") else 1 for axis in stack.axes]
    data = da.from_array(
        stack.data, planes, name=uuid4().hex, fancy=False, meta=np.empty(0, stack.data.dtype)
    )
    channel_axis = stack.axes.index("C") if "C" in stack.axes and (named or rgb) else None
    if channel_axis is not None:
        data = da.moveaxis(data, channel_axis, -1) if rgb else da.take(data, channel, channel_axis)
    where = calibration(stack.geometry)
    if not named:
        # The axes were guessed. Leave them unnamed, so that the docks ask the user.
        extra = data.ndim - rgb - 2
        where = {
            "scale": (1.0,) * extra + where["scale"][-2:],
            "units": ("pixel",) * extra + where["units"][-2:],
        }
    metadata: dict[str, Any] = {FIRST_NAME: name}
    if stack.source is not None:
        source = stack.source.model_copy(update={"channel": channel})
        metadata[FILE_ORIGIN] = FileOrigin(source, data.name, where["scale"], channel_axis)
    layer = Image(data, name=name, rgb=rgb, multiscale=False, metadata=metadata, **where)
    if not rgb:
        set_contrast(layer, squares := sampled_squares(data))
    if colours is not None:
        layer.blending = "additive"
        if is_transmitted(channel_title(stack.channel_names, channel or 0), squares):
            layer.opacity = GREY_OPACITY
        else:
            layer.colormap = next(colours)
    return layer
