"""Outlines for the frames in which a cell had no candidate, copied from the frames around."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.data.result import FrameResult
from cellsieve.engine.data.runs import PackedLabels
from cellsieve.engine.training.outline import Outline


class Bridge(NamedTuple):
    """Where a cell should be in frame `t`, since it was linked across that frame.

    Attributes
    ----------
    after
        The node after the gap.
    like
        The table row of the object whose outline this is.
    """

    t: int
    after: int
    outline: Outline
    like: pd.DataFrame


class Seen(NamedTuple):
    """A frame's own objects, and the number of the first as a node."""

    first: int
    frame: FrameResult


def bridges(
    recent: Sequence[Seen], parents: Array, children: Array, geometry: Geometry
) -> Iterator[Bridge]:
    """Yield an outline for each frame that a link into the last of the `recent` frames skips.

    A division is not bridged, since it is not known on which side of it the frame lies.
    """
    *earlier, (first, latest) = recent
    alone = np.bincount(places := np.unique(parents, return_inverse=True)[1])[places] == 1
    axes = list(geometry.frame_axes.lower())
    for start, (offset, before) in enumerate(earlier[:-1]):
        skips = alone & (parents >= offset) & (parents < offset + len(before.objects))
        if not (skips.any() and len(latest.objects)):
            continue
        labels = PackedLabels(latest.labels, geometry.frame_shape)
        sources = dict(zip(children[skips] - first + 1, parents[skips], strict=True))
        for label, box in labels.boxes(np.array(list(sources))):
            outline = Outline(box, labels[box] == label)
            like, source = latest.objects.iloc[[label - 1]], int(sources[label])
            back = before.objects[axes].to_numpy()[source - offset] - like[axes].to_numpy()[0]
            for _, skipped in earlier[start + 1 :]:
                share = (latest.t - skipped.t) / (latest.t - before.t)
                moved = _moved(outline, np.rint(share * back).astype(int), geometry.frame_shape)
                yield Bridge(skipped.t, first + label - 1, moved, like)


def _moved(outline: Outline, shift: Array, shape: tuple[int, ...]) -> Outline:
    """Move an outline as far as the frame's border allows."""
    low, high = np.array([(side.start, side.stop) for side in outline.box]).T
    shift = shift.clip(-low, shape - high)
    return Outline(tuple(map(slice, (low + shift).tolist(), (high + shift).tolist())), outline.mask)
