"""Images made of several files or arrays."""

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import cellsieve
from cellsieve import InputError
from cellsieve.batch.inputs.sources import find_sources
from cellsieve.io.readers.times import achieved_times

NAN = np.nan


def write(folder, names, dtype="u2"):
    """Save a picture under each name, filled with its place in `names`, counted from 1."""
    for value, name in enumerate(names, 1):
        (folder / name).parent.mkdir(exist_ok=True)
        tifffile.imwrite(folder / f"{name}.tif", np.full((6, 8), value, dtype))
    return folder


def corners(stack):
    return np.asarray(stack.data)[..., 0, 0].tolist()


@pytest.mark.parametrize(
    ("numbers", "values"),
    [
        ((0, 1, 2, 6, 7), [1, 2, 3, 0, 0, 0, 4, 5]),
        ((0, 5, 10), [1, 2, 3]),
        ((5, 10, 20), [1, 2, 0, 3]),
        ((7,), [1]),
        ((20240130, 20240131, 20240201), [1, 2, 3]),
        ((0, 61, 119, 182), [1, 2, 3, 4]),
    ],
    ids=["gap", "every fifth", "gap in every fifth", "one", "dates", "seconds"],
)
def test_a_missing_file_is_an_empty_frame_that_keeps_its_number(tmp_path, numbers, values):
    stack = cellsieve.open_image(write(tmp_path, [f"t{n:03}" for n in numbers]))
    assert corners(stack) == values
    assert stack.missing == tuple(t for t, value in enumerate(values) if not value)
    assert cellsieve.open_image(stack, interval_s=5).geometry.missing == stack.missing


@pytest.mark.parametrize("method", ["agita", "mamle"])
def test_a_missing_frame_has_no_objects_and_changes_no_other(tmp_path, method):
    field = cellsieve.simulate_colony(3, shape=(96, 96), layout="separate", cells=5, form="cocci")
    for t in (0, 3, 4):
        tifffile.imwrite(tmp_path / f"t{t}.tif", np.asarray(field.stack.data))
    pairs = [(np.asarray(field.stack.data), field.truth.labels)]
    model = cellsieve.train(pairs, "agita") if method == "agita" else None
    counts = getattr(cellsieve, method)(tmp_path, model).objects.groupby("t").size()
    assert counts.to_dict() == {0: 5, 3: 5, 4: 5}


def test_a_missing_slice_is_refused(tmp_path):
    with pytest.raises(InputError, match="only 3 of its 4 slices"):
        cellsieve.open_image(write(tmp_path, ["a0", "a1", "a3"]), axes="ZYX")


@pytest.mark.parametrize(
    ("form", "channels", "names"),
    [
        ("colonyt00{t}{c}", ("c1", "c2"), ()),
        ("xy01{c}t{t}", ("c1", "c2"), ()),
        ("Series004_t0{t}_{c}", ("ch00", "ch01"), ()),
        ("img_{c}_position000_time00000000{t}_z000", ("channel000", "channel001"), ()),
        ("{c}-stack000{t}", ("C1", "C2"), ()),
        ("exp_{c}_s1_t{t}", ("w1Trans", "w2GFP"), ("Trans", "GFP")),
        ("exp_{c}_t{t}", ("w1Conf_488", "w2Conf 561"), ("Conf_488", "Conf 561")),
        ("H2B-GFP_{t}_{c}", ("mCherry", "phase"), ("mCherry", "phase")),
        ("{t}_{c}", ("c1_phase", "c2_GFP"), ("phase", "GFP")),
        ("{c}/{t}", ("DAPI", "GFP"), ("DAPI", "GFP")),
    ],
)
def test_a_file_for_each_channel_and_time_point(tmp_path, form, channels, names):
    write(tmp_path, [form.format(t=t, c=c) for t in (1, 2, 3) for c in channels])
    stack = cellsieve.open_image(tmp_path / ("*/*.tif" if "/" in form else ""))
    assert (stack.axes, stack.channel_names) == ("TCYX", names)
    assert corners(stack) == [[1, 2], [3, 4], [5, 6]]


def test_slices_and_positions_in_the_names_are_an_axis_and_scenes(tmp_path):
    write(tmp_path, [f"a_s{s}_t{t}_z{z}" for s in (1, 2) for t in (1, 2) for z in (0, 1)])
    stack = cellsieve.open_image(tmp_path, scene=1)
    assert (stack.axes, corners(stack)) == ("TZYX", [[5, 6], [7, 8]])
    assert [source.scene for source in find_sources([tmp_path], sequence=True)] == [0, 1]


@pytest.mark.parametrize(
    "names",
    [("WT_t1", "mutant_t1"), ("pic1_t1", "pic1_t2", "pic2_t1"), ("t1", "t01"), ("A1_1", "B1_1")],
)
def test_other_mixtures_are_not_shuffled_into_time(tmp_path, names):
    with pytest.raises(InputError, match=r"not time points of one movie|same number"):
        cellsieve.open_image(write(tmp_path, names))


