import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import label

from cellsieve.engine.tiles import Objects, segment_tiles, tiles_of


def pieces(window):
    labels = label(window, connectivity=1).astype(np.uint32)
    return Objects(labels, np.full(labels.max(), 0.75))


def same_objects(first, second):
    pairs = np.unique(np.column_stack([first.ravel(), second.ravel()]), axis=0)
    return len(pairs) == len(np.unique(first)) == len(np.unique(second))


@pytest.mark.parametrize("shape", [(1, 1), (50, 333), (200, 200), (101, 99)])
def test_shares_cover_an_image_once_inside_aligned_windows(shape):
    covered = np.zeros(shape, int)
    for tile in tiles_of(shape, 50, 10, 16):
        covered[tile.window][tile.inner] += 1
        for window, share, length in zip(tile.window, tile.share, shape, strict=True):
            assert window.start % 16 == 0
            assert window.start <= max(share.start - 10, 0)
            assert window.stop == min(share.stop + 10, length)
    assert (covered == 1).all()


@pytest.mark.parametrize("seed", range(8))
def test_winding_objects_of_any_length_come_out_as_without_tiles(seed):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(150, 170)), 2)
    image = np.digitize(noise, [-0.05, 0.05])  # two kinds of object, which touch each other
    found = segment_tiles(tiles_of(image.shape, 40, 6), lambda tile: pieces(image[tile.window]))
    assert same_objects(found.labels, pieces(image).labels)
    np.testing.assert_allclose(found.confidence, np.full(found.labels.max(), 0.75))


def test_a_sliver_that_only_one_tile_sees_is_dropped():
    image = np.zeros((20, 80), int)
    image[5:15, 38:50] = 1
    image[0, 79] = -1  # only the second tile holds this mark, and that tile sees nothing

    def segment(tile):
        window = image[tile.window]
        return pieces(window * (window.min() == 0))

    found = segment_tiles(tiles_of(image.shape, 40, 15), segment)
    assert not found.labels.any()
    assert not len(found.confidence)
