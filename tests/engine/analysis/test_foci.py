from functools import cache

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree

import cellsieve
from cellsieve.engine.analysis.foci.find import find_foci
from cellsieve.engine.measure.spans import Spans


@cache
def rods(seed):
    return cellsieve.simulate_colony(seed, shape=(400, 400), modality="phase", layout="separate")


def embryo(seed):
    return cellsieve.simulate_embryo(seed, shape=(20, 128, 128), frames=1, cells=(4, 16))


def found_in(image, labels, spacing=(1, 1)):
    return find_foci(Spans.of(labels), image, None, spacing)


def found_and_true(cells, seed, **options):
    tagged = cellsieve.simulate_foci(cells, seed, **options)
    frame = tagged.stack.frame()
    return found_in(frame.channels[1], tagged.truth.labels, frame.spacing), tagged.foci


def rod_with(*spots, sigma=1.3, seed=0):
    """One glowing rod, and spots given as y, x and amplitude."""
    y, x = np.indices((30, 60))
    labels = (np.hypot(y - 15, x - x.clip(15, 45)) <= 6).astype(np.uint32)
    light = 100 + ndimage.gaussian_filter(200.0 * labels, 1.3)
    for row, column, amplitude in spots:
        light += amplitude * np.exp(-((y - row) ** 2 + (x - column) ** 2) / (2 * sigma**2))
    return np.random.default_rng(seed).normal(light, 10), labels


def cocci(seed):
    options = {"shape": (300, 300), "modality": "phase", "layout": "separate", "form": "cocci"}
    return cellsieve.simulate_colony(seed, **options)


@pytest.mark.parametrize(
    ("cells", "options", "least_f1", "most_error"),
    [
        (rods, {}, 0.97, 0.3),
        (embryo, {}, 0.97, 0.3),
        (rods, {"glow": 2000}, 0.68, 0.42),
        (cocci, {"mean_count": 0.7}, 0.84, 0.33),
    ],
)
def test_faint_foci_are_found_and_placed(cells, options, least_f1, most_error):
    errors, count = [], 0
    for seed in range(3):
        found, true = found_and_true(cells(seed), seed, snr=5, **{"mean_count": 2} | options)
        axes = [axis for axis in "zyx" if axis in true]
        away, nearest = KDTree(found[axes]).query(true[axes])
        errors += away[(away < 2) & (found["label"].to_numpy()[nearest] == true["label"])].tolist()
        count += len(found) + len(true)
    assert 2 * len(errors) / count > least_f1
    assert np.mean(errors) < most_error


@pytest.mark.parametrize("glow", [30, 250, 5000])
def test_cells_that_only_glow_have_no_foci(glow):
    fields = [rods(seed) for seed in range(3)]
    false = sum(len(found_and_true(cells, 1, mean_count=0, glow=glow)[0]) for cells in fields)
    assert false < sum(len(cells.truth.objects) for cells in fields) / 50


@pytest.mark.parametrize("sigma", [0.9, 1.3, 2.2])
def test_brightness_is_all_of_a_focus_light_without_the_glow(sigma):
    (focus,) = found_in(*rod_with((14.3, 24.6, 400), sigma=sigma)).itertuples()
    assert (focus.y, focus.x, focus.sigma) == pytest.approx((14.3, 24.6, sigma), abs=0.12)
    assert focus.brightness == pytest.approx(400 * 2 * np.pi * sigma**2, rel=0.1)


def test_a_close_pair_is_two_and_a_bright_focus_hides_no_faint_one():
    found = found_in(*rod_with((15, 20, 200), (15, 23.6, 200), (14, 35, 5000), (16, 44, 90)))
    np.testing.assert_allclose(np.sort(found["x"]), [20, 23.6, 35, 44], atol=0.5)


def test_hot_pixels_broad_patches_and_flat_images_are_no_foci():
    image, labels = rod_with((15, 22, 150), sigma=4.5)
    image[14, 40] += 800
    for pixels in (image, np.full(labels.shape, 7), np.zeros(labels.shape), 9.0 * labels):
        assert found_in(pixels, labels).empty


def test_gain_offset_and_missing_pixels_change_nothing():
    image, labels = rod_with((15, 20, 150), (13, 40, 150))
    plain = found_in(image, labels)[["y", "x"]]
    image[:, 29:32] = np.nan
    for gain, offset in ((1, 0), (1e-6, 0), (20, 30_000)):
        np.testing.assert_allclose(
            found_in(gain * image + offset, labels)[["y", "x"]], plain, atol=0.1
        )


def test_a_focus_between_touching_cells_belongs_to_one():
    image, labels = rod_with((15, 28.4, 300))
    labels[:, 30:] *= 2
    assert found_in(image, labels)["label"].tolist() == [1]


def test_any_labels_give_finite_foci():
    rng = np.random.default_rng(0)
    for _ in range(100):
        shape = rng.choice([1, 2, 9, 30], rng.integers(2, 4))
        labels = rng.integers(1, 3, shape) * (rng.random(shape) < 2 * rng.random())
        image = ndimage.gaussian_filter(rng.standard_cauchy(shape), rng.choice([0, 1]))
        image[rng.random(shape) < rng.choice([0, 0.1, 1])] = np.nan
        assert np.isfinite(found_in(image, labels, (1,) * len(shape))).all(axis=None)
