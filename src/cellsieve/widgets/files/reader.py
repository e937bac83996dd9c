"""The reader that napari calls to open an image or a result folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import napari
from napari.layers import Image, Layer

from cellsieve.engine.data.source import Source
from cellsieve.io.images import find_images, is_image, scene_count
from cellsieve.io.result_files import RECORD, find_results
from cellsieve.widgets.files.image_layers import image_layers
from cellsieve.widgets.files.result_layers import result_layers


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

        # napari adds the layers only after this function has returned.
        QTimer.singleShot(0, partial(_show_results_dock, viewer))
    return layers


def _show_results_dock(viewer: napari.Viewer) -> None:
    # Imported here, so that reading a plain image does not load the docks.
    from cellsieve.widgets.docks import show_dock
    from cellsieve.widgets.result_view.open_views import views_in

    if views_in(viewer):
        show_dock(viewer, "Results")


def read_layers(path: Path) -> list[Layer]:
    """Return the layers of each result in a folder, or of each scene of an image."""
    folder = path.parent if path.name == RECORD else path
    if folder.is_dir() and (results := find_results(folder)):
        groups = [result_layers(result) for result in results]
    else:
        scenes = scene_count(path)
        sources = [Source(path=str(path), scene=n if scenes > 1 else None) for n in range(scenes)]
        groups = [list(image_layers(source)) for source in sources]
    # The scenes or results would cover one another, so only the last is left visible.
    for group in groups[:-1]:
        for layer in group:
            layer.visible = False
    return [layer for group in groups for layer in group]
