"""Which of very many examples are learnt from, so that fitting takes a bounded time."""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from cellsieve.engine.training.model import Model

_GOLDEN = (math.sqrt(5) - 1) / 2


def representatives(classes: Sequence[Hashable], most: int) -> list[int]:
    """Return the places of at most `most` examples, given the class of each from first to newest.

    Classes share the places equally, as far as they can fill them. Half of a class's go to its
    newest examples, which correct what the older ones left wrong, and half are spread over all.
    One more example changes only a few of the choices, so cached work stays of use.
    """
    ranks = np.zeros(len(classes))
    for name in set(classes):
        members = np.flatnonzero([each == name for each in classes])
        order = np.arange(len(members))
        spread = np.argsort(np.argsort(order * _GOLDEN % 1))
        ranks[members] = np.argsort(np.argsort(np.minimum(order[::-1], spread + 0.5)))
    return sorted(np.argsort(ranks, kind="stable")[:most].tolist())


def with_fewer_samples(model: Model, most: int) -> Model:
    """Return `model` with only the `representatives` of its samples."""
    places = representatives([sample.class_name for sample in model.samples], most)
    return model.model_copy(update={"samples": tuple(model.samples[place] for place in places)})
