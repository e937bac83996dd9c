import weakref

import numpy as np

from cellsieve.engine.data.frame import Frame
from cellsieve.engine.training.cache import cached_per_frame, cached_per_sample
from cellsieve.engine.training.sample import Sample


def square():
    place = {"image": "a", "t": 0, "point": (1, 1), "progress": 0, "origin": (0, 0)}
    pixels = {"crop": np.ones((3, 3)), "mask": np.ones((3, 3), bool)}
    return Sample(class_name="a", spacing=(1, 1), unit="px", **place, **pixels)


def test_a_sample_keeps_its_entry_through_a_change_of_class():
    scaled = cached_per_sample(lambda sample, gain: sample.crop * gain)
    sample = square()
    first = scaled(sample, 2)
    assert scaled(sample.model_copy(update={"class_name": "b"}), 2) is first
    assert scaled(sample, 3).max() == 3
    assert scaled(square(), 2) is not first


def test_an_entry_is_freed_with_its_frame():
    doubled = cached_per_frame(lambda frame: frame.channels[0] * 2)
    frame = Frame((np.ones((3, 3)),), (1, 1))
    entry = weakref.ref(doubled(frame))
    assert doubled(frame) is entry()
    del frame
    assert entry() is None
