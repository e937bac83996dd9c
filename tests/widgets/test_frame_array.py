from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices, integer_array_indices

from cellsieve.widgets.layers.axis_layout import AxisLayout
from cellsieve.widgets.layers.frame_array import FrameArray

GRIDS = [
    AxisLayout("YX", (4, 5)),
    AxisLayout("TZYX", (3, 2, 4, 5)),
    AxisLayout("ZTYX", (2, 3, 4, 5)),
    AxisLayout("TZYX", (3, 1, 4, 5)),
    AxisLayout("TCYX", (3, 2, 4, 5)),
]


def filled(layout):
    """Return frames, the array over them, and a function that spells that array out."""
    geometry, rng = layout.geometry, np.random.default_rng(0)
    frames = [rng.integers(1, 99, geometry.frame_shape) for _ in range(geometry.frame_count)]

    def whole():
        plain = np.empty(geometry.shape, int)
        for t, frame in enumerate(frames):
            plain[geometry.frame_index(t)] = frame
        return np.stack([plain] * 2, layout.axes.index("C")) if "C" in layout.axes else plain

    return FrameArray(layout, int, frames.__getitem__, write=frames.__getitem__), whole


def keys(shape):
    return basic_indices(shape) | integer_array_indices(shape)


@given(st.sampled_from(GRIDS), st.data())
def test_it_is_read_like_the_whole_array(layout, data):
    array, whole = filled(layout)
    key = data.draw(keys(layout.shape))
    np.testing.assert_array_equal(array[key], whole()[key], strict=True)


@given(st.sampled_from(GRIDS[:-1]), st.data())
def test_it_is_painted_like_the_whole_array(layout, data):
    array, whole = filled(layout)
    key, expected = data.draw(keys(layout.shape)), whole()
    array[key] = expected[key] = 100
    np.testing.assert_array_equal(whole(), expected)


def test_paint_on_one_channel_shows_on_all():
    array, _ = filled(GRIDS[-1])
    array[1, 0, 2, 3] = 100
    assert array[1, 1, 2, 3] == 100


def test_what_is_read_or_duplicated_is_a_copy():
    array, whole = filled(GRIDS[1])
    array[0][:] = 0
    deepcopy(array)[:] = 0
    assert whole().all()


def test_a_view_refuses_paint():
    with pytest.raises(TypeError, match="cannot be painted"):
        FrameArray(GRIDS[0], int, lambda t: None)[0] = 1
