"""When a new sample takes the place of an older one, in the Train dock and in corrections."""

from collections.abc import Iterable

import numpy as np

from cellsieve.engine.training.sample import Sample

# Intersection over union above which a rejection is of an accepted object itself. An outline
# that merges it with a neighbour of its own size reaches 0.5, and with one of half its size 0.67.
SAME_OBJECT = 0.7


def with_replacement(samples: Iterable[Sample], added: Iterable[Sample]) -> tuple[Sample, ...]:
    """Append each of `added`, and drop the earlier samples that it replaces."""
    kept = list(samples)
    for new in added:
        kept = [*(old for old in kept if not _replaces(new, old)), new]
    return tuple(kept)


def _replaces(new: Sample, old: Sample) -> bool:
    if (new.image, new.t, len(new.point)) != (old.image, old.t, len(old.point)):
        return False
    if old.class_name is None:
        # A wrong outline of a real object stays wrong when the right one is accepted.
        return _overlap(new, old) == 1
    if new.class_name is None:
        # Rejecting an outline that merges two objects says nothing against either of them.
        return _overlap(new, old) > SAME_OBJECT
    # Objects do not overlap, so an outline replaces every object that was clicked inside it.
    return _contains(new, old.point) or _overlap(new, old) > SAME_OBJECT


def _contains(sample: Sample, point: tuple[int, ...]) -> bool:
    at = np.subtract(point, sample.origin)
    return bool(((at >= 0) & (at < sample.mask.shape)).all() and sample.mask[*at])


def _overlap(one: Sample, other: Sample) -> float:
    """Return the intersection over union of two outlines in one frame."""
    low = np.maximum(one.origin, other.origin)
    high = np.minimum(np.add(one.origin, one.mask.shape), np.add(other.origin, other.mask.shape))
    if (high <= low).any():
        return 0.0
    a, b = (s.mask[tuple(map(slice, low - s.origin, high - s.origin))] for s in (one, other))
    common = np.count_nonzero(a & b)
    return float(common / (np.count_nonzero(one.mask) + np.count_nonzero(other.mask) - common))
