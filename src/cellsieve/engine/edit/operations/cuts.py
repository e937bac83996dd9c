"""Cutting one object into parts: propose several cuts, rate each, and keep the best.

All lengths are physical, so a cut does not depend on how finely each axis was sampled.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import ndimage

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.edit.masks import depth, pieces

# The blur that hides texture and ragged outlines, as a share of the object's half-thickness.
BLUR = 0.15
# Ellipsoids are fitted in at most this many rounds, or until no voxel changes sides.
FIT_ROUNDS = 12
# They are fitted to about this many voxels at most, which keeps a huge object quick.
FITTED_VOXELS = 20_000

# The cost of a cut is a weighted sum. The weights were set on merged pairs of real neighbours.
# Per log ratio of each part's ellipsoid to its voxels: real cells and nuclei are convex.
MISFIT_WEIGHT = 8.0
# Per log ratio of an equal share to each part's share, which rules out slivers.
IMBALANCE_WEIGHT = 1.0
# Per unit of brightness along the cut, where the object's whole range is 1.
SEAM_WEIGHT = 3.0
# Per unit of the method's own map of interiors along the cut.
INTERIOR_WEIGHT = 2.0
# Per unit of the cut's area, where a face of a cube of the object's volume is 1.
AREA_WEIGHT = 0.5
# Per squared standard deviation from each seed to the middle of its part, where users click.
SEED_WEIGHT = 0.15

Voxel = tuple[int, ...]


def cut(
    mask: Mask,
    image: Array,
    spacing: tuple[float, ...],
    seeds: Sequence[Voxel] = (),
    interior: Array | None = None,
) -> list[Mask]:
    """Divide a mask into one connected part per seed, in their order, or into two without seeds.

    The object may be brighter or darker than its seams. `interior` is a method's own evidence:
    near 1 deep inside objects and near -1 between them.
    """
    if mask.ndim == 3 and len(mask) == 1:
        flat = None if interior is None else interior[0]
        parts = cut(mask[0], image[0], spacing[1:], [seed[1:] for seed in seeds], flat)
        return [part[None] for part in parts]
    clump, count = _Clump(mask, image, spacing, interior), max(len(seeds), 2)
    rows = [clump.row_of(seed) for seed in seeds]
    first_cuts = [*(clump.halves() if count == 2 else ()), *(clump.around(rows) if rows else ())]
    cuts = [each for first in first_cuts for each in (first, clump.fitted(first, count))]
    whole = [each for each in cuts if len(np.unique(each[rows] if rows else each)) == count]
    best = clump.spread_out(min(whole, key=lambda each: clump.cost(each, rows)))
    order = [best[seed] for seed in seeds] or [1, 2]
    # A quadric boundary may leave a part in several pieces. Its neighbours take the stray ones.
    markers = np.zeros(mask.shape, np.int32)
    for place, number in enumerate(order):
        own = (piece for piece in pieces(best == number) if not seeds or piece[seeds[place]])
        markers[next(own)] = number
    joined = _flooded(np.zeros(mask.shape), markers, mask)
    return [joined == number for number in order]


class _Clump:
    """An object to cut. A cut is an array with the part, from 0, of each of its voxels."""

    def __init__(
        self, mask: Mask, image: Array, spacing: tuple[float, ...], interior: Array | None
    ) -> None:
        self._mask, self._spacing = mask, np.array(spacing)
        self._places = np.argwhere(mask) * self._spacing
        inward = depth(mask, spacing)
        blur = BLUR * inward.max() / self._spacing
        inward = ndimage.gaussian_filter(inward, blur)
        inward /= inward.max()
        # Blurring inside the mask alone keeps the background from darkening thin parts.
        centred = np.where(mask, image - image[mask].mean(), 0.0)
        cover = np.maximum(ndimage.gaussian_filter(mask.astype(float), blur), 1e-9)
        bright = ndimage.gaussian_filter(centred, blur) / cover / (np.ptp(image[mask]) or 1)
        # A seam looks like the object's own edge, whether that is dimmer or brighter than its core.
        edge = ndimage.binary_dilation(mask) & ~ndimage.binary_erosion(mask)
        bright *= -1 if image[edge].mean() > image[mask].mean() else 1
        self._heights = [inward, inward + 2 * bright, bright]
        self._toll = SEAM_WEIGHT * bright + (0 if interior is None else INTERIOR_WEIGHT * interior)

    def row_of(self, voxel: Voxel) -> int:
        return int(
            np.count_nonzero(self._mask.flat[: np.ravel_multi_index(voxel, self._mask.shape)])
        )

    def spread_out(self, parts: Array) -> Array:
        """Return a cut as an image of its parts, numbered from 1."""
        image = np.zeros(self._mask.shape, np.int32)
        image[self._mask] = parts + 1
        return image

    def halves(self) -> Iterator[Array]:
        """Yield cuts across each principal axis, and between the two most prominent peaks."""
        from skimage.morphology import reconstruction

        for axis in np.linalg.eigh(self._covariance(self._places))[1].T:
            ranks = np.argsort(np.argsort(self._places @ axis))
            yield 2 * ranks // len(ranks)
        for height in self._heights:
            inside = height[self._mask] - height[self._mask].min()
            relief, summit = np.zeros((2, *self._mask.shape))
            relief[self._mask] = inside
            summit.flat[relief.argmax()] = relief.max()
            prominence = (relief - reconstruction(summit, relief))[self._mask]
            if prominence.max() > 0:
                yield self._basins(height, [int(inside.argmax()), int(prominence.argmax())])

    def around(self, rows: Sequence[int]) -> Iterator[Array]:
        """Yield cuts that put each of these voxels in a part of its own."""
        yield np.argmin([np.square(self._places - self._places[row]).sum(1) for row in rows], 0)
        yield from (self._basins(height, rows) for height in self._heights)

    def fitted(self, parts: Array, count: int) -> Array:
        """Fit an ellipsoid to each part and give each voxel to the nearest, over and over."""
        stride = -(-len(parts) // FITTED_VOXELS)
        places, sample = self._places[::stride], parts[::stride]
        groups = None
        for _ in range(FIT_ROUNDS):
            if len(np.unique(sample)) < count:
                break
            groups = [places[sample == part] for part in range(count)]
            sample, before = self._nearest(places, groups), sample
            if np.array_equal(sample, before):
                break
        return parts if groups is None else self._nearest(self._places, groups)

    def cost(self, parts: Array, seed_rows: Sequence[int]) -> float:
        shares = np.bincount(parts) / len(parts)
        spreads = [self._covariance(self._places[parts == part]) for part in range(len(shares))]
        misfit = shares @ (np.linalg.slogdet(spreads)[1] / 2 - np.log(shares))
        areas, voxel = self._cut_areas(parts), self._spacing.prod()
        face = (len(parts) * voxel) ** (1 - 1 / self._mask.ndim)
        groups = [self._places[parts == parts[row]] for row in seed_rows]
        off_centre = [
            self._reach(self._places[[r]], g) for r, g in zip(seed_rows, groups, strict=True)
        ]
        return float(
            SEED_WEIGHT * np.sum(off_centre)
            + MISFIT_WEIGHT * misfit
            - IMBALANCE_WEIGHT * np.log(shares).mean()
            + (self._toll * areas).sum() / (areas.sum() or 1)
            + AREA_WEIGHT * areas.sum() / face
        )

    def _basins(self, height: Array, rows: Sequence[int]) -> Array:
        seeded = np.full(len(self._places), -1)
        seeded[rows] = np.arange(len(rows))
        basins = _flooded(-height, self.spread_out(seeded), self._mask)[self._mask]
        # A detached piece, which no flood reaches, joins the first part.
        return np.asarray(np.maximum(basins - 1, 0))

    def _nearest(self, places: Array, groups: Sequence[Array]) -> Array:
        """Return the group whose ellipsoid must grow least to reach each place."""
        return np.asarray(np.argmin([self._reach(places, group) for group in groups], axis=0))

    def _reach(self, places: Array, group: Array) -> Array:
        """Return the squared Mahalanobis distance of each place from a group."""
        offsets = places - group.mean(axis=0)
        return np.asarray((offsets @ np.linalg.inv(self._covariance(group)) * offsets).sum(axis=1))

    def _covariance(self, places: Array) -> Array:
        """Count each voxel as a box, so that a part one slice thick still has a volume."""
        centred = places - places.mean(axis=0)
        return np.asarray(centred.T @ centred / len(places) + np.diag(self._spacing**2) / 12)

    def _cut_areas(self, parts: Array) -> Array:
        """Return each voxel's half of the faces that it shares with another part."""
        image, areas = self.spread_out(parts), np.zeros(self._mask.shape)
        for axis, step in enumerate(self._spacing):
            along, shared = np.moveaxis(image, axis, 0), np.moveaxis(areas, axis, 0)
            differs = (along[1:] != along[:-1]) & (along[1:] > 0) & (along[:-1] > 0)
            for side in (shared[1:], shared[:-1]):
                side += differs * self._spacing.prod() / step / 2
        return areas


def _flooded(relief: Array, markers: Array, mask: Mask) -> Array:
    from skimage.segmentation import watershed

    return np.asarray(watershed(relief, markers, mask=mask, connectivity=mask.ndim))
