"""A ring of cytoplasm around each nucleus, and the ratio of the two."""

import math

import cv2
import numpy as np
import pandas as pd
from scipy import ndimage

from cellsieve.engine.data.arrays import Box, Labels, Mask
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.measure.background import Background
from cellsieve.engine.measure.spans import Spans

# Pixels on either side of a nucleus's outline in which blur mixes nucleus and cytoplasm.
_GAP_PX = 2.0
# The ring's width as a share of the nucleus's radius, and its least in pixels.
_WIDTH_SHARE, _LEAST_WIDTH_PX = 1 / 3, 2.0
# A ring has a ratio if it is this many standard errors above the background.
_CLEAR_OF_BACKGROUND = 4.0


def measure_rings(spans: Spans, frame: Frame, width: float | None) -> pd.DataFrame:
    """Return each object's ring and ratio in every channel, indexed by label.

    In 3D both are measured in the object's widest slice: above and below, blur mixes them.
    """
    numbers, spacing = range(len(frame.channels)), frame.spacing[-2:]
    invalid = [frame.invalid(number) for number in numbers]
    cores, medians, errors = np.full((3, len(numbers), len(spans.labels)), np.nan)
    for row, (label, low, high) in enumerate(
        zip(spans.labels, spans.low.T, spans.high.T, strict=True)
    ):
        box = _widest_slice(spans.frame, label, tuple(map(slice, low, high + 1)))
        box, core, ring = _core_and_ring(spans.frame, label, box, spacing, width)
        for number, channel, faults in zip(numbers, frame.channels, invalid, strict=True):
            pixels, valid = channel[box], True if faults is None else ~faults[box]
            if len(inside := pixels[core & valid]):
                cores[number, row] = inside.mean(dtype=float)
            if count := len(values := np.sort(pixels[ring & valid])):
                lower, median, upper = values[[count // 4, count // 2, 3 * count // 4]].tolist()
                medians[number, row], errors[number, row] = median, (upper - lower) / count**0.5
    background, columns = Background(spans.frame, "nuclear"), {}
    for number, channel, faults in zip(numbers, frame.channels, invalid, strict=True):
        level = background.at(channel, faults, spans.centroids)
        nucleus, around = cores[number] - level, medians[number] - level
        lit = around > _CLEAR_OF_BACKGROUND * errors[number]
        columns[f"ring_raw_c{number}"] = medians[number]
        columns[f"ring_corrected_c{number}"] = around
        columns[f"nc_ratio_c{number}"] = nucleus / np.where(lit, around, np.nan)
    return pd.DataFrame(columns, pd.Index(spans.labels.astype(np.int64), name="label"))


def _widest_slice(labels: Labels, label: int, box: Box) -> Box:
    """Narrow an object's box to the slice in which it is widest."""
    if labels.ndim == 2:
        return box
    z = box[0].start + int(np.count_nonzero(labels[box] == label, axis=(1, 2)).argmax())
    return (slice(z, z + 1), *box[1:])


def _core_and_ring(
    labels: Labels, label: int, box: Box, spacing: tuple[float, ...], width: float | None
) -> tuple[Box, Mask, Mask]:
    """Return a box of one slice, the object's pixels there that blur spares, and its ring.

    The ring has the pixels that are nearer to the object than to any other.
    """
    pixel = max(spacing)
    if width is None:
        radius = math.sqrt(np.count_nonzero(labels[box] == label) * math.prod(spacing) / math.pi)
        width = max(_WIDTH_SHARE * radius, _LEAST_WIDTH_PX * pixel)
    gap = _GAP_PX * pixel
    # Twice the ring's reach shows every object that competes for its pixels.
    margins = [math.ceil(2 * (gap + width) / size) for size in spacing]
    sides = (slice(max(s.start - m, 0), s.stop + m) for s, m in zip(box[-2:], margins, strict=True))
    crop = labels[box := (*box[:-2], *sides)]
    plane = crop.reshape(crop.shape[-2:])
    away, nearest = ndimage.distance_transform_edt(plane == 0, spacing, return_indices=True)
    ring = (plane[*nearest] == label) & (away > gap) & (away <= gap + width)
    # Counted in pixels, which is many times quicker. Of a tiny nucleus, the inner half is taken.
    inward = cv2.distanceTransform((plane == label).view(np.uint8), cv2.DIST_L2, 3)
    core = inward > min(_GAP_PX, inward.max() / 2)
    return box, core.reshape(crop.shape), ring.reshape(crop.shape)
