"""The quick forms of AGITA's geometry, against plain ones."""

import numpy as np
import pytest
from scipy import ndimage

from cellsieve.engine.agita.geometry.ellipsoids import Ellipsoids, directions
from cellsieve.engine.agita.geometry.image import PhysicalImage
from cellsieve.engine.agita.geometry.rays import RayProfiles
from cellsieve.engine.agita.geometry.tracing import largest_filled

pytestmark = pytest.mark.parametrize("ndim", [2, 3])


def scattered(rng, count, ndim):
    axes = 2 * np.eye(ndim) + rng.normal(0, 0.5, (count, ndim, ndim))
    return Ellipsoids(rng.uniform(0, 30, (count, ndim)), axes)


def test_near_gives_every_pair_whose_boxes_overlap(ndim):
    rng = np.random.default_rng(0)
    some, others = scattered(rng, 300, ndim), scattered(rng, 50, ndim)
    apart = abs(some.centres[:, None] - others.centres)
    meet = (apart < some.reach[:, None] + others.reach).all(axis=2)
    assert sorted(np.transpose(some.near(others)).tolist()) == np.argwhere(meet).tolist()
    assert np.size(some[:0].near(others)) == np.size(some.near(others[:0])) == 0


def test_rays_interpolate_the_image_and_end_at_its_border(ndim):
    rng = np.random.default_rng(0)
    image = PhysicalImage.of(rng.random((16, 31, 31)[-ndim:]), (2, 1, 1)[-ndim:])
    shapes = scattered(rng, 40, ndim)
    values = RayProfiles.cast([image] * len(shapes), shapes).values
    offsets = np.einsum("nij,rj,s->nrsi", shapes.axes, directions(ndim), np.arange(17) / 10)
    places = (shapes.centres[:, None, None] + offsets) / image.step
    plain = ndimage.map_coordinates(image.values, places.T, order=1, mode="nearest").T
    plain[((places < -0.5) | (places > np.subtract(image.values.shape, 0.5))).any(axis=3)] = np.nan
    assert np.isnan(plain).any()
    assert np.allclose(values, plain, atol=1e-4, equal_nan=True)


@pytest.mark.parametrize("share", [0.5, 0.8, 0.97, 1])
def test_an_outline_is_the_largest_piece_with_its_holes_filled(ndim, share):
    mask = np.random.default_rng(1).random((9,) * ndim) < share
    pieces = ndimage.label(mask)[0]
    largest = pieces == np.bincount(pieces[mask]).argmax()
    assert np.array_equal(largest_filled(mask), ndimage.binary_fill_holes(largest))
