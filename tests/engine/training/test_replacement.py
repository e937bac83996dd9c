import numpy as np
import pytest

from cellsieve.engine.data.frame import Frame
from cellsieve.engine.training.outline import Outline
from cellsieve.engine.training.replacement import with_replacement
from cellsieve.engine.training.sample import Sample


def bar(start, stop, class_name, t=0):
    """Return a sample that covers these columns, clicked in its middle."""
    outline = Outline((slice(2, 5), slice(start, stop)), np.ones((3, stop - start), bool))
    frame = Frame((np.zeros((8, 40)),), (1, 1), t=t)
    return Sample.of(frame, outline, (3, (start + stop) // 2), class_name, {}, {})


CASES = {
    "another class": (bar(0, 10, "a"), bar(0, 10, "b"), True),
    "a looser outline": (bar(2, 8, "a"), bar(0, 12, "a"), True),
    "a merger of two objects": (bar(0, 10, "a"), bar(0, 22, "a"), True),
    "a neighbour": (bar(0, 10, "a"), bar(9, 20, "a"), False),
    "another time point": (bar(0, 10, "a"), bar(0, 10, "a", t=1), False),
    "the object rejected": (bar(0, 10, "a"), bar(1, 10, None), True),
    "a merger rejected": (bar(0, 10, "a"), bar(0, 20, None), False),
    "a rejection taken back": (bar(0, 10, None), bar(0, 10, "a"), True),
    "a rejection repeated": (bar(0, 10, None), bar(0, 10, None), True),
    "the right outline after a wrong one": (bar(0, 12, None), bar(0, 10, "a"), False),
}


@pytest.mark.parametrize(("old", "new", "replaced"), CASES.values(), ids=CASES)
def test_a_sample_replaces_only_what_it_contradicts_or_repeats(old, new, replaced):
    expected = [new] if replaced else [old, new]
    assert list(map(id, with_replacement([old], [new]))) == list(map(id, expected))
