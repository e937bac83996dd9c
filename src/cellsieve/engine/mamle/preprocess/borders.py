"""Borders that aligning or rotating an image has filled with its lowest value."""

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.mamle import filters

FRINGE = 2  # px: interpolation has mixed so much of the picture with the blank
LEAST_PICTURE = 0.3  # of the frame: a smaller patch on a blank ground is a cell, not a picture
CONVEX = 0.97  # of its convex hull: a shifted or rotated picture fills at least this much
STEP = 3.0  # noise deviations: a picture's edge stands this far above the blank nearly all along
COARSE = 256  # px: the side at which the filling is worked out


def without_blank_border(image: Array) -> Array:
    """Continue the picture smoothly over a blank border, whose hard edge would pass for cells."""
    blank = blank_border(image)
    if blank is None:
        return image
    blank = filters.morphed(blank, cv2.MORPH_DILATE, filters.square(2 * FRINGE))
    size = [min(side, COARSE) for side in image.shape[::-1]]
    sums, weights = (
        cv2.resize(plane, size, interpolation=cv2.INTER_AREA)
        for plane in (image * ~blank, (~blank).astype(np.float32))
    )
    # Ever wider means, each counting far less, so that the nearest part of the picture prevails.
    blurs = [(0.01**k, 2 * 4**k) for k in range(4)]
    total, weight = (
        np.sum([share * filters.smooth(plane, sigma) for share, sigma in blurs], axis=0)
        for plane in (sums, weights)
    )
    filled = cv2.resize(total / np.maximum(weight, 1e-30), image.shape[::-1])
    np.copyto(filled, image, where=~blank)
    return np.asarray(filled)


def blank_border(image: Array) -> Mask | None:
    """Return the blank pixels; None if the darkest are only a background that was clipped."""
    edge = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    if np.mean(edge == 0) < 0.1:
        return None
    outlines, _ = cv2.findContours(
        (image > 0).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    if not outlines:
        return None
    outline = max(outlines, key=cv2.contourArea)
    least = max(LEAST_PICTURE * image.size, CONVEX * cv2.contourArea(cv2.convexHull(outline)))
    if cv2.contourArea(outline) < least:
        return None
    blank = cv2.drawContours(np.ones(image.shape, np.uint8), [outline], 0, (0,), cv2.FILLED).view(
        bool
    )
    inside = filters.morphed(blank, cv2.MORPH_DILATE, filters.square(4 * FRINGE)) & ~blank
    if not inside.any() or np.quantile(image[inside], 0.2) < STEP * filters.noise_level(image):
        return None
    return blank
