"""Borders and slices that aligning, rotating or stitching an image has filled with one value."""

from collections.abc import Iterator

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.invalid.slices import Slices

CORNER_RUN = 16  # px: a border is level this far from a corner, and noise is not
LEVEL_NOISE = 0.1  # of the usual step between pixels: a spline's ripples along a border are less
LEAST_PICTURE = 0.2  # of the plane: a smaller patch on a level ground is an object, not a picture
SMALL_PICTURE = 48  # px a side: from this size, a rectangle is a picture on a ground of any size
LEAST_TILE = 6  # px a side: a smaller rectangle of zeros may be chance, or dead pixels
LEVEL_SHARE = 0.99  # of a border has its value: more exceptions are objects on a clipped background
MOST_CORNERS = 12  # of a picture with straight sides; so few cover under 96% of an ellipse
CORNER_TOLERANCE = 2.0  # px by which a straight side may be ragged
FILLED = 0.97  # of its polygon or its convex hull: a picture fills at least this much
MOSAIC_SIDES = 0.9  # of the outline of stitched tiles is long lines along the axes
ROUND_PICTURE = 256  # px across: a narrower round patch may be one nucleus, not a field of view
STEP = 3.0  # noise deviations: a picture's edge stands this far from the border nearly all along
FRINGE = 2  # px: interpolation may have mixed so much of the picture with the border
FRINGE_LEVEL = 0.9  # of the step further in: an outermost line under this has been mixed
RINGING = 0.1  # of the picture's step: a spline leaves ripples of up to this in the border
PROBE_STEP = 8  # px between the pixels that give that step
SHARED_LEVEL = 0.01  # of a slice: with more at a level slice's value, that is just background


def filled_parts(slices: Slices) -> Iterator[tuple[int, Mask]]:
    """Yield each slice that has a filled border or lacks tiles, and those pixels."""
    planes, fills, unsure = slices.planes, set(), []
    for z, level in _corner_levels(planes):
        if (border := _border(planes[z], level, any_shape=False)) is not None:
            fills.add(level)
            yield z, border
        else:
            unsure.append((z, level))
    for z in np.flatnonzero(~(slices.lows > 0)).tolist():
        if (tiles := _lost_tiles(planes[z])) is not None:
            yield z, tiles
    # The outer slices of a tilted or deskewed stack hold only a sliver of the picture.
    for z, level in unsure:
        if level in fills and (border := _border(planes[z], level, any_shape=True)) is not None:
            yield z, border


