"""A result's foci as a Points layer."""

import numpy as np
import pandas as pd
from napari.layers import Points
from napari.utils.colormaps.standardize_color import transform_color

from cellsieve.widgets.layers.axis_layout import AxisLayout
from cellsieve.widgets.result_view.group import FOCI, LayerGroup

# A ring this many pixels wide marks a focus without hiding it.
MARK_PX = 7
# The ring's line, as a share of its width.
BORDER_SHARE = 0.12
# The rings' colours, by channel. The first differs from the usual colours of channels.
COLOURS = ("#ffb000", "#00e5ff", "#ffffff", "#ff4dff")


class FociLayer:
    """Has a `layer` while the result has been searched for foci."""

    def __init__(self, group: LayerGroup, layout: AxisLayout) -> None:
        self._group, self._layout = group, layout
        self.layer: Points | None = None

    def show(self, foci: pd.DataFrame) -> None:
        if "t" not in foci:
            old, self.layer = self.layer, None
            self._group.remove(old)
        elif self.layer is None:
            layer = Points(ndim=len(self._layout.axes), face_color="transparent", size=MARK_PX)
            layer.border_width = layer.current_border_width = BORDER_SHARE
            _fill(layer, foci, self._layout)
            self.layer = layer
            self._group.add(layer, "foci", FOCI)
        else:
            _fill(self.layer, foci, self._layout)


def _fill(layer: Points, foci: pd.DataFrame, layout: AxisLayout) -> None:
    """Make the layer show these foci. On a channel axis, each lies in its own channel."""
    points = foci[list(layout.geometry.frame_axes.lower())].to_numpy(float)
    coordinates = layout.coordinates(foci["t"].to_numpy(float), points)
    if "C" in layout.axes:
        coordinates[:, layout.axes.index("C")] = foci["channel"]
    if not np.array_equal(coordinates, layer.data):
        layer.data = coordinates
    layer.features = foci
    if len(foci):
        palette = transform_color(COLOURS)
        layer.border_color = palette[pd.factorize(foci["channel"], sort=True)[0] % len(COLOURS)]
    # The foci are found, not drawn: they change with their objects.
    layer.editable = False
