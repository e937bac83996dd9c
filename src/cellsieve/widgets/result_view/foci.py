"""A result's foci as a Points layer."""

import numpy as np
import pandas as pd
from napari.layers import Points
from napari.utils.colormaps.standardize_color import transform_color

from cellsieve.widgets.layers.axis_layout import AxisLayout

# A ring this many pixels wide marks a focus without hiding it.
MARK_PX = 7
# The rings' colours, by channel. The first differs from the usual colours of channels.
COLOURS = ("#ffb000", "#00e5ff", "#ffffff", "#ff4dff")


def foci_layer(layout: AxisLayout, name: str) -> Points:
    layer = Points(ndim=len(layout.axes), name=name, face_color="transparent", size=MARK_PX)
    layer.border_width, layer.current_border_width = 0.12, 0.12
    return layer


def show_foci(layer: Points, foci: pd.DataFrame, layout: AxisLayout) -> None:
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
