"""Caches keyed by identity, for samples, boxes and frames, whose arrays cannot be hashed.

An entry lasts as long as the pixels that it was computed from. A cached result must therefore not
refer to its sample or frame, or to a view of the sample's arrays: that would keep both for ever.
Further arguments are positional and hashable, and are compared by value.
"""

import weakref
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def cached_per_sample(function: Function) -> Function:
    """Cache ``function(sample, *options)``, which must not depend on the sample's class.

    A sample that is given another class keeps its arrays, and so its entry. Retraining after a
    click or a change of class then computes only what is new.
    """
    return _cached(function, lambda sample: (sample.mask, sample.crop), lambda s: s.spacing)


def cached_per_box(function: Function) -> Function:
    """Cache ``function(box, *options)``, which must not depend on the box's classes."""
    return _cached(function, lambda box: (box.labels, box.crop), lambda box: box.spacing)


def cached_per_frame(function: Function) -> Function:
    """Cache ``function(frame, *options)``, so that many clicks on a frame compute it once."""
    return _cached(function, lambda frame: (frame,), lambda frame: None)


def cached_per_model(function: Function) -> Function:
    """Cache ``function(model, *options)``, which must depend on no class but a rejection."""

    def arrays(model: Any) -> tuple[object, ...]:
        return *(sample.mask for sample in model.samples), *(box.labels for box in model.boxes)

    def values(model: Any) -> Hashable:
        samples = ((s.class_name is None, *s.context.items()) for s in model.samples)
        return *samples, *(model.shape or {}).items()

    return _cached(function, arrays, values)


def _cached(
    function: Function,
    by_identity: Callable[[Any], tuple[object, ...]],
    by_value: Callable[[Any], Hashable],
) -> Function:
    results: dict[Hashable, Any] = {}

    @wraps(function)
    def cached(first: Any, *options: Hashable) -> Any:
        owners = by_identity(first)
        key = *map(id, owners), by_value(first), options
        if key not in results:
            results[key] = function(first, *options)
            for owner in owners:
                weakref.finalize(owner, results.pop, key, None)
        return results[key]

    return cast(Function, cached)
