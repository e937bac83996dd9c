"""Layers of every kind are read as the command line would read their files."""

import dask.array as da
import numpy as np
import pytest
import tifffile
import zarr
from napari.layers import Image

from cellsieve.engine.data.source import Source
from cellsieve.io.images import UnknownAxesError, open_image
from cellsieve.widgets.files.reader import get_reader, read_layers
from cellsieve.widgets.images.layer_image import axes_choices, read_layer, set_overrides

PIXELS = np.random.default_rng(0).integers(0, 999, (3, 4, 2, 16, 20), np.uint16)


@pytest.fixture
def hyperstack(tmp_path):
    path = tmp_path / "stack.tif"
    metadata = {"axes": "TZCYX", "unit": "um", "spacing": 2, "finterval": 60}
    tifffile.imwrite(path, PIXELS, imagej=True, resolution=(4, 4), metadata=metadata)
    return path


@pytest.mark.parametrize(
    ("shape", "options", "axes", "voxel"),
    [
        ((16, 20), {}, "YX", None),
        ((16, 20), {"scale": (0.1, 0.1)}, "YX", (0.1, 0.1)),
        ((16, 20), {"scale": (100, 100), "units": ("nm", "nm")}, "YX", (0.1, 0.1)),
        ((16, 20, 3), {"rgb": True}, "YXC", None),
        ((1, 16, 20), {}, "TYX", None),
        ((5, 16, 20), {"axis_labels": ("time", "y", "x")}, "TYX", None),
        ((5, 16, 20), {"units": ("um",) * 3, "scale": (2, 1, 1)}, "ZYX", (2, 1, 1)),
        ((4, 5, 16, 20), {"scale": (1, 2, -0.5, 0.5)}, "TZYX", (2, 0.5, 0.5)),
    ],
)
def test_an_array_is_read_by_its_labels_scale_and_units(shape, options, axes, voxel):
    stack = read_layer(Image(np.zeros(shape), **options)).stack
    assert stack.axes == axes
    assert stack.voxel_um == (voxel and pytest.approx(voxel))


@pytest.mark.parametrize("shape", [(5, 16, 20), (1, 5, 16, 20), (2, 3, 4, 16, 20)])
def test_time_or_depth_is_never_guessed(shape):
    layer = Image(np.zeros(shape))
    with pytest.raises(UnknownAxesError):
        read_layer(layer)
    for axes in axes_choices(layer):
        set_overrides(layer, axes=axes)
        assert read_layer(layer).stack.axes == axes


@pytest.mark.parametrize("lazy", [da.from_array, zarr.array])
def test_a_multiscale_layer_is_read_at_full_resolution(lazy):
    movie = PIXELS[:, :, 0]
    layer = Image([lazy(movie), lazy(movie[..., ::2, ::2])], multiscale=True)
    np.testing.assert_array_equal(read_layer(layer).stack.frame(1).channels[0], movie[1])


def test_the_reader_gives_a_lazy_calibrated_layer_for_each_channel(hyperstack):
    layers = read_layers(hyperstack)
    assert [layer.name for layer in layers] == ["stack channel 0", "stack channel 1"]
    for channel, layer in enumerate(layers):
        assert isinstance(layer.data, da.Array)
        np.testing.assert_array_equal(layer.data, PIXELS[:, :, channel])
        assert layer.axis_labels == ("T", "Z", "Y", "X")
        assert tuple(layer.scale) == (60, 2, 0.25, 0.25)
        assert [f"{unit}" for unit in layer.units] == ["second", *["micrometer"] * 3]
        stack = read_layer(layer).stack
        assert stack.geometry == open_image(Source(path=str(hyperstack))).geometry
        assert (stack.channel, len(stack.frame(0).channels)) == (channel, 2)


def test_a_file_opened_by_napari_gets_its_calibration_back(hyperstack, user):
    (layer,) = user.viewer.open(hyperstack, plugin="napari")
    stack = read_layer(layer).stack
    assert (stack.axes, stack.voxel_um, stack.interval_s) == ("TZCYX", (2, 0.25, 0.25), 60)


def test_a_layer_is_read_as_it_is_now_not_as_its_file_was(hyperstack):
    layer = read_layers(hyperstack)[0]
    layer.scale = (60, 3, 1, 1)
    assert read_layer(layer).stack.voxel_um == (3, 1, 1)
    layer.data = layer.data + 1
    stack = read_layer(layer).stack
    assert stack.source is None
    np.testing.assert_array_equal(stack.frame(0).channels[0], PIXELS[0, :, 0] + 1)


def test_a_file_without_axes_is_shown_but_not_measured(tmp_path):
    tifffile.imwrite(tmp_path / "bare.tif", PIXELS[0, :, 0], photometric="minisblack")
    (layer,) = read_layers(tmp_path / "bare.tif")
    with pytest.raises(UnknownAxesError):
        read_layer(layer)
    set_overrides(layer, axes="ZYX")
    assert read_layer(layer).stack.source.axes == "ZYX"


def test_a_colour_picture_stays_one_layer(tmp_path):
    tifffile.imwrite(tmp_path / "rgb.tif", np.zeros((16, 20, 3), np.uint8), photometric="rgb")
    (layer,) = read_layers(tmp_path / "rgb.tif")
    image = read_layer(layer)
    assert (layer.rgb, image.stack.segmented_channel(), image.layout.axes) == (True, None, "YX")


def test_the_reader_declines_what_is_not_its_own(tmp_path):
    (tmp_path / "notes.txt").touch()
    assert get_reader(str(tmp_path)) is None
    assert get_reader(str(tmp_path / "notes.txt")) is None
