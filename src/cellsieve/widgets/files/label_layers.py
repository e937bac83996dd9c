"""A label image as a Labels layer."""

import re
from pathlib import Path

import numpy as np
from napari.layers import Labels

from cellsieve.engine.data.source import Source
from cellsieve.io.image_paths import is_image
from cellsieve.widgets.files.image_layers import image_layers
from cellsieve.widgets.layers.placement import placement

# As in labels.tif, or in Cellpose's image_cp_masks.png.
LABELS_NAME = re.compile(r"(?<![a-z])(labels|masks?)(\.ome)?$", re.IGNORECASE)
# At least this share of a label image's pixels equal the next in their row; of a photograph's, few.
FLAT_SHARE = 0.6


def label_layer(path: Path) -> Labels | None:
    """Return a file as a lazy Labels layer, if both its name and its pixels say that it is one."""
    if not (is_image(path) and LABELS_NAME.search(path.stem)):
        return None
    image, *other_channels = image_layers(Source(path=str(path)))
    if other_channels or image.rgb or image.data.dtype.kind not in "bui":
        return None
    plane = np.asarray(image.data[tuple(size // 2 for size in image.data.shape[:-2])])
    if np.mean(plane[:, 1:] == plane[:, :-1]) < FLAT_SHARE:
        return None
    return Labels(image.data, name=image.name, **placement(image))
