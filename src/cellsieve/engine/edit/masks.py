"""The geometry of corrections, on crops of a frame: pieces and bridges."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from cellsieve.engine.data.arrays import Array, Box, Labels, Mask
from cellsieve.engine.errors import InputError
from cellsieve.engine.measure.spans import Spans
from cellsieve.engine.training.outline import Outline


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