def _border(plane: Array, fill: float, *, any_shape: bool) -> Mask | None:
    """Return the pixels around the picture; None if they are only a level background."""
    probes = abs(plane[::PROBE_STEP, ::PROBE_STEP].astype(float) - fill)
    seen = probes > 0
    if not any_shape and np.count_nonzero(np.diff(seen)) > np.count_nonzero(seen):
        return None  # Specks on a clipped background, which are slow to outline.
    slack = RINGING * np.median(probes[seen]) if seen.any() else 0.0
    other = ~((plane >= fill - slack) & (plane <= fill + slack))
    outlines, _ = cv2.findContours(other.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    largest = max(outlines, key=cv2.contourArea, default=None)
    if largest is None or not (any_shape or _is_picture(largest, plane.size)):
        return None
    # A mosaic may be several pictures with gaps between them.
    least = min(SMALL_PICTURE**2, cv2.contourArea(largest))
    large = (outline for outline in outlines if cv2.contourArea(outline) >= least)
    pictures = [each for each in large if each is largest or _is_picture(each, plane.size)]
    drawn = cv2.drawContours(np.ones(plane.shape, np.uint8), pictures, -1, (0,), cv2.FILLED)
    border = drawn.view(bool)
    if not border.any() or other[border].mean() > 1 - LEVEL_SHARE:
        return None
    if any_shape and _grown(border, FRINGE).all():
        return np.ones_like(border)
    return _with_fringe(plane, border, fill)


def _lost_tiles(plane: Array) -> Mask | None:
    """Return the rectangles of zeros that stitching leaves between tiles, or in place of one."""
    zeros, step = (plane == 0).view(np.uint8), LEAST_TILE // 2
    # Two quick tests spare most slices whose background is clipped at zero the slow one.
    square = np.ones((LEAST_TILE,) * 2, np.uint8)
    if not (cv2.erode(zeros, square).any() and _rectangles(zeros[::step, ::step], 2)[0].any()):
        return None
    tiles, patches = _rectangles(zeros, LEAST_TILE)
    return _with_fringe(plane, tiles[patches], 0) if tiles.any() else None


def _rectangles(mask: Array, least_side: int) -> tuple[Mask, Array]:
    """Tell which patches of a mask are rectangles, and return each pixel's patch."""
    _, patches, boxes, _ = cv2.connectedComponentsWithStats(mask)
    width, height, area = boxes[:, 2:].T
    found = (area == width * height) & (np.minimum(width, height) >= least_side)
    found[0] = False
    return found, patches


def _with_fringe(plane: Array, border: Mask, fill: float) -> Mask | None:
    """Add what interpolation mixed with a border; None if no picture stands clear of its value."""
    fringed, finite = _grown(border, FRINGE), np.isfinite(plane)
    line = abs(plane[_grown(border, 1) & ~border & finite].astype(float) - fill)
    band = abs(plane[_grown(fringed, FRINGE) & ~fringed & finite].astype(float) - fill)
    if not line.size or band.size < 2 or np.ptp(plane[~border]) == 0:
        return None
    noise = np.median(abs(np.diff(band)))
    step = np.quantile(band, 0.2)
    if step <= STEP * noise:
        return None
    return fringed if np.quantile(line, 0.4) < FRINGE_LEVEL * step - noise else border


def blank_slices(slices: Slices) -> Iterator[int]:
    """Yield the slices that hold one value, unless it is the background of the other slices."""
    planes = slices.planes
    level = (slices.lows == slices.highs) & (min(planes.shape[1:]) >= CORNER_RUN)
    others = np.flatnonzero(~level)
    for z in np.flatnonzero(level).tolist() if others.size else ():
        nearest = others[abs(others - z).argmin()]
        if ((planes[nearest] == slices.lows[z]) & ~slices.known(nearest)).mean() < SHARED_LEVEL:
            yield z


def _corner_levels(planes: Array) -> Iterator[tuple[int, float]]:
    """Yield each slice that has a level run from a corner, along a side, and that value."""
    if min(planes.shape[1:]) < CORNER_RUN:
        return
    sides = planes[:, 0], planes[:, -1], planes[:, :, 0], planes[:, :, -1]
    runs = np.array([side[:, ::way][:, :CORNER_RUN] for side in sides for way in (1, -1)])
    with np.errstate(invalid="ignore"):  # Infinities are never level.
        steps = np.sort(abs(np.diff(planes[:, planes.shape[1] // 2].astype(float))))
        noise = np.nan_to_num(steps[:, steps.shape[1] // 2], posinf=0)
        level = np.ptp(runs.astype(float), axis=2) <= LEVEL_NOISE * noise
    for z in np.flatnonzero(level.any(axis=0)).tolist():
        yield z, float(runs[level[:, z], z, 0].min())


def _is_picture(outline: Array, size: int) -> bool:
    """Tell a picture, which has straight sides or is a wide round field, from an object."""
    area, sides = cv2.contourArea(outline), abs(outline - np.roll(outline, 1, axis=0))[:, 0]
    along_axes = sides[(sides.min(axis=1) == 0) & (sides.max(axis=1) >= CORNER_RUN)].sum()
    if area >= SMALL_PICTURE**2 and along_axes >= MOSAIC_SIDES * sides.sum():
        return True
    if area < LEAST_PICTURE * size:
        width, height = cv2.minAreaRect(outline)[1]
        return min(width, height) >= SMALL_PICTURE and area >= FILLED * width * height
    corners = cv2.approxPolyDP(outline, CORNER_TOLERANCE, closed=True)
    if len(corners) <= MOST_CORNERS and cv2.contourArea(corners) >= FILLED * area:
        return True
    wide = min(cv2.boundingRect(outline)[2:]) >= ROUND_PICTURE
    return wide and area >= FILLED * cv2.contourArea(cv2.convexHull(outline))


def _grown(mask: Mask, pixels: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8)).view(bool)
