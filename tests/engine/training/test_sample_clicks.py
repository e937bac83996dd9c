import numpy as np
import pytest
from scipy import ndimage

import cellsieve

SMALL = [(20, 20 + 30 * k) for k in range(6)]


def train(size, beside=6):
    """Click first on a disc of sixteen times the area of the six others.

    So many of those are clicked `beside` it, and the rest in a copy of the image.
    """
    y, x = np.indices((130, 200))
    inside = np.any([np.hypot(y - down, x - right) < 7 for down, right in SMALL], axis=0)
    light = ndimage.gaussian_filter(100.0 * (inside | (np.hypot(y - 85, x - 100) < 28)), 1)
    stack = cellsieve.Stack(np.random.default_rng(0).normal(20 + light, 2), "YX")
    large = cellsieve.Click(stack, 0, (85, 100), "nucleus", size, place="row 2")
    stacks = [stack] * beside + [cellsieve.Stack(stack.data + 1, "YX")] * (6 - beside)
    small = (cellsieve.Click(s, 0, at, "nucleus") for s, at in zip(stacks, SMALL, strict=True))
    return cellsieve.train([large, *small])


@pytest.mark.parametrize("beside", [6, 2])
def test_a_click_that_outlines_far_more_than_the_others_is_left_out(beside):
    with pytest.warns(cellsieve.InputWarning, match="row 2: its outline is far larger"):
        assert [sample.point for sample in train(None, beside).samples] == SMALL


def test_it_is_kept_if_it_is_the_only_click_in_its_image():
    assert len(train(None, beside=0).samples) == 7


def test_it_is_kept_if_it_gives_its_size():
    assert len(train(2400).samples) == 7
