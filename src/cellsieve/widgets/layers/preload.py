"""Doing in the background what would otherwise hold up the first click, run or layer."""

import gc
from functools import cache
from importlib import import_module
from threading import Event, Lock, Thread, main_thread
from typing import Any

import napari
import numpy as np
from napari.layers import Labels, Points

from cellsieve.engine.settings import MethodName
from cellsieve.widgets.layers.colours import cyclic_colormap
from cellsieve.widgets.layers.roles import ROLE, STAGE, TRAINING
from cellsieve.widgets.tasks.worker import Worker

# What the steps after a run need, and is slow to import.
LATER_MODULES = (
    "cellsieve.widgets.results.dock",
    "cellsieve.engine.edit.editor",
    "cellsieve.io.results.journal",
    "matplotlib.backends.backend_agg",
)
_colouring, _coloured = Lock(), Event()


@cache
def prepare_method(method: MethodName) -> None:
    """Start to compile a method and load its networks, and return at once."""

    def prepare() -> None:
        from cellsieve.api.warming import warm_up

        warm_up(method).join()
        for name in LATER_MODULES if main_thread().is_alive() else ():
            import_module(name)
        gc.freeze()  # See `shorten_collections`.

    Thread(target=prepare, name="cellsieve preload").start()


def prepare_wide_labels(viewer: napari.Viewer, worker: Worker) -> None:
    """Have napari compile its colouring of 32-bit labels, seconds of work, on `worker`."""
    # With such a layer open it is compiled already, and must not run on two threads at once.
    if not any(isinstance(layer, Labels) and layer.dtype.itemsize > 2 for layer in viewer.layers):
        worker.submit(_colour_wide_labels)


def _colour_wide_labels() -> None:
    with _colouring:
        if not _coloured.is_set():
            # It is compiled twice: for up to 255 colours, and for more.
            for colours in (2, 300):
                Labels(np.ones((2, 2), np.uint32), colormap=cyclic_colormap(["white"] * colours))
            _coloured.set()


def prepare_first_layers() -> None:
    """Have napari load what its first Labels and Points layers need. Slow: call it on a worker."""
    Labels(np.zeros((1, 1), np.uint8))
    Points()


def shorten_collections(viewer: napari.Viewer) -> None:
    """Exempt what exists now from garbage collection: scanning it stalls the viewer for 0.2 s.

    The exemption ends when an image or a result is removed, so that its memory can be freed.
    """
    gc.freeze()
    viewer.layers.events.removing.connect(_collect_everything_again)


def _collect_everything_again(event: Any) -> None:
    if event.source[event.index].metadata.get(ROLE) not in (TRAINING, STAGE):
        gc.unfreeze()
