"""The four docks by name, for those that lead on to one another."""

from importlib import import_module
from typing import Any

import napari
from qtpy.QtWidgets import QDockWidget

DOCKS = {
    "Train": ("train", "TrainDock"),
    "AGITA": ("run", "AgitaDock"),
    "MAMLE": ("run", "MamleDock"),
    "Results": ("results", "ResultsDock"),
}


def find_dock(viewer: napari.Viewer, name: str) -> Any:
    """Return the dock of that name if it is open, or None."""
    docks = viewer.window.dock_widgets.values()
    return next((dock for dock in docks if type(dock).__name__ == DOCKS[name][1]), None)


def show_dock(viewer: napari.Viewer, name: str) -> Any:
    """Bring a dock to the front, opening it if need be."""
    dock = find_dock(viewer, name)
    if dock is None:
        package, kind = DOCKS[name]
        dock = getattr(import_module(f"cellsieve.widgets.{package}.dock"), kind)(viewer)
        # Under the title that the Plugins menu gives it, so that the menu finds it.
        viewer.window.add_dock_widget(dock, name=f"{name} (cellsieve)", area="right", tabify=True)
    frame: QDockWidget = dock.parentWidget()
    frame.show()
    frame.raise_()
    dock.use()
    return dock
