"""Channel names, and the shift between channels."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage

import cellsieve
from cellsieve import InputError
from cellsieve.engine.channels.names import channel_number, distinct_names
from cellsieve.engine.channels.shift import measure_shifts, shifted_back
from cellsieve.engine.edit.editor import Editor

SHIFT = (3.4, -1.7)


def colony(seed):
    field = cellsieve.simulate_colony(seed, shape=(160, 160), modality="phase", cells=25)
    return np.asarray(field.stack.data), field.truth.labels


def reporter(where, shift, seed=0):
    photons = ndimage.shift(ndimage.gaussian_filter(200.0 * where, 1.3), shift, mode="nearest")
    return np.random.default_rng(seed).poisson(photons.clip(0) + 30).astype("u2")


@pytest.mark.parametrize(
    ("names", "kept"),
    [
        ([" DAPI\n", "GFP"], ("DAPI", "GFP")),
        (["GFP", "gfp", None], ("GFP 0", "gfp 1", "channel 2")),
        (["Default", "Default"], ()),
        ([None, ""], ()),
    ],
)
def test_names_are_made_distinct_or_dropped(names, kept):
    assert distinct_names(names, len(names)) == kept


def test_a_channel_is_found_by_number_or_name():
    names = ("DAPI", "488")
    assert [channel_number(each, names, 2) for each in (1, "0", "dapi", 488)] == [1, 0, 0, 1]
    with pytest.raises(InputError, match="no channel GFP: the image has 2: 0 DAPI, 1 488"):
        channel_number("GFP", names, 2)


@pytest.mark.parametrize("names", [["a"], ["a", "A"], ["a", ""]])
def test_typed_names_must_be_one_for_each_channel(names):
    with pytest.raises(InputError, match="name"):
        cellsieve.open_image([np.ones((4, 4))] * 2, channel_names=names)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shift", [SHIFT, (-20.2, 0.5)])
def test_fluorescence_of_any_pattern_is_placed_against_phase_contrast(seed, shift):
    phase, labels = colony(seed)
    membranes = ndimage.grey_erosion(labels, 3) != ndimage.grey_dilation(labels, 3)
    channels = [phase, reporter(labels > 0, shift), reporter(membranes, shift)]
    found = measure_shifts([channels], 0)
    np.testing.assert_allclose(found, [(0, 0), shift, shift], atol=0.25)


def test_a_zero_filled_border_does_not_hold_the_channels_together():
    phase, labels = colony(0)
    channels = np.array([phase, reporter(labels > 0, SHIFT)]) + 2000
    channels[:, :30], channels[:, :, -25:] = 0, 0
    np.testing.assert_allclose(measure_shifts([channels], 0)[1], SHIFT, atol=0.25)


@pytest.mark.parametrize("slices", [3, 24])
def test_a_stack_is_shifted_in_depth_too_if_it_is_deep_enough(slices):
    spots = np.random.default_rng(0).random((slices, 64, 64)) < 0.003
    shift = (1.3 * (slices > 3), *SHIFT)
    channels = [reporter(50 * spots, each, n) for n, each in enumerate([(0, 0, 0), shift])]
    np.testing.assert_allclose(measure_shifts([channels], 0)[1], shift, atol=0.15)


def test_a_channel_with_nothing_in_common_is_left_alone():
    phase, other = colony(0)[0], colony(1)[1] > 0
    channels = [phase, reporter(other, 0), reporter(0 * other, 0), 0 * phase, phase * np.nan]
    assert measure_shifts([channels], 0)[1:] == [None] * 4


def test_a_spot_is_moved_with_all_its_light_and_what_comes_into_view_is_unknown():
    spot = ndimage.gaussian_filter(np.pad([[1000.0]], 15), 1.5)
    moved = shifted_back(spot, SHIFT)
    assert np.isnan(moved).sum() == 31**2 - 28 * 29
    assert np.nansum(moved) == pytest.approx(1000)
    centre = ndimage.center_of_mass(np.nan_to_num(moved))
    np.testing.assert_allclose(centre, np.subtract(15, SHIFT), atol=0.01)


def test_the_shift_is_stored_with_a_result_and_used_for_its_corrections(tmp_path):
    phase, labels = colony(0)
    metadata = {"axes": "CYX", "Channel": {"Name": ["GFP", "Phase"]}}
    data = np.array([reporter(labels > 0, SHIFT), phase])
    tifffile.imwrite(path := tmp_path / "a.ome.tif", data, metadata=metadata)
    aligned = cellsieve.measure(path, labels, channel="phase", align_channels=True)
    true = cellsieve.measure([reporter(labels > 0, 0), phase], labels, channel=1)
    np.testing.assert_allclose(aligned.objects["raw_mean_c0"], true.objects["raw_mean_c0"], 0.03)

    cellsieve.write_result(aligned, tmp_path / "out")
    result = cellsieve.read_result(tmp_path / "out")
    assert result.run.channel_names == ("GFP", "Phase")
    np.testing.assert_allclose(result.run.channel_shifts, [SHIFT, (0, 0)], atol=0.25)
    editor = Editor(result, cellsieve.open_image(path))
    editor.merge([1, 2])
    moved = shifted_back(data[0], result.run.channel_shifts[0])
    merged = result.objects[result.objects["checked"]].iloc[0]
    assert merged["raw_mean_c0"] == pytest.approx(moved[result.labels == merged["label"]].mean())
    again = cellsieve.measure(path, labels, channel=1, corrections=result)
    assert len(again.objects) == len(result.objects)
