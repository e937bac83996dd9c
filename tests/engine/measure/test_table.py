import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

from cellsieve.engine.data.frame import Frame
from cellsieve.engine.measure.table import measure_objects

KINDS = ["nuclear", "rod"]


def measure(labels, kind, *channels, spacing=None, only=None):
    frame = Frame(channels or (np.ones(labels.shape),), spacing or (1,) * labels.ndim, "um", t=3)
    return measure_objects(frame, labels, kind, only)


def test_a_coarsely_sampled_sphere_has_its_volume_and_place():
    z, y, x = np.ogrid[-6:7:2, -6:6:0.325, -6:6:0.325]
    mask = (z - 0.5) ** 2 + y**2 + x**2 <= 16
    (sphere,) = measure(mask, "nuclear", spacing=(2, 0.325, 0.325)).itertuples()
    assert sphere.volume_um3 == pytest.approx(268, rel=0.1)
    assert sphere.surface_um2 == pytest.approx(201, rel=0.1)
    assert (sphere.z, sphere.y, sphere.x) == pytest.approx(ndimage.center_of_mass(mask))
    assert (sphere.t, sphere.touches_border) == (3, False)


@pytest.mark.parametrize("dtype", ["u1", ">u2", "i4", "u8", "f2", "f8"])
def test_every_channel_is_measured_whatever_its_type(dtype):
    rng = np.random.default_rng(0)
    labels = rng.choice([0, 5, 70_000, 2**32 - 1], (4, 30, 30)).astype(np.uint32)
    channels = np.moveaxis(rng.integers(0, 250, (4, 30, 30, 2)).astype(dtype), -1, 0)
    table = measure(labels, "nuclear", *channels)
    assert table["label"].tolist() == [5, 70_000, 2**32 - 1]
    for number, channel in enumerate(channels.astype(float)):
        for name, reduce in {"mean": np.mean, "total": np.sum, "max": np.max}.items():
            expected = [reduce(channel[labels == label]) for label in table["label"]]
            np.testing.assert_allclose(table[f"{name}_intensity_c{number}"], expected)


def test_non_finite_pixels_are_left_out():
    image = np.array([[np.nan, 4, np.inf, 2, -np.inf]])
    table = measure(np.array([[1, 1, 1, 1, 2]]), "nuclear", image)
    np.testing.assert_array_equal(table["mean_intensity_c0"], [3, np.nan])
    np.testing.assert_array_equal(table["max_intensity_c0"], [4, np.nan])


@pytest.mark.parametrize("kind", KINDS)
def test_both_kinds_have_raw_and_corrected_intensities(kind):
    labels = np.pad(np.ones((10, 20), int), 50)
    (row,) = measure(labels, kind, 100 + 40 * labels).itertuples()
    assert (row.raw_mean_c0, row.background_c0) == (140, 100)
    assert (row.corrected_mean_c0, row.corrected_total_c0) == (40, 8000)
    assert row.mean_intensity_c0 == {"nuclear": 140, "rod": 40}[kind]


@pytest.mark.parametrize("kind", KINDS)
def test_a_filled_border_is_neither_background_nor_signal(kind):
    labels = np.zeros((150, 150), int)
    labels[60:70, 60:90], labels[100:110, 85:110] = 1, 2
    image = np.random.default_rng(0).normal(100 + 200.0 * (labels > 0), 3)
    image[:, 100:] = image[120:] = 0
    table = measure(labels, kind, image)
    np.testing.assert_allclose(table["corrected_mean_c0"], 200, atol=2)
    assert table["touches_border"].tolist() == [False, True]


@pytest.mark.parametrize("depth", [(), (5,)])
def test_cytoplasm_is_not_the_background_of_nuclei(depth):
    y, x = np.indices((300, 300)) % 60 - 30
    labels = ndimage.label(np.hypot(y, x) < 10)[0] * np.ones((*depth, 1, 1), int)
    light = 100 + 50 * (np.hypot(y, x) < 30) + 100 * (labels > 0)
    table = measure(labels, "nuclear", np.random.default_rng(0).normal(light, 5))
    np.testing.assert_allclose(table["background_c0"], 100, atol=2)


