"""Keywords reach the settings and the image."""

import numpy as np
import pytest

import cellsieve


@pytest.mark.parametrize("size", [0.06, np.float32(0.06), (0.06,), [0.06, 0.06], np.full(2, 0.06)])
def test_one_number_is_the_size_of_a_square_pixel(size, rods_file):
    for image in np.zeros((8, 8)), rods_file, cellsieve.open_image(rods_file):
        assert cellsieve.info(image, voxel_um=size)["voxel_um"] == pytest.approx([0.06, 0.06])


def test_one_number_gives_the_result_of_the_option(cli, rods_file, tmp_path):
    assert cli("mamle", rods_file, "--voxel-size", 0.06, "--frames", 0, "-o", tmp_path).status == 0
    stored = cellsieve.read_result(tmp_path / "rods")
    result = cellsieve.mamle(rods_file, voxel_um=0.06, frames=range(1))
    assert result.run.geometry == stored.run.geometry
    batch = cellsieve.run_batch("mamle", rods_file, tmp_path, voxel_um=0.06, frames=range(1))
    assert [image.kept for image in batch.finished] == [True]


@pytest.mark.parametrize("size", [0, -1, float("nan"), "small", (), (1, 1, 1, 1)])
def test_an_impossible_voxel_size_is_named(size):
    with pytest.raises(cellsieve.InputError, match="voxel_um"):
        cellsieve.open_image(np.zeros((8, 8)), voxel_um=size)


def test_one_number_is_not_enough_for_slices_of_unknown_depth():
    with pytest.raises(cellsieve.InputError, match="three numbers"):
        cellsieve.open_image(np.zeros((4, 8, 8)), axes="ZYX", voxel_um=0.06)


def test_keywords_override_the_model_and_none_leaves_its_setting(rods):
    model = cellsieve.Model(settings={"method": "mamle", "division": 0.7, "doubtful_below": 0.2})
    settings = cellsieve.mamle(rods[0], model, division=None, doubtful_below=0).run.settings
    assert (settings.division, settings.doubtful_below) == (0.7, 0)


def test_a_setting_of_the_other_method_is_refused():
    with pytest.raises(cellsieve.InputError, match="cell_width is not a setting of agita"):
        cellsieve.train([], "agita", cell_width=10)


def test_a_decimal_comma_in_the_voxel_size_is_refused(cli, rods_file):
    refused = cli("info", rods_file, "--voxel-size", "1,5")
    assert (refused.status, "1.5" in refused.err) == (2, True)
    assert "1 x 5 um" in cli("info", rods_file, "--voxel-size", "1.0,5.0").out
