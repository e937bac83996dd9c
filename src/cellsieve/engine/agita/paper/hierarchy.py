"""Every object at every threshold, from one component tree."""

import math
from dataclasses import dataclass
from functools import cached_property

import higra
import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.measure.shape import describe_sums, moment_powers
from cellsieve.engine.measure.surface import surface_steps
from cellsieve.engine.training.outline import Outline


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """The connected objects within a range of sizes, at all thresholds. Children come first.

    Attributes
    ----------
    parents
        The next object that holds each one as the threshold falls; ``len(self)`` for none.
    highest, lowest
        The thresholds between which the object is a piece of ``image >= threshold``.
    counts
        Its number of voxels.
    owners
        For each voxel, the smallest object that holds it; ``len(self)`` for none.
    """

    parents: Array
    highest: Array
    lowest: Array
    counts: Array
    owners: Array

    @classmethod
    def of(cls, image: Array, fewest: float, most: float) -> "Hierarchy":
        """Find the objects of an integer image that have `fewest` to `most` voxels."""
        faces = np.vstack([np.eye(image.ndim, dtype=int), -np.eye(image.ndim, dtype=int)])
        graph = higra.get_nd_regular_implicit_graph(image.shape, faces)
        tree, heights = higra.component_tree_max_tree(graph, image)
        voxels, above = image.size, tree.parents() - image.size
        heights, own = heights[voxels:].astype(int), above[voxels:]
        counts = _accumulate(own, np.bincount(above[:voxels], minlength=len(own)))
        kept = (counts >= fewest) & (counts <= most)
        kept[-1] = False  # The root is the whole image.
        numbers = np.where(kept, np.cumsum(kept) - 1, kept.sum()).astype(np.int32)
        holders = numbers[nearest_ancestor(own, kept)]
        return cls(
            parents=holders[own[kept]],
            highest=heights[kept],
            lowest=heights[own[kept]] + 1,
            counts=counts[kept],
            owners=holders[above[:voxels]].reshape(image.shape),
        )

    def __len__(self) -> int:
        return len(self.parents)

    @cached_property
    def rooted(self) -> Array:
        """`parents`, with a last node that holds all objects and is its own parent."""
        return np.append(self.parents, len(self)).astype(np.int64)

    def descriptors(self, spacing: tuple[float, ...]) -> dict[str, Array]:
        """Compute every object's shape descriptors, from sums that add up along the tree."""
        voxels = np.array(np.nonzero(self.owners < len(self)))
        owners, slots = self.owners[*voxels], len(self) + 1
        centred = voxels - np.array(self.owners.shape)[:, None] // 2
        sums = [
            np.bincount(
                owners, math.prod(x**k for x, k in zip(centred, powers, strict=True)), slots
            )
            for powers in moment_powers(len(spacing))
        ]
        # A step stays inside every object that holds both of its ends.
        steps, weights = surface_steps(spacing)
        tree, inner = _tree(self.rooted), np.zeros(slots)
        for step, weight in zip(steps, weights, strict=True):
            ends = voxels + step[:, None]
            seen = ((ends >= 0) & (self.owners.shape > ends.T).T).all(axis=0)
            both = tree.lowest_common_ancestor(owners[seen], self.owners[*ends[:, seen]])
            inner += weight * np.bincount(np.ravel(both) % slots, minlength=slots)
        totals = _accumulate(self.rooted, np.column_stack([*sums, inner]))[:-1]
        return describe_sums(totals[:, :-1], self.counts * weights.sum() - totals[:, -1], spacing)

    def outlines(self, chosen: Array) -> list[Outline]:
        """Return the voxels of objects, none of which holds another."""
        from scipy import ndimage

        numbers = np.zeros(len(self) + 1, np.int32)
        numbers[chosen] = np.arange(len(chosen)) + 1
        labels = numbers[nearest_ancestor(self.rooted, numbers > 0)][self.owners]
        boxes = ndimage.find_objects(labels, len(chosen))
        return [Outline(box, labels[box] == label) for label, box in enumerate(boxes, 1)]


def nearest_ancestor(parents: Array, marked: Array) -> Array:
    """Return, for each node, itself or its nearest ancestor that is marked; else the root."""
    nearest = np.where(marked, np.arange(len(parents)), parents)
    while not np.array_equal(further := nearest[nearest], nearest):
        nearest = further
    return nearest


def _tree(parents: Array) -> higra.Tree:
    """Hang one leaf under each node, because higra keeps values on leaves only."""
    return higra.Tree(np.append(np.arange(len(parents)), parents) + len(parents))


def _accumulate(parents: Array, values: Array) -> Array:
    """Add to each node's values those of all its descendants."""
    totals = higra.accumulate_sequential(_tree(parents), values, higra.Accumulators.sum)
    return np.asarray(totals[len(parents) :])
