"""A model and an image whose voxel sizes differ."""

import numpy as np
import pytest
from scipy import ndimage

import cellsieve


def nuclei(radius):
    """Nine discs, and their labels."""
    y, x = np.indices((12 * radius,) * 2) % (4 * radius) - 2 * radius
    discs = np.hypot(y, x) < radius
    return np.random.default_rng(0).poisson(20 + 100 * discs), ndimage.label(discs)[0]


@pytest.fixture(scope="module")
def model():
    return cellsieve.train([nuclei(6)], "agita", voxel_um=0.5)


@pytest.mark.parametrize("pixel", [0.005, 0.05, 2.5, 20])
def test_a_voxel_size_that_the_nuclei_contradict_is_refused(model, pixel):
    with pytest.raises(cellsieve.InputError, match=r"model's 0\.5 x 0\.5 um.*--voxel-size"):
        cellsieve.agita(nuclei(6)[0], model, voxel_um=pixel)


def test_another_magnification_is_not_refused_nor_is_an_empty_field(model):
    image = nuclei(24)[0]
    assert len(cellsieve.agita(image, model, voxel_um=0.125).objects) == 9
    empty = np.random.default_rng(0).poisson(20, image.shape)
    assert cellsieve.agita(empty, model, voxel_um=0.125).objects.empty
