"""An image layer as the engine sees it: full resolution, with axes, channel and voxel size."""

import itertools
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from napari.layers import Image

from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.data.source import Source
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.io.images import build_stack, open_image
from cellsieve.io.readers.stored import UNKNOWN, Stored
from cellsieve.widgets.images.shared_units import own_steps
from cellsieve.widgets.layers.axis_layout import AxisLayout

# Keys of a layer's metadata. They hold plain values, so that napari can duplicate the layer.
FILE_ORIGIN = "cellsieve_origin"
OVERRIDES = "cellsieve_overrides"
FIRST_NAME = "cellsieve_name"

AXIS_NAMES = {"T": "time", "Z": "depth", "C": "channel", "Y": "Y", "X": "X"}
_LETTERS = {name.lower(): letter for letter, name in AXIS_NAMES.items()} | {
    **{letter.lower(): letter for letter in AXIS_NAMES},
    "frame": "T",
    "slice": "Z",
}
# A last axis longer than this is not offered as channels.
MOST_TRAILING_CHANNELS = 8


@dataclass(frozen=True)
class FileOrigin:
    """How cellsieve's reader made a layer.

    Attributes
    ----------
    pixels
        The unique name of the layer's dask array. It shows whether the data was replaced since.
    channel_axis
        The index of the file's channel axis, if the layer is one channel of it or is RGB.
    """

    source: Source
    pixels: str
    scale: tuple[float, ...]
    channel_axis: int | None


@dataclass(frozen=True, eq=False)
class LayerImage:
    """A layer, and what the engine reads from it."""

    layer: Image
    stack: Stack
    layout: AxisLayout


def overrides(layer: Image) -> dict[str, Any]:
    """Return the axes, channel and calibration that the user set, as fields of `Source`."""
    return dict(layer.metadata.get(OVERRIDES, {}))


def set_overrides(layer: Image, **values: Any) -> None:
    """Store fields of `Source` in the layer, where every dock sees them. None removes one."""
    given = {name: v for name, v in (overrides(layer) | values).items() if v is not None}
    layer.metadata = {**layer.metadata, OVERRIDES: given}


def image_name(layer: Image) -> str:
    """Return the layer's first name, which samples keep using after it is renamed."""
    return str(layer.metadata.setdefault(FIRST_NAME, layer.name))


def full_resolution(layer: Image) -> Any:
    return layer.data[0] if layer.multiscale else layer.data


def read_layer(layer: Image) -> LayerImage:
    """Describe a layer without reading a pixel.

    Raises
    ------
    UnknownAxesError
        If neither the layer, its file nor the user says what an axis is.
    """
    stack = replace(_from_file(layer) or _from_array(layer), name=image_name(layer))
    axes = _layer_axes(layer, stack)
    return LayerImage(layer, stack, AxisLayout(axes, tuple(stack.sizes[axis] for axis in axes)))


def stack_for(layer: Image, geometry: Geometry) -> Stack | None:
    """Return a layer's image if it has the shape of `geometry`. A plain array takes its axes."""
    if tuple(full_resolution(layer).shape) == geometry.shape and not file_origin(layer):
        set_overrides(layer, axes=geometry.axes)
    with suppress(InputError):
        stack = read_layer(layer).stack
        return stack if stack.geometry.shape == geometry.shape else None
    return None


def axes_choices(layer: Image) -> list[str]:
    """List what the axes of a layer's image may be, the usual orders first."""
    origin, shape = file_origin(layer), full_resolution(layer).shape
    hidden = origin.channel_axis if origin else layer.ndim if layer.rgb else None
    free = "TZC" if hidden is None else "TZ"
    choices = ["".join(lead) + "YX" for lead in itertools.permutations(free, layer.ndim - 2)]
    if hidden is not None:
        return [f"{axes[:hidden]}C{axes[hidden:]}" for axes in choices]
    if layer.ndim > 2 and shape[-1] <= MOST_TRAILING_CHANNELS:
        choices += ["".join(lead) + "YXC" for lead in itertools.permutations("TZ", layer.ndim - 3)]
    return choices


