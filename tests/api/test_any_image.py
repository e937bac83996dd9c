"""What both methods owe to images as they come, checked through the public functions."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import label

import cellsieve
from cellsieve.simulate.colony import simulate_colony
from cellsieve.simulate.embryo import simulate_embryo


@pytest.fixture(scope="module", params=["agita", "mamle"])
def case(request):
    """An 8-bit 2D picture, and the function that segments it."""
    if request.param == "mamle":
        scene = simulate_colony(5, shape=(128, 128), layout="lawn")
        segment = cellsieve.mamle
    else:
        scene = simulate_embryo(5, shape=(160, 160), frames=1, cells=(14, 14))
        model = cellsieve.train(scene.clicks(4))

        def segment(image, **options):
            return cellsieve.agita(image, model, voxel_um=scene.stack.voxel_um, **options)

    pixels = np.asarray(scene.stack.data)
    return np.round(pixels * (255 / pixels.max())).astype(np.uint8), segment


def same_objects(first, second):
    return len(first.objects) > 10 and cellsieve.score(first, second).f1 == 1


@pytest.mark.parametrize(
    ("dtype", "gain", "offset"),
    [
        ("i1", 1, -128),
        ("u2", 257, 0),
        (">u2", 16, 3000),
        ("i4", 1000, -(10**9)),
        ("u8", 1, 10**12),
        ("f2", 1, 0),
        ("f4", 1 / 255, 0),
        ("f4", 1e-20, 0),
        ("f4", 1e30, 0),
        ("f8", 1e-3, 1e9),
    ],
)
def test_type_gain_and_offset_do_not_change_the_objects(case, dtype, gain, offset):
    picture, segment = case
    assert same_objects(segment(picture), segment((picture * float(gain) + offset).astype(dtype)))


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 65535, -65535])
def test_a_few_broken_pixels_do_not_change_the_objects(case, value):
    picture, segment = case
    broken = picture.astype(np.float32)
    broken[7::41, 5::37] = value
    result = segment(broken)
    assert same_objects(segment(picture), result)
    assert np.isfinite(result.objects.select_dtypes("number")).all(axis=None)


def test_saturation_does_not_change_the_objects(case):
    picture, segment = case
    assert same_objects(segment(picture), segment(picture.clip(0, np.quantile(picture, 0.99))))


def test_labels_have_the_shape_of_the_image_less_its_channels(case):
    picture, segment = case
    plain = segment(picture)
    for image, options, shape in [
        (picture[None], {}, (1, *picture.shape)),
        (np.dstack([picture] * 3), {}, picture.shape),
        (np.stack([0 * picture, picture]), {"axes": "CYX", "channel": 1}, picture.shape),
        (picture[None, None, None], {"axes": "TCZYX"}, (1, 1, *picture.shape)),
    ]:
        np.testing.assert_array_equal(segment(image, **options).labels, plain.labels.reshape(shape))


def test_blank_and_noisy_frames_have_no_objects_and_the_run_goes_on(case):
    picture, segment = case
    noise = np.random.default_rng(0).poisson(20, picture.shape)
    movie = np.stack([0 * noise, noise, picture, np.full(picture.shape, np.nan)])
    for track in (True, False):
        result = segment(movie, axes="TYX", track=track)
        assert set(result.objects["t"]) == {2}
    assert cellsieve.score(segment(picture).labels, result.labels[2]).f1 == 1


@pytest.mark.parametrize("shape", [(8, 8), (1, 64), (64, 1), (1, 1)])
def test_a_tiny_image_gives_a_finite_table(case, shape):
    picture, segment = case
    result = segment(picture[40 : 40 + shape[0], 40 : 40 + shape[1]])
    assert result.labels.shape == shape
    assert np.isfinite(result.objects.select_dtypes("number")).all(axis=None)


def test_each_label_is_one_piece_with_one_row(case):
    picture, segment = case
    result = segment(picture[35:-30, 42:-37])
    assert label(result.labels, connectivity=2).max() == len(result.objects) > 2
    assert result.objects["label"].tolist() == np.unique(result.labels)[1:].tolist()


def test_a_sphere_in_thick_slices_is_one_solid_object_of_the_right_volume():
    voxel = (2, 0.325, 0.325)
    z, y, x = np.ogrid[-12:12:0.25, -13:13:0.325, -13:13:0.325]
    sphere = (z**2 + y**2 + x**2 <= 4**2).reshape(12, 8, 80, 80).mean(axis=1)
    image = np.random.default_rng(0).poisson(
        100 + 1000 * ndimage.gaussian_filter(sphere, (0, 1, 1))
    )
    stack = cellsieve.open_image(image, axes="ZYX", voxel_um=voxel)
    result = cellsieve.agita(stack, cellsieve.train([cellsieve.Click(stack, 0, (6, 40, 40), "a")]))
    assert result.objects["volume_um3"].tolist() == [pytest.approx(4 / 3 * np.pi * 4**3, rel=0.1)]
    np.testing.assert_array_equal(ndimage.binary_fill_holes(result.labels), result.labels > 0)
