import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from cellsieve.engine.measure.shape import (
    describe_labels,
    describe_mask,
    describe_sums,
    moment_powers,
)
from cellsieve.engine.measure.spans import Spans
from cellsieve.engine.measure.surface import surfaces


def solid(inside, spacing, turn=None, scale=1.0):
    """Sample a shape, given as a test on coordinates, after turning and scaling it."""
    axes = [np.arange(-26 * scale, 26 * scale, step) + 0.137 for step in spacing]
    places = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1) / scale
    return inside(places if turn is None else places @ turn)


def ellipsoid(*radii):
    return lambda places: np.square(places / radii).sum(axis=-1) <= 1


def pear(places):
    ndim = places.shape[-1]
    body, top = ellipsoid(*(18, 13, 9)[:ndim]), ellipsoid(*(8,) * ndim)
    return body(places) | top(places - (13, 6, 2)[:ndim])


def test_a_ball_has_the_descriptors_of_a_ball():
    found = describe_mask(solid(ellipsoid(20, 20, 20), (1, 1, 1)), (1, 1, 1))
    ratios = ("compactness", "sphericity", "elongation", "flatness", "ellipsoid_ratio")
    invariants = (0.063470, 0.0010743, 0.00080570, 0, 0, 0.0048851)
    expected = dict.fromkeys(ratios, 1) | {f"moment_{n}": v for n, v in enumerate(invariants, 1)}
    assert found == pytest.approx(expected, rel=0.01, abs=1e-7)


def test_an_ellipse_has_the_2d_counterparts():
    found = describe_mask(solid(ellipsoid(24, 12), (0.5, 0.5)), (0.5, 0.5))
    assert "flatness" not in found
    assert found["elongation"] == pytest.approx(2, rel=0.01)
    assert found["ellipsoid_ratio"] == pytest.approx(1, rel=0.01)
    assert found["compactness"] == pytest.approx(0.841, rel=0.03)


def test_radii_are_compared_in_falling_order():
    found = describe_mask(solid(ellipsoid(16, 8, 24), (1, 1, 1)), (1, 1, 1))
    assert (found["elongation"], found["flatness"]) == pytest.approx((1.5, 2), rel=0.01)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("spacing", "scale"),
    [((1, 1, 1), 1), ((1, 1, 1), 1.6), ((2, 0.5, 0.5), 1), ((0.5, 0.5), 1), ((1, 0.3), 2)],
)
def test_descriptors_hold_under_rotation_scale_and_anisotropy(seed, spacing, scale):
    fine = (0.6,) * 3 if len(spacing) == 3 else (0.2, 0.2)
    turn = Rotation.random(rng=seed).as_matrix()
    if len(spacing) == 2:
        turn = Rotation.from_euler("z", 0.4 + seed).as_matrix()[:2, :2]
    expected = describe_mask(solid(pear, fine), fine)
    found = describe_mask(solid(pear, spacing, turn, scale), spacing)
    for name, value in expected.items():
        # The third moments of so nearly symmetric a shape are small differences, squared.
        assert found[name] == pytest.approx(value, rel=0.15 if name[-1] in "45" else 0.05), name


@pytest.mark.parametrize("spacing", [(1, 1, 1), (2, 0.5, 0.5), (2, 0.325, 0.325), (0.5, 1, 2)])
def test_a_balls_surface_holds_under_anisotropy(spacing):
    spans = Spans.of(solid(ellipsoid(12, 12, 12), spacing))
    assert surfaces(spans, spacing)[0] == pytest.approx(4 * np.pi * 144, rel=0.02)


def test_a_plate_one_slice_thick_is_as_flat_as_its_voxels_make_it():
    found = describe_mask(np.ones((1, 20, 20), bool), (2, 0.5, 0.5))
    assert (found["elongation"], found["flatness"]) == pytest.approx((1, 5))


@pytest.mark.parametrize("spacing", [(3, 1, 1), (1, 2)])
def test_sums_from_any_origin_and_label_frames_agree_with_single_masks(spacing):
    labels = np.random.default_rng(0).choice([0, 7, 2**32 - 1], (9,) * len(spacing))
    together = describe_labels(labels, spacing)
    for place, label in enumerate([7, 2**32 - 1]):
        mask = labels == label
        voxels = np.argwhere(mask) + 500.0
        sums = (voxels[:, None] ** moment_powers(len(spacing))).prod(axis=2).sum(axis=0)
        summed = describe_sums(sums[None], surfaces(Spans.of(mask), spacing), spacing)
        for name, value in describe_mask(mask, spacing).items():
            assert together[name][place] == pytest.approx(value)
            assert summed[name][0] == pytest.approx(value, rel=1e-4)
