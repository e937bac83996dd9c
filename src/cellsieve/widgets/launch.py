"""Starting napari with images open and a dock ready."""

from collections.abc import Sequence
from pathlib import Path

import napari
import numpy as np
from napari.layers import Image
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QApplication

from cellsieve.engine.methods import method_of
from cellsieve.io.model_file import read_model
from cellsieve.widgets.docks import show_dock
from cellsieve.widgets.files.reader import read_layers
from cellsieve.widgets.images.shared_units import share_units
from cellsieve.widgets.layers.roles import is_input
from cellsieve.widgets.result_view.open_views import views_in
from cellsieve.widgets.run.dock import RunDock
from cellsieve.widgets.train.dock import TrainDock

# How long Qt is given to lay out a new dock.
LAYOUT_MS = 50
# The window's preferred size, and the height of its title bar.
WINDOW_PX, TITLE_PX = (1440, 860), 32
# How many slices are compared to choose the first one shown.
TRIED_SLICES = 9


def open_viewer(paths: Sequence[Path], dock: str, model: Path | None) -> None:
    """Open napari on images or result folders, and return when it is closed."""
    prepare_viewer(paths, dock, model)
    napari.run()


def prepare_viewer(paths: Sequence[Path], dock: str, model: Path | None) -> napari.Viewer:
    """Make the viewer. A file that cannot be read raises `InputError` before a window opens.

    Parameters
    ----------
    dock
        "Train", "AGITA", "MAMLE", "Results" or "Analyse". Result folders put Results in front of
        the first three.
    model
        A model file for that dock.
    """
    layers = [layer for path in paths for layer in read_layers(path)]
    loaded = read_model(model) if model else None
    viewer = napari.Viewer(title="cellsieve")
    _enlarge_window(viewer)
    share_units(viewer, layers)
    for layer in layers:
        viewer.add_layer(layer)
    if images := [layer for layer in layers if is_input(layer)]:
        _show_highest_contrast_slice(viewer, images[-1])
    if loaded is not None and dock != "Train":
        dock = method_of(loaded.settings).title
    opened = show_dock(viewer, dock)
    if model and loaded is not None and isinstance(opened, TrainDock | RunDock):
        opened.use_model(loaded, model)
    if views_in(viewer) and dock != "Analyse":
        show_dock(viewer, "Results")
    # Fit the image to the canvas after the dock has taken its share of the window.
    QTimer.singleShot(LAYOUT_MS, viewer.reset_view)
    return viewer


def _enlarge_window(viewer: napari.Viewer) -> None:
    """Enlarge napari's default window, which leaves little room for the canvas beside a dock."""
    free = QApplication.primaryScreen().availableGeometry()
    width, height = min(free.width(), WINDOW_PX[0]), min(free.height() - TITLE_PX, WINDOW_PX[1])
    if viewer.window.geometry()[2] < width:
        left, top = (free.width() - width) // 2, (free.height() - height + TITLE_PX) // 2
        viewer.window.set_geometry(free.x() + left, free.y() + top, width, height)


def _show_highest_contrast_slice(viewer: napari.Viewer, image: Image) -> None:
    """Go to the slice with most contrast. The middle slice of an embryo may show no nucleus."""
    if "Z" in image.axis_labels:
        axis, place = (
            image.axis_labels.index("Z"),
            [n // 2 for n in image.data.shape[: image.ndim - 2]],
        )
        depths = np.linspace(0, image.data.shape[axis] - 1, TRIED_SLICES).astype(int)
        planes = (image.data[(*place[:axis], z, *place[axis + 1 :])] for z in depths)
        depth = depths[np.argmax([np.asarray(plane).std() for plane in planes])]
        viewer.dims.set_point(axis - image.ndim, depth * image.scale[axis])
