"""The geometry of corrections, on crops of a frame: pieces, bridges and cuts."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import ndimage

from cellsieve.engine.data.arrays import Array, Box, Labels, Mask
from cellsieve.engine.errors import InputError
from cellsieve.engine.measure.spans import Spans
from cellsieve.engine.training.outline import Outline

# A cut is a watershed of a height: the distance from the outline, scaled from 0 to 1, plus these.
# The weight of brightness, also scaled from 0 to 1: a dim seam counts for more than a neck.
_BRIGHTNESS_WEIGHT = 2.0
# The weight of nearness to a seed, which puts the cut midway if there is no neck or seam.
_SEED_PULL = 1.0
# The prominence that a second peak of that height needs; with less, the object has no neck.
_LEAST_PROMINENCE = 0.12


def box_around(low: Array, high: Array, shape: tuple[int, ...], margin: int = 0) -> Box:
    """Return the box from index `low` to `high`, both included, widened within the frame."""
    return tuple(
        slice(max(int(first) - margin, 0), min(int(last) + 1 + margin, size))
        for first, last, size in zip(low, high, shape, strict=True)
    )


def outlines(labels: Labels, wanted: Array) -> Iterator[tuple[int, Outline]]:
    """Yield each of the `wanted` labels that is in a frame, with its outline."""
    spans = Spans.of(labels, wanted)
    for label, low, high in zip(spans.labels.tolist(), spans.low.T, spans.high.T, strict=True):
        box = box_around(low, high, labels.shape)
        yield label, Outline(box, labels[box] == label)


def neighbourhood(ndim: int, sliced: bool) -> Mask:
    """Return the voxels that touch the middle one; only those in its slice if `sliced`."""
    structure = np.ones((3,) * ndim, bool)
    if sliced:
        structure[[0, 2]] = False
    return structure


def label_pieces(labels: Array, sliced: bool = False) -> Array:
    """Number the connected pieces of equal labels from 1, within each slice if `sliced`."""
    from skimage.measure import label

    if sliced:
        # Even and odd slices get different values, so that no piece continues into the next.
        odd = np.arange(len(labels))[:, None, None] % 2
        labels = (labels > 0) * (2 * labels.astype(int) + odd)
    return np.asarray(label(labels))


def pieces(mask: Mask, sliced: bool = False) -> list[Mask]:
    """Return the connected pieces of a mask, largest first."""
    numbered = label_pieces(mask, sliced)
    sizes = np.bincount(numbered[mask])[1:]
    return [numbered == piece + 1 for piece in np.argsort(-sizes, kind="stable")]


def depth(mask: Mask, spacing: tuple[float, ...]) -> Array:
    """Return each voxel's distance from the outside; a mask in one slice is taken as flat."""
    if mask.ndim == 3 and len(mask) == 1:
        return depth(mask[0], spacing[1:])[None]
    padded = ndimage.distance_transform_edt(np.pad(mask, 1), sampling=spacing)
    return np.asarray(padded[(slice(1, -1),) * mask.ndim])


def bridged(mask: Mask, free: Mask, spacing: tuple[float, ...]) -> Mask:
    """Join a mask's pieces across the `free` voxels that lie between them."""
    structure = neighbourhood(mask.ndim, sliced=False)
    parts = pieces(mask)
    longest = np.linalg.norm((np.ptp(np.nonzero(parts[0]), axis=1) + 1) * spacing)
    while len(parts) > 1:
        to_first = ndimage.distance_transform_edt(~parts[0], sampling=spacing)
        to_rest = ndimage.distance_transform_edt(parts[0] | ~mask, sampling=spacing)
        gap = to_rest[parts[0]].min()
        between = free & (to_first + to_rest <= gap + np.linalg.norm(spacing))
        mask = ndimage.binary_propagation(mask, structure, mask | between)
        joined = pieces(mask)
        if gap > longest + max(spacing) or len(joined) == len(parts):
            raise InputError("these objects are too far apart to merge, or another lies between")
        parts = joined
    return mask


def cut(
    mask: Mask, signal: Array, spacing: tuple[float, ...], seeds: Sequence[tuple[int, ...]]
) -> list[Mask]:
    """Divide a mask along its necks and dim seams: one part per seed, or two without seeds.

    `signal` is high inside objects and low between them. The parts come largest first.
    """
    from skimage.segmentation import watershed

    inward = depth(mask, spacing)
    blur = 0.15 * inward.max() / np.array(spacing)
    # Blurring inside the mask alone keeps the background from darkening thin parts.
    cover = np.maximum(ndimage.gaussian_filter(mask.astype(float), blur), 1e-9)
    bright = ndimage.gaussian_filter(np.where(mask, signal, 0.0), blur) / cover
    bright = (bright - bright[mask].min()) / max(np.ptp(signal), 1e-30)
    height = np.where(mask, inward / inward.max() + _BRIGHTNESS_WEIGHT * bright, 0)
    markers = np.zeros(mask.shape, np.int32)
    places, away = np.moveaxis(np.indices(mask.shape), 0, -1), np.full(mask.shape, np.inf)
    for number, seed in enumerate(seeds or _two_seeds(mask, height, spacing), 1):
        markers[seed] = number
        # Measured from the seed's inscribed ball, so that a large part keeps its whole width.
        away = np.minimum(away, np.linalg.norm((places - seed) * spacing, axis=-1) - inward[seed])
    height -= _SEED_PULL * away / max(np.ptp(away[mask]), 1e-30)
    parts = watershed(-height, markers, mask=mask, connectivity=mask.ndim)
    found = [parts == number for number in np.unique(markers)[1:]]
    return sorted(found, key=np.count_nonzero, reverse=True)


def _two_seeds(mask: Mask, height: Array, spacing: tuple[float, ...]) -> list[tuple[int, ...]]:
    """Return the two most prominent peaks, or else the middles of the object's two halves."""
    from skimage.morphology import reconstruction

    summit = np.zeros_like(height)
    summit.flat[height.argmax()] = height.max()
    prominence = height - reconstruction(summit, height)
    if prominence.max() >= _LEAST_PROMINENCE:
        return [tuple(np.argwhere(a == a.max())[0]) for a in (summit, prominence)]
    voxels = np.argwhere(mask)
    places = (voxels - voxels.mean(axis=0)) * spacing
    order = np.argsort(places @ np.linalg.eigh(places.T @ places)[1][:, -1])
    return [
        tuple(voxels[half[np.square(places[half] - places[half].mean(0)).sum(1).argmin()]])
        for half in np.array_split(order, 2)
    ]
