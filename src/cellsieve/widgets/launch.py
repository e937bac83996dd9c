"""Starting napari with images open and a dock ready."""

import gc
from collections.abc import Sequence
from pathlib import Path

import napari
from qtpy.QtCore import QTimer

from cellsieve.io.model_file import read_model
from cellsieve.widgets.docks import show_dock
from cellsieve.widgets.files.reader import read_layers
from cellsieve.widgets.results.view import views_in

LAYOUT_MS = 50


def open_viewer(paths: Sequence[Path], dock: str, model: Path | None) -> None:
    """Open napari on images or result folders, and return when it is closed."""
    prepare_viewer(paths, dock, model)
    # A full collection that walks all of napari and Qt stalls the viewer for a fifth of a second.
    gc.freeze()
    napari.run()


def prepare_viewer(paths: Sequence[Path], dock: str, model: Path | None) -> napari.Viewer:
    """Make the viewer. A file that cannot be read raises `InputError` before a window opens.

    Parameters
    ----------
    dock
        "Train", "AGITA", "MAMLE" or "Results". Result folders put Results in front.
    model
        A model file for that dock.
    """
    layers = [layer for path in paths for layer in read_layers(path)]
    loaded = read_model(model) if model else None
    viewer = napari.Viewer(title="cellsieve")
    for layer in layers:
        viewer.add_layer(layer)
    if loaded is not None and dock != "Train":
        dock = loaded.settings.method.upper()
    opened = show_dock(viewer, dock)
    if loaded is not None:
        opened.use_model(loaded, model)
    if views_in(viewer):
        show_dock(viewer, "Results")
    # Once the dock has taken its share of the window.
    QTimer.singleShot(LAYOUT_MS, viewer.reset_view)
    return viewer
