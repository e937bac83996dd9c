"""What the network should say of an example, and where it is judged."""

import numpy as np

from cellsieve.engine.mamle.constants import WIDTH_CLASSES
from cellsieve.engine.mamle.preprocess.contrast import brightness_range, local_contrast
from cellsieve.engine.mamle.regions import true_maps
from cellsieve.simulate.specimens.textures import log_uniform
from training.examples import TOO_LARGE, TOO_SMALL

PLANES = (
    "input",
    "foreground",
    "depth",
    "contact",
    "outlines_known",
    "scale",
    "scale_known",
    "septum",
    "septum_known",
    "progress",
)
# Shares of the brightness range. The product's floor lies within, but a whole frame's range may be
# far from that of the part that an example shows.
FLOORS = 0.02, 0.15


def planes(example, rng):
    """Return an example's `PLANES` as one array."""
    labels, known = np.maximum(example.labels, 0), example.labels >= 0
    widths, outlines = true_maps(labels)
    steps = np.interp(np.log(widths + 0.1), np.log(WIDTH_CLASSES), np.arange(len(WIDTH_CLASSES)))
    at_scale = known * (TOO_SMALL[1] < example.width < TOO_LARGE[0])
    division = np.full(labels.shape, np.nan) if example.division is None else example.division
    floor = log_uniform(rng, *FLOORS) * brightness_range(example.image)
    return np.array(
        [
            local_contrast(example.image, floor),
            *outlines,
            at_scale,
            np.where(widths > 0, 1 + steps, 0)[labels],
            known,
            np.isfinite(division),
            at_scale * (example.division is not None),
            np.nan_to_num(division),
        ],
        np.float32,
    )
