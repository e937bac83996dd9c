"""An image file as lazy, calibrated layers."""

from collections.abc import Sequence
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
from cellsieve.widgets.layers.axis_layout import calibration
from cellsieve.widgets.layers.image import FILE_ORIGIN, FIRST_NAME, FileOrigin

CHANNEL_COLOURS = ("green", "magenta", "cyan", "yellow", "red", "blue")
# The share of pixels that the contrast limits cut off at each end.
SATURATED = 0.002
# The contrast limits come from a sample of this size, which is quick to read.
SAMPLED_PIXELS, MOST_SAMPLED_PLANES = 1_000_000, 7


def image_layers(source: Source) -> Sequence[Image]:
    """Return a lazy layer for each channel of an image."""
    try:
        stack, named = open_image(source), True
    except UnknownAxesError:
        stack, named = open_image(source, guess_axes=True), False
    name = stack.name if source.scene is None else f"{stack.name} scene {source.scene}"
    layer = partial(_layer, stack, named=named)
    if "C" not in stack.axes or (not named and not stack.rgb):
        return [layer(name, stack.channel)]
    if stack.rgb and stack.channel_count in (3, 4):
        return [layer(name, stack.channel, rgb=True)]
    if stack.channel_count == 1:
        return [layer(name, 0)]
    layers = [layer(f"{name} channel {n}", n) for n in range(stack.channel_count)]
    for number, each in enumerate(layers):
        # Samples keep to the first name, which does not depend on what the channels are called.
        each.name = f"{name} {channel_title(stack.channel_names, number)}"
        each.colormap = CHANNEL_COLOURS[number % len(CHANNEL_COLOURS)]
        each.blending = "additive"
    return layers


def _layer(
    stack: Stack, name: str, channel: int | None, *, named: bool, rgb: bool = False
) -> Image:
    assert stack.source is not None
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
    source = stack.source.model_copy(update={"channel": channel})
    origin = FileOrigin(source, data.name, where["scale"], channel_axis)
    layer = Image(
        data,
        name=name,
        rgb=rgb,
        multiscale=False,
        metadata={FILE_ORIGIN: origin, FIRST_NAME: name},
        **where,
    )
    if not rgb:
        _set_contrast(layer, data)
    return layer


def _set_contrast(layer: Image, data: Any) -> None:
    """Set the contrast limits from a few evenly spaced planes, ignoring hot pixels."""
    *leading, rows, columns = data.shape
    count = min(max(SAMPLED_PIXELS // (rows * columns), 1), MOST_SAMPLED_PLANES)
    places = {tuple(int(size * (n + 0.5) / count) for size in leading) for n in range(count)}
    stride = max(rows * columns // SAMPLED_PIXELS, 1)
    values = np.concatenate([np.asarray(data[at]).ravel()[::stride] for at in places], dtype=float)
    values = values[np.isfinite(values)]
    if values.size and (limits := np.quantile(values, (SATURATED, 1 - SATURATED)))[0] < limits[1]:
        layer.contrast_limits_range = min(values.min(), 0), values.max() + np.ptp(values)
        layer.contrast_limits = tuple(limits)