def test_uneven_background_and_halo_are_not_in_a_cells_intensity():
    labels = np.zeros((200, 600), int)
    for number, left in enumerate((100, 280, 460), 1):
        labels[90:100, left : left + 30] = number
    halo = ndimage.binary_dilation(labels, iterations=4)
    image = 100 + np.arange(600) / 6 + np.where(labels > 0, 200, 50 * halo)
    np.testing.assert_allclose(measure(labels, "rod", image)["mean_intensity_c0"], 200, atol=2)


def test_the_background_under_a_large_colony_comes_from_its_edge():
    labels = np.pad(np.kron(np.arange(1, 901).reshape(30, 30), np.ones((10, 10), int)), 40)
    table = measure(labels, "rod", np.where(labels > 0, 300, 100))
    np.testing.assert_allclose(table["background_c0"], 100)


def test_neighbours_touch_or_nearly_touch():
    labels = np.repeat([[1, 1, 2, 0, 0, 0, 3, 0, 0, 0, 0, 4]], 3, axis=0)
    for turned in (labels, labels.T):
        table = measure(turned, "rod")
        assert table["neighbours"].tolist() == [1, 2, 1, 0]
        some = measure(turned, "rod", only=np.array([0, 2, 9]))
        pd.testing.assert_frame_equal(some, table[1:2].reset_index(drop=True))


def test_each_border_is_flagged():
    labels = np.zeros((3, 3, 3), int)
    labels[ndimage.generate_binary_structure(3, 1)] = range(1, 8)
    assert measure(labels, "nuclear")["touches_border"].tolist() == [1, 1, 1, 0, 1, 1, 1]


def test_cells_in_a_stack_are_measured_in_their_slice():
    labels = np.zeros((3, 20, 40), int)
    labels[0, 5:10, 5:35], labels[2, 5:10, 5:25], labels[1, 5, 5] = 9, 4, 4
    table = measure(labels, "rod", spacing=(5, 0.1, 0.1))
    assert list(table.columns[:5]) == ["label", "t", "z", "y", "x"]
    assert table["z"].tolist() == [2, 0]
    np.testing.assert_allclose(table["length_um"], [2, 3], rtol=0.03)
    assert not table["touches_border"].any()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", [(8, 8), (3, 8, 8)])
def test_an_empty_frame_has_the_same_columns(kind, shape):
    empty, full = measure(np.zeros(shape, int), kind), measure(np.ones(shape, int), kind)
    assert empty.empty
    pd.testing.assert_series_equal(empty.dtypes, full.dtypes)


@pytest.mark.parametrize("kind", KINDS)
def test_any_labels_give_finite_values(kind):
    rng = np.random.default_rng(0)
    for _ in range(150):
        shape = rng.choice([1, 2, 3, 9, 40], 2) if rng.random() < 0.8 else rng.choice([1, 2, 9], 3)
        labels = rng.integers(1, 3, shape) * (rng.random(shape) < rng.random())
        labels = ndimage.label(labels)[0] if rng.random() < 0.5 else labels
        image = rng.choice([1, 2, np.nan, np.inf], shape)
        spacing = tuple(rng.choice([0.05, 0.3, 2], len(shape)))
        table = measure(labels, kind, image, spacing=spacing)
        assert table["label"].tolist() == np.setdiff1d(labels, 0).tolist()
        assert np.isfinite(table.loc[:, :"touches_border"].to_numpy(float)).all()
        assert not np.isinf(table.to_numpy(float)).any()
        if kind == "rod":
            assert (table["length_um"] >= table["width_um"]).all()
            assert (table["width_um"] > 0).all()
            assert table["constriction_depth"].between(0, 1).all()


def test_measuring_loads_no_heavy_library():
    code = (
        "import sys, cellsieve.engine.measure.table;"
        "sys.exit(any(name in sys.modules for name in ('skimage', 'sklearn')))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("seed", range(3))
def test_intensities_are_the_same_in_batches(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, 9, (12, 12)).repeat(3, axis=0).repeat(3, axis=1)
    frame = Frame((rng.random(labels.shape),), (1.0, 1.0))
    whole = measure_objects(frame, labels, "nuclear")
    monkeypatch.setattr("cellsieve.engine.measure.intensity._BATCH_VOXELS", 200)
    assert measure_objects(frame, labels, "nuclear").equals(whole)
