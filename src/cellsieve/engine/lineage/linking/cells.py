"""What the tracker knows of the objects in one frame."""

from typing import NamedTuple

import numpy as np

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.measure.spans import Spans

# Pixels sampled from an object to measure overlap: enough to get it to within a tenth.
FOOTPRINT_POINTS = 32


class Cells(NamedTuple):
    """Objects, one per row of every array. Lengths are in the image's unit.

    Attributes
    ----------
    row
        The row in the object table.
    t, time
        The frame's number among those that were filmed and run, and when it was taken, in typical
        steps. They differ where files are missing or steps are uneven.
    seen
        The last frame that showed it, alone or in a clump with another.
    place
        The centroid; for an object missing since frame `t`, where it should be by now.
    size
        The quantity that changes least between frames: a bacterium's area, a nucleus's signal.
    radius
        That of a disc or a ball that is as large.
    brightness
        A nucleus's mean above the background; 1 where that is not used.
    in_colony
        It is a bacterium that touches another, away from the border.
    phases
        The probability of each phase; no columns without phases.
    footprint, spread
        Pixels spread evenly over the object, as offsets from its centroid, and the covariance of
        all its pixels. Both are empty where outlines are not used.
    step
        The last move in one frame, less the stage's drift.
    born, mother
        The frame and the mother's row, if the object's track began with a division; else -1.
    """

    row: Array
    label: Array
    t: Array
    time: Array
    seen: Array
    place: Array
    size: Array
    radius: Array
    brightness: Array
    at_border: Mask
    in_colony: Mask
    phases: Array
    footprint: Array
    spread: Array
    step: Array
    born: Array
    mother: Array

    def take(self, which: Array) -> "Cells":
        return Cells(*(values[which] for values in self))

    def joined(self, other: "Cells") -> "Cells":
        return Cells(*map(np.concatenate, zip(self, other, strict=True)))

    def fused(self, other: "Cells") -> "Cells":
        """Describe each object and its counterpart in `other` as one object."""
        size = self.size + other.size
        share = (other.size / size)[:, None]
        apart = other.place - self.place
        spread, footprint = self.spread, self.footprint
        if spread.size:
            flat, weight = apart[:, -2:], share[:, :, None]
            between = (1 - weight) * flat[:, :, None] * flat[:, None, :]
            spread = (1 - weight) * spread + weight * (other.spread + between)
        if footprint.size:
            mine = footprint[:, ::2] - (share * apart)[:, None, -2:]
            theirs = other.footprint[:, ::2] + ((1 - share) * apart)[:, None, -2:]
            footprint = np.concatenate([mine, theirs], axis=1)
        return self._replace(
            place=self.place + share * apart,
            size=size,
            at_border=self.at_border | other.at_border,
            footprint=footprint,
            spread=spread,
        )

    def lengthened(self, growth: Array) -> "Cells":
        """Multiply each flat object's size by `growth`: a rod's along its axis, a disc's evenly."""
        variances, axes = np.linalg.eigh(self.spread)
        across = np.minimum(variances[:, 0] / variances[:, 1], 0.5)
        factors = growth[:, None] ** np.column_stack([across, 1 - across])
        maps = axes * factors[:, None, :] @ axes.transpose(0, 2, 1)
        return self._replace(
            size=self.size * growth,
            footprint=self.footprint @ maps,
            spread=maps @ self.spread @ maps,
        )

    def outlined(self, labels: Array, spacing: tuple[float, ...]) -> "Cells":
        """Add the footprint and spread of flat objects from their frame's labels."""
        spans, count = Spans.of(labels), len(self.row)
        footprint, spread = np.zeros((count, FOOTPRINT_POINTS, 2)), np.zeros((count, 2, 2))
        _, drawn, listed = np.intersect1d(spans.labels, self.label, return_indices=True)
        if len(drawn):
            footprint[listed] = _footprints(spans)[drawn] * spacing[-2:]
            spread[listed] = _covariances(spans)[drawn]
        # A pixel's own variance keeps the spread of a line or a dot above zero.
        spread = (spread + np.eye(2) / 12) * np.outer(spacing[-2:], spacing[-2:])
        return self._replace(footprint=footprint, spread=spread)


def _footprints(spans: Spans) -> Array:
    ends = np.cumsum(spans.lengths)
    # The golden ratio scatters the picks within their equal shares, so that they form no stripe.
    picks = np.arange(FOOTPRINT_POINTS)
    shares = (picks + picks * 0.618034 % 1) / FOOTPRINT_POINTS
    firsts = np.cumsum(spans.sizes) - spans.sizes
    pixels = firsts[:, None] + (spans.sizes[:, None] * shares).astype(np.int64)
    span = np.searchsorted(ends, pixels, side="right")
    y, x = spans.corners[-2][span], spans.corners[-1][span]
    points = np.stack([y, x + pixels - ends[span] + spans.lengths[span]], axis=-1)
    return np.asarray(points - spans.centroids[-2:].T[:, None])


def _covariances(spans: Spans) -> Array:
    lengths = spans.lengths
    middles = spans.corners[-2:] - np.repeat(spans.centroids[-2:], np.diff(spans.bounds), axis=1)
    middles[1] += (lengths - 1) / 2
    sums = middles[:, None] * middles[None, :] * lengths
    sums[1, 1] += lengths * (lengths**2 - 1) / 12
    return np.moveaxis(spans.total(sums) / spans.sizes, -1, 0)
