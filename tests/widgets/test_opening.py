"""What a user sees on opening files."""

import numpy as np
import pytest
import tifffile
import zarr
from engine.edit.drawn_results import editor_of
from napari.layers import Image, Labels
from napari.utils.notifications import notification_manager
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QListView

import cellsieve
from cellsieve.widgets.docks import find_dock
from cellsieve.widgets.files.reader import get_reader, read_layers
from cellsieve.widgets.images.layer_image import read_layer

PLUGIN = "napari-cellsieve"


def noise(*shape, mean=100):
    return np.random.default_rng(0).normal(mean, 3, shape).astype(np.uint16)


def write(path, pixels, axes, **metadata):
    tifffile.imwrite(path, pixels, ome=True, metadata={"axes": axes, **metadata})
    return path


def test_a_few_nuclei_in_an_empty_volume_set_the_contrast_and_hot_pixels_do_not(tmp_path):
    volume = noise(18, 300, 300)
    volume[6:12, 100:112, 100:112] = 3000
    volume[:, ::40, ::40] = 60_000
    (layer,) = read_layers(write(tmp_path / "few.tif", volume, "ZYX"))
    assert layer.contrast_limits == pytest.approx((95, 3000), rel=0.1)


def test_transmitted_light_opens_grey(tmp_path):
    lit, glowing = noise(2, 64, 64, mean=1000)
    lit[20:30, 20:40], lit[30:33, 20:40], glowing[20:30, 20:40] = 400, 1500, 4000
    layers = read_layers(write(tmp_path / "two.tif", np.stack([lit, glowing]), "CYX"))
    assert [layer.colormap.name for layer in layers] == ["gray", "green"]


def test_the_channel_is_the_first_until_the_user_chooses_another(user, tmp_path):
    path = write(tmp_path / "three.tif", noise(3, 64, 64), "CYX")
    user.viewer.open(path, plugin=PLUGIN)
    train, picker = user.open("Train"), user.open("MAMLE").picker
    assert (picker.channel.isVisible(), picker.image.stack.channel) == (True, 0)
    layer_list = next(v for v in user.window.findChildren(QListView) if "Layer" in type(v).__name__)
    user.click_item(layer_list, 1)
    assert user.viewer.layers.selection.active.name == "three channel 1"
    assert picker.image.stack.channel == 0
    user.choose(picker.channel, "channel 2")
    assert picker.layer.name == train.picker.layer.name == "three channel 2"

    first, _ = user.viewer.add_image(noise(2, 32, 32), channel_axis=0)
    assert picker.layer == first


@pytest.mark.parametrize("order", [1, -1], ids=["calibrated first", "calibrated last"])
def test_a_calibrated_movie_and_an_uncalibrated_one_share_their_frames(user, tmp_path, order):
    steps = {"PhysicalSizeX": 0.1, "PhysicalSizeY": 0.1, "TimeIncrement": 600}
    timed = write(tmp_path / "timed.tif", noise(4, 32, 32), "TYX", **steps)
    plain = write(tmp_path / "plain.tif", noise(4, 32, 32), "TYX")
    viewer = user.viewer
    notices = len(notification_manager.records)
    for path in [timed, plain][::order]:
        viewer.open(path, plugin=PLUGIN)
    assert notification_manager.records[notices:] == []
    assert viewer.dims.nsteps[0] == 4
    assert viewer.layers.extent.units is not None, "napari would warn"
    stacks = [read_layer(viewer.layers[name]).stack for name in ("timed", "plain")]
    assert [(s.voxel_um, s.interval_s) for s in stacks] == [((0.1, 0.1), 600), (None, None)]
    viewer.layers.remove("plain")
    assert str(viewer.layers["timed"].units[-1]) == "micrometer"


def test_a_label_image_opens_as_labels_and_a_photograph_of_that_name_does_not(tmp_path, colony):
    cellsieve.write_result(colony.truth, tmp_path / "result")
    (layer,) = read_layers(tmp_path / "result" / "labels.tif")
    assert isinstance(layer, Labels)
    np.testing.assert_array_equal(layer.data, colony.truth.labels)
    assert tuple(layer.scale[1:]) == colony.stack.voxel_um
    assert isinstance(
        read_layers(write(tmp_path / "two_labels.tif", noise(32, 32), "YX"))[0], Image
    )


@pytest.mark.parametrize("count", [12, 3], ids=["all the files", "some of them"])
def test_files_open_as_a_stack(tmp_path, count):
    movie = noise(12, 16, 16)
    paths = [str(write(tmp_path / f"t{t}.tif", plane, "YX")) for t, plane in enumerate(movie)]
    chosen = sorted(paths[:count])
    stack = read_layer(*get_reader(chosen)(chosen)).stack
    assert (stack.axes, stack.source is not None) == ("TYX", count == 12)
    np.testing.assert_array_equal(stack.data[...], movie[:count])


def test_plain_zarr_and_urls_are_left_to_other_readers(tmp_path):
    zarr.save_array(tmp_path / "plain.zarr", noise(8, 8))
    for path in (
        tmp_path / "plain.zarr",
        tmp_path,
        "https://example.org/image.zarr",
        "s3://a/b.tif",
    ):
        assert get_reader(str(path)) is None


def test_a_dropped_result_is_read_while_the_viewer_runs_on(user, tmp_path):
    # Over 255 objects, which napari's placeholder for a hidden layer cannot number.
    grid = np.kron(np.arange(1, 290).reshape(17, 17), np.ones((4, 4), int))
    cellsieve.write_result(editor_of([grid]).result, tmp_path / "result")
    returned = []
    QTimer.singleShot(
        0, lambda: returned.append(user.viewer.open(tmp_path / "result", plugin=PLUGIN))
    )
    user.wait_until(lambda: user.viewer.layers)
    user.settle()
    assert returned == [[]]
    assert find_dock(user.viewer, "Results").view.objects.visible
    assert [layer.name for layer in user.viewer.layers] == [
        "objects (x)",
        "outlines (x)",
        "selected (x)",
    ]


def test_haze_does_not_make_the_nuclei_open_saturated(tmp_path):
    volume = noise(9, 300, 300)
    volume[:, :100], volume[3:6, 200:220, 200:220] = 200, 3000
    volume[:, :25] = 400
    (layer,) = read_layers(write(tmp_path / "hazy.tif", volume, "ZYX"))
    assert layer.contrast_limits[1] == 3000
