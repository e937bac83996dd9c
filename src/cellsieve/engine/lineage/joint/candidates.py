"""The outlines that one frame offers: what each gains, and which exclude each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.result import FrameResult
from cellsieve.engine.edit.marks import OBJECT_MARKS
from cellsieve.engine.lineage.columns import marked
from cellsieve.engine.lineage.joint import constants as c


@dataclass(frozen=True, eq=False)
class Candidates:
    """A frame's own objects, followed by its runners-up.

    Attributes
    ----------
    layers
        Sets of disjoint objects, the frame's own choice first.
    confidence, gains
        How sure its own frame is of each object, and what choosing it is worth, time aside.
    exclusive
        A row for each pair or trio of objects of which at most one may be chosen.
    """

    layers: Sequence[FrameResult]
    confidence: Array
    gains: Array
    exclusive: sparse.csr_array

    @classmethod
    def of(cls, layers: Sequence[FrameResult]) -> "Candidates":
        overlaps = _overlaps(layers)
        confidence = np.concatenate([each.objects["confidence"].to_numpy(float) for each in layers])
        gains = _gains(layers[0].objects, confidence, overlaps)
        return cls(layers, confidence, gains, _exclusive(overlaps))

    def excluded_by(self, chosen: Mask) -> Mask:
        """Return the objects that cannot be added to a choice."""
        return np.asarray((self.exclusive @ chosen) @ self.exclusive > 0)

    @property
    def own_count(self) -> int:
        return len(self.layers[0].objects)

    @property
    def offsets(self) -> Array:
        """The number of objects before each layer."""
        return _offsets(self.layers)[:-1]


def _offsets(layers: Sequence[FrameResult]) -> Array:
    return np.cumsum([0, *(len(layer.objects) for layer in layers)])


def _overlaps(layers: Sequence[FrameResult]) -> sparse.csr_array:
    """Return the voxels that each two objects share. The diagonal holds their sizes."""
    ends, offsets = [np.cumsum(layer.labels.lengths) for layer in layers], _offsets(layers)
    cuts = np.unique(np.concatenate(ends))
    labels = np.array(
        [
            layer.labels.values[np.searchsorted(own, cuts)]
            for layer, own in zip(layers, ends, strict=True)
        ]
    )
    layer, run = np.nonzero(labels)
    places, shape = (offsets[layer] + labels[layer, run] - 1, run), (offsets[-1], len(cuts))
    voxels = sparse.csr_array((np.diff(cuts, prepend=0.0)[run], places), shape)
    return voxels @ sparse.csr_array((np.ones(len(run)), places), shape).T


def _gains(objects: pd.DataFrame, confidence: Array, overlaps: sparse.csr_array) -> Array:
    own, others = np.split(c.CONFIDENCE_WEIGHT * (confidence - c.EVEN_CONFIDENCE), [len(objects)])
    own, count = np.maximum(own, c.OWN_LEAD), len(own)
    # A runner-up is worth less than the parts of the frame's own objects that it would replace.
    replaced = overlaps[count:, :count] @ (own / overlaps.diagonal()[:count])
    others, sizes = np.minimum(others, replaced - c.OWN_LEAD), overlaps.diagonal()
    shared = overlaps[count:, :count].tocoo()
    unions = sizes[count + shared.row] + sizes[shared.col] - shared.data
    others[shared.row[shared.data > c.SAME_OUTLINE * unions]] = -c.USER_GAIN
    by_user = confidence[:count] >= 1
    for mark in OBJECT_MARKS:
        by_user |= marked(objects, mark)
    return np.append(np.where(by_user, c.USER_GAIN, own), others)


def _exclusive(overlaps: sparse.csr_array) -> sparse.csr_array:
    sizes, pairs = overlaps.diagonal(), sparse.triu(overlaps, 1, format="coo")
    clash = pairs.data > c.CONFLICT_SHARE * np.minimum(sizes[pairs.row], sizes[pairs.col])
    one, other = pairs.row[clash], pairs.col[clash]
    later = sparse.csr_array((np.ones(len(one)), (one, other)), overlaps.shape)
    # With pairs alone, the linear relaxation would take half of each of three nested objects.
    pair, third = (later[one] * later[other]).nonzero()
    rows = np.append(np.tile(np.arange(len(one)), 2), np.tile(np.arange(len(pair)), 3) + len(one))
    members = np.concatenate([one, other, one[pair], other[pair], third])
    return sparse.csr_array(
        (np.ones(len(rows)), (rows, members)), (len(one) + len(pair), len(sizes))
    )
