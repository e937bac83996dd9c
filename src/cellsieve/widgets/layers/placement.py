"""Giving a derived layer the scale, units and position of its image layer."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import numpy as np
from napari.layers import Layer

from cellsieve.widgets.signals import listen

ALONG_AXES = ("units", "scale", "translate", "axis_labels")


def placement(layer: Layer, ndim: int | None = None) -> dict[str, Any]:
    """Return the keywords that put a new layer where `layer` is, or on its last `ndim` axes."""
    first = layer.ndim - (ndim or layer.ndim)
    where = {name: getattr(layer, name)[first:] for name in ALONG_AXES}
    where["rotate"] = layer.rotate[first:, first:]
    where["affine"] = np.array(layer.affine.affine_matrix[first:, first:])
    return where if first else where | {"shear": layer.shear}


def place(layers: Iterable[Layer], like: Layer) -> None:
    for layer in layers:
        wanted, present = placement(like, layer.ndim), placement(layer)
        changed = {name for name in wanted if not np.array_equal(present[name], wanted[name])}
        # napari keeps slicing in the old units until the scale is set again.
        changed |= {"scale"} if "units" in changed else set()
        for name in filter(changed.__contains__, wanted):
            setattr(layer, name, wanted[name])


def on_move(links: ExitStack, layer: Layer, slot: Any) -> None:
    """Call `slot` whenever `layer` is moved, scaled or given other units."""
    for name in placement(layer):
        listen(links, getattr(layer.events, name), slot)