def test_a_channel_that_skips_time_points_is_not_a_number_there(tmp_path):
    write(tmp_path, ["t1c1", "t1c2", "t2c1", "t3c1", "t3c2"])
    np.testing.assert_array_equal(
        corners(cellsieve.open_image(tmp_path)), [[1, 2], [3, NAN], [4, 5]]
    )
    assert [cellsieve.open_image(tmp_path, channel=c).missing for c in (0, 1)] == [(), (1,)]


def test_channels_of_different_depths_keep_their_values(tmp_path):
    write(tmp_path, ["a_c1"], "u1")
    tifffile.imwrite(tmp_path / "a_c2.tif", np.full((6, 8), 1000, "u2"))
    assert corners(cellsieve.open_image(tmp_path)) == [1, 1000]


def test_previews_are_no_time_points(tmp_path):
    write(tmp_path, ["a_w1GFP_t1", "a_w1GFP_t2", "a_w1GFP_thumb_t1"])
    Image.new("L", (8, 6)).save(tmp_path / "overview.jpg")
    assert corners(cellsieve.open_image(tmp_path)) == [1, 2]


def test_with_a_channel_the_files_of_each_field_are_one_image(tmp_path):
    write(tmp_path, ["a_c1", "a_c2", "a_copy_c1", "a_copy_c2", "b_GFP", "b_phase"])
    sources = find_sources([tmp_path], channel=1)
    assert [corners(cellsieve.open_image(s.path)) for s in sources] == [[1, 2], [3, 4], [5, 6]]
    assert len(find_sources([tmp_path])) == 6


def test_the_wells_of_row_c_are_no_channels(tmp_path):
    assert len(find_sources([write(tmp_path, ["B01", "B02", "C01", "C02"])], channel=0)) == 4


def test_each_file_s_own_stamp_times_the_series(tmp_path):
    for t, second in ((0, 0), (1, 10), (2, 21), (4, 55)):
        description = (
            '<MetaData><prop id="Description" type="string" value=""/><PlaneInfo>'
            '<prop id="spatial-calibration-state" type="bool" value="on"/>'
            '<prop id="spatial-calibration-x" type="float" value="0.1"/>'
            '<prop id="spatial-calibration-y" type="float" value="0.1"/>'
            '<prop id="spatial-calibration-units" type="string" value="um"/>'
            '<prop id="acquisition-time-local" type="time" '
            f'value="20240131 12:00:{second:02}.500"/>'
            "</PlaneInfo></MetaData>"
        )
        tags = {"description": description, "software": "MetaSeries", "metadata": None}
        tifffile.imwrite(tmp_path / f"a_t{t}.tif", np.ones((6, 8), "u2"), **tags)
    stack = cellsieve.open_image(tmp_path)
    assert (stack.times_s, stack.voxel_um) == ((0, 10, 21, 38, 55), (0.1, 0.1))


@pytest.mark.parametrize(
    ("shape", "axes", "joined"),
    [((6, 8), None, "CYX"), ((3, 6, 8), "TYX", "CTYX"), ((6, 8), "TYX", "TYX")],
)
def test_a_list_of_arrays_is_channels_unless_the_axes_name_it(shape, axes, joined):
    arrays = [np.full(shape, 1, "u2"), np.full(shape, 300, "u2")]
    stack = cellsieve.open_image(arrays, axes=axes)
    assert stack.axes == joined
    np.testing.assert_array_equal(stack.data, arrays)


@pytest.mark.parametrize("arrays", [[], [np.ones((6, 8)), np.ones((6, 9))], [1, 2], ["a.tif"]])
def test_a_list_that_is_no_image_is_refused(arrays):
    with pytest.raises(InputError, match=r"list"):
        cellsieve.open_image(arrays)


@pytest.mark.parametrize(
    ("stamps", "times"),
    [
        ([5, 15, 45, 50], (0, 10, 40, 45)),
        ([0, NAN, 20, 30, NAN], (0, 10, 20, 30, 40)),
        ([0, 10, 10, 30, 40], (0, 10, 20, 30, 40)),
        ([0, 10, 0, 30, 40], (0, 10, 20, 30, 40)),
        ([0, 10, 9999, 30, 40], (0, 10, 20, 30, 40)),
        ([0, 10, 20, 0, 0], (0, 10, 20, 30, 40)),
        ([0, 10, 20, 0, 10, 20], (0, 10, 20, 30, 40, 50)),
        ([0, 1.7e9, 1.7e9 + 10, 1.7e9 + 20], (0, 10, 20, 30)),
        ([0, 0, 0, 0], None),
        ([0, NAN, NAN, NAN, NAN, 7], None),
        ([3], None),
    ],
    ids=str,
)
def test_unsound_stamps_are_mended_or_not_used(stamps, times):
    assert achieved_times(stamps) == times


@given(st.lists(st.floats(-1e10, 1e10) | st.sampled_from([NAN, np.inf, 0]), min_size=1, max_size=9))
def test_times_always_start_at_zero_and_rise(stamps):
    if (times := achieved_times(stamps)) is not None:
        assert (len(times), times[0]) == (len(stamps), 0)
        assert (np.diff(times) > 0).all()
