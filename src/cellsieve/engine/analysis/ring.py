"""A ring of cytoplasm around each nucleus, and the ratio of the two."""

import math

import numpy as np
import pandas as pd
from scipy import ndimage

from cellsieve.engine.data.arrays import Array, Box, Labels, Mask
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.measure.background import Background
from cellsieve.engine.measure.intensity import mean_and_peak
from cellsieve.engine.measure.spans import Spans

# Pixels between any nucleus and the ring, which hold the nucleus's own blur.
RING_GAP_PX = 2.0
# The ring's width as a share of the nucleus's radius, and its least in pixels.
_WIDTH_SHARE, _LEAST_WIDTH_PX = 1 / 3, 2.0
# A ring has a ratio if it is this many standard errors above the background.
_CLEAR_OF_BACKGROUND = 4.0


def measure_rings(spans: Spans, frame: Frame, width: float | None) -> pd.DataFrame:
    """Return each object's ring and ratio in every channel, indexed by label.

    In 3D the ring lies in the object's widest slice: above and below, blur outweighs cytoplasm.
    """
    numbers, spacing = range(len(frame.channels)), frame.spacing[-2:]
    invalid = [frame.invalid(number) for number in numbers]
    medians, errors = np.full((2, len(numbers), len(spans.labels)), np.nan)
    for row, (label, low, high) in enumerate(
        zip(spans.labels, spans.low.T, spans.high.T, strict=True)
    ):
        box, ring = _ring(spans.frame, label, tuple(map(slice, low, high + 1)), spacing, width)
        for number, channel, faults in zip(numbers, frame.channels, invalid, strict=True):
            values = np.sort(channel[box][ring if faults is None else ring & ~faults[box]])
            if count := len(values):
                lower, median, upper = values[[count // 4, count // 2, 3 * count // 4]].tolist()
                medians[number, row], errors[number, row] = median, (upper - lower) / count**0.5
    background, columns = Background(spans.frame, "nuclear"), {}
    for number, channel, faults in zip(numbers, frame.channels, invalid, strict=True):
        level = background.at(channel, faults, spans.centroids)
        nucleus, around = mean_and_peak(spans, channel, faults)[0] - level, medians[number] - level
        lit = around > _CLEAR_OF_BACKGROUND * errors[number]
        columns[f"ring_raw_c{number}"] = medians[number]
        columns[f"ring_corrected_c{number}"] = around
        columns[f"nc_ratio_c{number}"] = nucleus / np.where(lit, around, np.nan)
    return pd.DataFrame(columns, pd.Index(spans.labels.astype(np.int64), name="label"))


def _ring(
    labels: Labels, label: int, box: Box, spacing: tuple[float, ...], width: float | None
) -> tuple[Box, Mask]:
    """Return the pixels near an object that are nearer to it than to any other, with their box."""
    areas: Array = np.atleast_1d(np.count_nonzero(labels[box] == label, axis=(-2, -1)))
    pixel = max(spacing)
    if width is None:
        radius = math.sqrt(areas.max() * math.prod(spacing) / math.pi)
        width = max(_WIDTH_SHARE * radius, _LEAST_WIDTH_PX * pixel)
    reach = RING_GAP_PX * pixel + width
    # Twice the reach shows every object that competes for the ring's pixels.
    margins = [math.ceil(2 * reach / size) for size in spacing]
    around = [
        slice(max(s.start - m, 0), s.stop + m) for s, m in zip(box[-2:], margins, strict=True)
    ]
    slices = [slice(z := side.start + int(areas.argmax()), z + 1) for side in box[:-2]]
    crop = labels[*slices, *around]
    plane = crop.reshape(crop.shape[-2:])
    away, nearest = ndimage.distance_transform_edt(plane == 0, spacing, return_indices=True)
    ring = (plane[*nearest] == label) & (away > RING_GAP_PX * pixel) & (away <= reach)
    return (*slices, *around), ring.reshape(crop.shape)
