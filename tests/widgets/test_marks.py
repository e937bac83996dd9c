import numpy as np
import pytest
from scipy import ndimage

from cellsieve.widgets.layers.marks import hollowed, thickened


@pytest.mark.parametrize("width", [1, 3])
def test_hollowing_leaves_each_objects_own_rim_in_every_slice(width):
    labels = np.zeros((2, 30, 40), np.uint32)
    labels[0, 5:20, 5:18], labels[0, 5:20, 18:30], labels[1, 12:27, 8:20] = 1, 2, 3
    cross = ndimage.generate_binary_structure(2, 1)[None]
    inner = sum(n * ndimage.binary_erosion(labels == n, cross, width) for n in (1, 2, 3))
    np.testing.assert_array_equal(hollowed(labels, width), labels - inner)


def test_a_line_is_thickened_on_both_sides():
    lines = np.zeros((9, 9), np.uint8)
    lines[4] = 2
    assert thickened(lines, 3)[:, 0].tolist() == [0, 0, 0, 2, 2, 2, 0, 0, 0]
    assert lines.sum() == 18