def _layer_axes(layer: Image, stack: Stack) -> str:
    """Return the stack's axes that the layer has. An RGB or one-channel layer lacks C."""
    return stack.axes if len(stack.axes) == layer.ndim else stack.axes.replace("C", "")


def file_origin(layer: Image) -> FileOrigin | None:
    origin: FileOrigin | None = layer.metadata.get(FILE_ORIGIN)
    return origin if origin and origin.pixels == getattr(layer.data, "name", None) else None


def _from_file(layer: Image) -> Stack | None:
    """Open the layer's file as the command line would; None if the layer is not that file."""
    given, origin = overrides(layer), file_origin(layer)
    if origin is not None:
        source, scale = origin.source, origin.scale
    elif layer.source.path and _is_whole_file(layer):
        # napari's own reader drops the axes and the calibration that the file holds.
        source, scale = Source(path=str(layer.source.path)), (1.0,) * layer.ndim
    else:
        return None
    stack = open_image(source.model_copy(update=given))
    axes = _layer_axes(layer, stack)
    rescaled = {axis for axis, a, b in zip(axes, layer.scale, scale, strict=False) if a != b}
    if "voxel_um" not in given and rescaled & set("ZYX"):
        steps = _steps(layer, axes)
        voxel = tuple(steps[axis] for axis in "ZYX" if axis in steps) or None
        stack = open_image(source.model_copy(update={"voxel_um": voxel} | given))
    return stack if origin else replace(stack, data=full_resolution(layer))


def _is_whole_file(layer: Image) -> bool:
    with suppress(InputError):
        stack = open_image(Source(path=str(layer.source.path)), guess_axes=True)
        same_shape = tuple(stack.data.shape) == tuple(full_resolution(layer).shape)
        return same_shape and (not layer.rgb or stack.axes.endswith("C"))
    return False


def _from_array(layer: Image) -> Stack:
    source = Source(path="", **overrides(layer))
    stored = Stored(full_resolution(layer), _stated_axes(layer), rgb=layer.rgb)
    axes = build_stack(stored, source.model_copy(update={"voxel_um": None}), "").axes
    return build_stack(replace(stored, steps=_steps(layer, axes)), source, "")


def _stated_axes(layer: Image) -> str:
    """Name the axes from the layer's labels and units, and assume TZYX for four unnamed axes."""
    axes = ""
    for label, (_, unit) in zip(layer.axis_labels[:-2], own_steps(layer)[:-2], strict=True):
        by_unit = "T" if _size(unit, "s") else "Z" if _size(unit, "um") else UNKNOWN
        letter = _LETTERS.get(str(label).lower(), by_unit)
        axes += UNKNOWN if letter in axes + "YX" else letter
    lengths = full_resolution(layer).shape[:2]
    if axes in ("??", "T?", "?Z") and min(lengths) > 1:
        axes = "TZ"
    return axes + ("YXC" if layer.rgb else "YX")


def _steps(layer: Image, axes: str) -> dict[str, float]:
    """Return the layer's step along each axis, in seconds and micrometres.

    A scale without units is read as micrometres, which is what users usually mean.
    """
    along = [
        (a, abs(scale), unit) for a, (scale, unit) in zip(axes, own_steps(layer), strict=False)
    ]
    space = [(axis, scale, _size(unit, "um")) for axis, scale, unit in along if axis in "ZYX"]
    steps = {a: scale * s for a, scale, unit in along if a == "T" and (s := _size(unit, "s"))}
    if any(size or scale != 1 for _, scale, size in space):
        steps |= {axis: scale * (size or 1) for axis, scale, size in space}
    return steps


def _size(unit: Any, other: str) -> float | None:
    """Return how many of `other` make a `unit`; None if they measure different things."""
    return float((1 * unit).to(other).magnitude) if unit.is_compatible_with(other) else None
