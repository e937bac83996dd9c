"""napari's reader: images as the command line sees them, and result folders as they were saved."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import dask.array as da
import napari
import numpy as np
from napari.layers import Image, Layer
from napari.utils.notifications import show_warning

from cellsieve.engine.data.source import Source
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.io.images import UnknownAxesError, find_images, is_image, open_image, scene_count
from cellsieve.io.result_files import RECORD, find_results
from cellsieve.widgets.layers.grid import Grid, calibration
from cellsieve.widgets.layers.image import FIRST_NAME, OPENED, Opened

CHANNEL_COLOURS = ("green", "magenta", "cyan", "yellow", "red", "blue")
# The share of the pixels that is shown as black, and as white.
SATURATED = 0.002
# Enough to judge the contrast by, and quick to read.
SAMPLED_PIXELS, MOST_SAMPLED_PLANES = 1_000_000, 7


def get_reader(path: str | list[str]) -> Callable[[Any], list[Layer]] | None:
    """Accept an image, a folder with one image per time point, or a result folder."""
    if not isinstance(path, str):
        return None
    place = Path(path)
    if is_image(place) or (place.is_dir() and (find_results(place) or find_images(place))):
        return _read
    return None


def _read(path: str) -> list[Layer]:
    layers = read_layers(Path(path))
    viewer = napari.current_viewer()
    if viewer is not None and not all(isinstance(layer, Image) for layer in layers):
        from qtpy.QtCore import QTimer

        from cellsieve.widgets.results.dock import show_latest

        QTimer.singleShot(0, partial(show_latest, viewer))
    return layers


def read_layers(path: Path) -> list[Layer]:
    """Return the layers of each result in a folder, or of each scene of an image."""
    folder = path.parent if path.name == RECORD else path
    if folder.is_dir() and (results := find_results(folder)):
        groups = [result_layers(result) for result in results]
    else:
        scenes = scene_count(path)
        sources = [Source(path=str(path), scene=n if scenes > 1 else None) for n in range(scenes)]
        groups = [list(image_layers(source)) for source in sources]
    # They all lie at the origin, so only one can be seen at a time.
    for group in groups[:-1]:
        for layer in group:
            layer.visible = False
    return [layer for group in groups for layer in group]


def image_layers(source: Source) -> Sequence[Image]:
    """Return a lazy layer for each channel of an image."""
    try:
        stack, named = open_image(source), True
    except UnknownAxesError:
        stack, named = open_image(source, guess_axes=True), False
    name = stack.name if source.scene is None else f"{stack.name} scene {source.scene}"
    layer = partial(_layer, stack, named=named)
    if "C" not in stack.axes or (not named and not stack.rgb):
        return [layer(name, source.channel)]
    if stack.rgb and stack.channel_count in (3, 4):
        return [layer(name, source.channel, rgb=True)]
    if stack.channel_count == 1:
        return [layer(name, 0)]
    layers = [layer(f"{name} channel {n}", n) for n in range(stack.channel_count)]
    for number, each in enumerate(layers):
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
        # A guess must not pass for a fact: the docks ask about axes that have no name.
        extra = data.ndim - rgb - 2
        where = {
            "scale": (1.0,) * extra + where["scale"][-2:],
            "units": ("pixel",) * extra + where["units"][-2:],
        }
    source = stack.source.model_copy(update={"channel": channel})
    opened = Opened(source, data.name, where["scale"], channel_axis)
    layer = Image(
        data,
        name=name,
        rgb=rgb,
        multiscale=False,
        metadata={OPENED: opened, FIRST_NAME: name},
        **where,
    )
    if not rgb:
        _set_contrast(layer, data)
    return layer


def _set_contrast(layer: Image, data: Any) -> None:
    """Fit a layer's contrast to a few planes from all over it, sparing the odd hot pixel."""
    *leading, rows, columns = data.shape
    count = min(max(SAMPLED_PIXELS // (rows * columns), 1), MOST_SAMPLED_PLANES)
    places = {tuple(int(size * (n + 0.5) / count) for size in leading) for n in range(count)}
    stride = max(rows * columns // SAMPLED_PIXELS, 1)
    values = np.concatenate([np.asarray(data[at]).ravel()[::stride] for at in places], dtype=float)
    values = values[np.isfinite(values)]
    if values.size and (limits := np.quantile(values, (SATURATED, 1 - SATURATED)))[0] < limits[1]:
        layer.contrast_limits_range = min(values.min(), 0), values.max() + np.ptp(values)
        layer.contrast_limits = tuple(limits)


def result_layers(folder: Path) -> list[Layer]:
    """Return a result's layers, over those of its image if that is still there."""
    from cellsieve.io.results import read_result
    from cellsieve.widgets.results.document import Document
    from cellsieve.widgets.results.view import ResultView

    result = read_result(folder)
    run, images, stack = result.run, list[Image](), None
    if run.source is not None:
        try:
            stack = replace(open_image(run.source), name=run.name)
            if stack.geometry.shape != run.geometry.shape:
                raise InputError(f"{run.source.path} has changed its shape")
            images += image_layers(run.source)
        except InputError as error:
            stack = None
            show_warning(f"The results are shown without their image: {error}")
    grid = Grid(run.geometry.axes, run.geometry.shape)
    view = ResultView(Document(result, stack, folder), grid, calibration(run.geometry))
    view.images = images
    return [*images, *view.layers]
