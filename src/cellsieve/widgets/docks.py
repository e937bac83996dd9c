"""Opening a dock by its name. The caller gets a plain `Dock`, so no dock imports another."""

from pkgutil import resolve_name

import napari

from cellsieve.widgets.controls.dock import Dock

# The names and classes of napari.yaml. A class is imported when its dock is first opened.
DOCKS = {
    "Train": "cellsieve.widgets.train.dock:TrainDock",
    "AGITA": "cellsieve.widgets.run.dock:AgitaDock",
    "MAMLE": "cellsieve.widgets.run.dock:MamleDock",
    "Results": "cellsieve.widgets.results.dock:ResultsDock",
    "Analyse": "cellsieve.widgets.analyse.dock:AnalyseDock",
}


def find_dock(viewer: napari.Viewer, name: str) -> Dock | None:
    """Return the dock of that name if it is open, or None."""
    for dock in viewer.window.dock_widgets.values():
        if isinstance(dock, Dock) and f"{dock.__module__}:{type(dock).__name__}" == DOCKS[name]:
            return dock
    return None


def dock_class(name: str) -> type[Dock]:
    """Import a dock's class, which is slow the first time and safe on any thread."""
    kind: type[Dock] = resolve_name(DOCKS[name])
    return kind


def show_dock(viewer: napari.Viewer, name: str) -> Dock:
    """Bring a dock to the front, opening it if need be."""
    dock = find_dock(viewer, name)
    if dock is None:
        dock = dock_class(name)(viewer)
        # The Plugins menu looks for this title, and would otherwise open a second dock.
        viewer.window.add_dock_widget(dock, name=f"{name} (cellsieve)", area="right", tabify=True)
    dock.bring_to_front()
    return dock
