"""Optional classes: a forest on the size, shape, brightness and texture of finished cells."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle import filters
from cellsieve.engine.mamle import graph as g
from cellsieve.engine.mamle.examples import Example
from cellsieve.engine.mamle.optics import WIDTH

DESCRIPTORS = (
    "area",
    "length",
    "width",
    "elongation",
    "fill",
    "contrast",
    "variation",
    "fine_texture",
    "coarse_texture",
)
TEXTURE_SCALES = (0.08, 0.2)  # cell widths


def cell_descriptors(image: Array, labels: Array, known: Mapping[str, float]) -> Array:
    """Return the `DESCRIPTORS` of the labels 1 to n as rows.

    Lengths are in cell widths and brightness is over the frame's ``brightness``, so that
    neither magnification nor exposure matters.
    """
    width = known["cell_width"]
    moments = g.region_moments(labels)
    area = moments[:, g.AREA]
    major, minor, _ = g.ellipses(moments)
    inside = labels > 0
    owners = labels[inside] - 1

    def mean(values: Array) -> Array:
        return np.asarray(np.bincount(owners, values[inside]) / area)

    signal = filters.smooth(image * np.float32(known["polarity"]), width / WIDTH)
    contrast = filters.top_hat(signal, 3 * width)
    level = np.maximum(mean(contrast), np.finfo(np.float32).tiny)
    textures = [
        np.sqrt(mean(cv2.Laplacian(filters.smooth(image, scale * width), -1) ** 2)) * width**2
        for scale in TEXTURE_SCALES
    ]
    return np.column_stack(
        [
            area / width**2,
            major / width,
            minor / width,
            major / minor,
            area / (np.pi / 4 * major * minor),
            level / known.get("brightness", level.mean()),
            np.sqrt(np.maximum(mean(contrast**2) - level**2, 0)) / level,
            *(texture / level for texture in textures),
        ]
    )


def brightness(image: Array) -> float:
    """Return the contrast of a frame's cells as a whole: the gap between Otsu's two classes."""
    values = filters.thinned(image)
    upper = values > filters.otsu(values)
    return float(values[upper].mean() - values[~upper].mean()) if upper.any() else 1.0


def training_table(examples: Sequence[Example], names: Sequence[str | None]) -> tuple[Array, Array]:
    """Return the examples' descriptors, and the place of each one's class in `names`."""
    rows = [cell_descriptors(e.crop, e.mask.view(np.uint8), e.known)[0] for e in examples]
    targets = [names.index(example.sample.class_name) for example in examples]
    return np.reshape(rows, (-1, len(DESCRIPTORS))), np.array(targets, int)
