"""Has napari load and compile its layer code on a worker, before the first layer needs it."""

import napari
import numpy as np
from napari.layers import Labels, Points

from cellsieve.widgets.tasks.worker import Worker


def prepare_wide_labels(viewer: napari.Viewer, worker: Worker) -> None:
    """Have napari compile its colouring of 32-bit labels, a second's work, on `worker`."""
    # With such a layer open it is compiled already, and must not run on two threads at once.
    if not any(isinstance(layer, Labels) and layer.dtype.itemsize > 2 for layer in viewer.layers):
        worker.submit(lambda: Labels(np.ones((2, 2), np.uint32)))


def prepare_first_layers() -> None:
    """Have napari load what its first Labels and Points layers need. Slow: call it on a worker."""
    Labels(np.zeros((1, 1), np.uint8))
    Points()
