"""The reader that napari calls to open an image, a label image or a result folder.

The viewer stands still while this module loads, so all that is slow to load is imported later.
"""

import os
import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import napari
from napari.layers import Image, Layer
from napari.utils.notifications import show_error
from qtpy.QtCore import QThread, QTimer

from cellsieve.io.image_paths import find_images, image_files, is_image
from cellsieve.io.results.paths import RECORD, find_results
from cellsieve.widgets.images.chosen import prefer
from cellsieve.widgets.images.shared_units import share_units
from cellsieve.widgets.layers.preload import prepare_first_layers
from cellsieve.widgets.tasks.worker import Worker

# What a reader returns to say that it has taken the file, but has no layers yet.
NO_LAYERS = [(None,)]


def get_reader(path: str | list[str]) -> Callable[[Any], Sequence[Any]] | None:
    """Accept an image, a result folder, or a folder or list with one image per time point."""
    places = [Path(each) for each in ([path] if isinstance(path, str) else path)]
    if len(places) > 1:
        return _read_as_stack if all(map(_is_own_image, places)) else None
    if places and (_is_own_image(places[0]) or _is_own_folder(places[0])):
        return _read
    return None


def read_layers(path: Path) -> list[Layer]:
    """Return the layers of each result in a folder, or of each scene of an image."""
    from cellsieve.engine.data.source import Source
    from cellsieve.io.images import scene_count
    from cellsieve.widgets.files.image_layers import image_layers
    from cellsieve.widgets.files.label_layers import label_layer
    from cellsieve.widgets.files.result_layers import read_saved, result_layers

    if results := results_in(path):
        return _last_shown([result_layers(read_saved(result)) for result in results])
    if labels := label_layer(path):
        return [labels]
    scenes = scene_count(path)
    sources = [Source(path=str(path), scene=n if scenes > 1 else None) for n in range(scenes)]
    return _with_first_channel_chosen([image_layers(source) for source in sources])


def results_in(path: Path) -> list[Path]:
    folder = path.parent if path.name == RECORD else path
    return find_results(folder) if folder.is_dir() else []


def _last_shown(groups: Sequence[Sequence[Layer]]) -> list[Layer]:
    """Join the layers of several scenes or results. They would cover one another if all showed."""
    for group in groups[:-1]:
        for layer in group:
            layer.visible = False
    return [layer for group in groups for layer in group]


def _with_first_channel_chosen(scenes: Sequence[Sequence[Image]]) -> list[Layer]:
    prefer(scenes[-1][0], [layer for scene in scenes for layer in scene])
    return _last_shown(scenes)


def _is_own_image(path: Path) -> bool:
    """Leave URLs, which are no files, and Zarr without OME's metadata to other readers."""
    if path.suffix.lower() == ".zarr" and path.is_dir():
        from cellsieve.io.readers.ome_zarr import holds_image

        return holds_image(path)
    return is_image(path) and os.path.isfile(path)  # noqa: PTH113  (A long URL makes Path raise.)


def _is_own_folder(path: Path) -> bool:
    if not os.path.isdir(path) or path.suffix.lower() == ".zarr":  # noqa: PTH112
        return False
    return bool(find_results(path)) or any(map(_is_own_image, find_images(path)))


def _read(path: str | list[str]) -> Sequence[Any]:
    place, viewer = Path(path if isinstance(path, str) else path[0]), napari.current_viewer()
    if viewer is None or not results_in(place):
        return _arriving(read_layers(place))
    # A drop must not stall the viewer, but a script expects its layers when this returns.
    if QThread.currentThread().loopLevel() > 0:
        _loader().submit(_load_results_dock, lambda _: _show_results_dock(viewer, place))
        return NO_LAYERS
    layers = _arriving(read_layers(place))
    # napari adds the layers only after this function has returned.
    QTimer.singleShot(0, partial(_show_results_dock, viewer))
    return layers


def _arriving(layers: list[Layer]) -> list[Layer]:
    share_units(napari.current_viewer(), layers)
    return layers


@cache
def _loader() -> Worker:
    worker = Worker()
    worker.failed.connect(show_error)
    return worker


def _load_results_dock() -> None:
    from cellsieve.widgets.docks import dock_class

    dock_class("Results")
    prepare_first_layers()


def _show_results_dock(viewer: napari.Viewer, to_open: Path | None = None) -> None:
    from cellsieve.widgets.docks import show_dock

    state = show_dock(viewer, "Results").state
    if to_open is not None:
        state.request_folder(to_open)


def _read_as_stack(paths: list[str]) -> list[Layer]:
    """Open files as one movie. Only if a pattern stands for just these can a result name them."""
    from cellsieve.io.images import open_files
    from cellsieve.widgets.files.image_layers import layers_of

    files = [Path(path).absolute() for path in paths]
    # The names differ in their numbers, so those become the pattern's gaps.
    parts = zip(*(re.split(r"(\d+)", file.name) for file in files), strict=False)
    pattern = files[0].with_name("".join(each[0] if len(set(each)) == 1 else "*" for each in parts))
    if set(image_files(pattern)) == set(files):
        return _arriving(read_layers(pattern))
    return _arriving(_with_first_channel_chosen([layers_of(*open_files(files))]))
