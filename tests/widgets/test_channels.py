"""Named and shifted channels, and a wrong voxel size, in the docks."""

import numpy as np
import pytest
import tifffile

import cellsieve


@pytest.fixture
def folder(tmp_path):
    """A file for each channel of frames 1, 2 and 4. GFP lies three pixels to the right."""
    field = cellsieve.simulate_colony(1, shape=(128, 128), modality="phase", cells=15)
    gfp = np.random.default_rng(0).poisson(30 + 200 * np.roll(field.truth.labels > 0, 3, axis=1))
    (tmp_path / "run").mkdir()
    for t in (1, 2, 4):
        tifffile.imwrite(tmp_path / "run" / f"a_w1Phase_t{t}.tif", np.asarray(field.stack.data))
        tifffile.imwrite(tmp_path / "run" / f"a_w2GFP_t{t}.tif", gfp.astype("u2"))
    return tmp_path / "run"


def test_channels_are_chosen_by_name_and_aligned(user, folder):
    user.viewer.open(folder, plugin="napari-cellsieve")
    assert [layer.name for layer in user.viewer.layers] == ["run Phase", "run GFP"]
    mamle = user.open("MAMLE")
    picker = mamle.picker
    user.press(picker.details.toggle)
    user.choose(picker.channel, "Phase")
    user.press(picker.align)
    assert "Phase · aligned · 1 missing" in picker.details.toggle.text()
    user.press(mamle.run)
    run = user.result.document.result.run
    assert (run.channel, run.channel_names) == (0, ("Phase", "GFP"))
    np.testing.assert_allclose(run.channel_shifts[1], (0, 3), atol=0.25)


def test_a_voxel_size_in_nanometres_stops_the_dock_until_it_is_corrected(user):
    user.viewer.add_image(np.zeros((64, 64)), scale=(65, 65))
    picker = user.open("MAMLE").picker
    assert (picker.image, picker.voxel.text()) == (None, "65, 65")
    assert "nanometres" in picker.problem
    user.type(picker.voxel, "0.065")
    assert picker.image.stack.voxel_um == (0.065, 0.065)
