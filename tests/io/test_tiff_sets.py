"""TIFFs that describe one another: OME sets, companion files and Micro-Manager's stacks."""

import json
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image

import cellsieve
from cellsieve import InputError
from cellsieve.batch.inputs.sources import find_sources

OME = '<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="{}">{}</OME>'


def described(files, pixel=0.5, frames=None):
    """The OME description of a movie that has one time point in each file."""
    planes = "".join(
        f'<TiffData FirstT="{t}" IFD="0" PlaneCount="1"><UUID FileName="{name}">{name}</UUID>'
        "</TiffData>"
        for t, name in enumerate(files)
    )
    return (
        f'<Image><Pixels DimensionOrder="XYCZT" SizeC="1" SizeT="{frames or len(files)}" SizeZ="1" '
        f'SizeX="8" SizeY="6" Type="uint8" PhysicalSizeX="{pixel}" PhysicalSizeY="{pixel}">'
        f"{planes}</Pixels></Image>"
    )


def ome_set(folder, scenes, holder=None):
    """Write each scene's files, filled with 1, 2 and so on. `holder` alone has the description."""
    images = "".join(described(files, 0.5 * n) for n, files in enumerate(scenes, 1))
    names = [name for files in scenes for name in files]
    for value, name in enumerate(names, 1):
        text = images if holder in (None, name) else f'<BinaryOnly MetadataFile="{holder}"/>'
        plane = np.full((6, 8), value, "u1")
        tifffile.imwrite(folder / name, plane, description=OME.format(name, text), metadata=None)
    if holder and holder not in names:
        (folder / holder).write_text(OME.format(holder, images))


def corners(path, **options):
    return np.asarray(cellsieve.open_image(path, **options).data)[..., 0, 0].tolist()


SCENES = [["a0.ome.tif", "a1.ome.tif"], ["b0.ome.tif", "b1.ome.tif"]]


@pytest.mark.parametrize("holder", [None, "a0.ome.tif", "set.companion.ome"])
def test_each_file_of_a_set_opens_its_own_position_and_the_set_is_run_once(tmp_path, holder):
    ome_set(tmp_path, SCENES, holder)
    assert corners(tmp_path / "a1.ome.tif") == [1, 2]
    assert corners(tmp_path / "b0.ome.tif") == corners(tmp_path / "a0.ome.tif", scene=1) == [3, 4]
    assert corners(tmp_path, scene=1) == [3, 4]
    assert cellsieve.info(tmp_path / "b1.ome.tif")["voxel_um"] == [1, 1]
    for paths in ([tmp_path], sorted(tmp_path.iterdir())):
        found = [(source.path[-10:], source.scene) for source in find_sources(paths)]
        assert found == [("a0.ome.tif", 0), ("b0.ome.tif", 1)]


def test_a_position_that_was_copied_alone_keeps_its_own_calibration(tmp_path):
    ome_set(tmp_path, SCENES)
    for name in SCENES[0]:
        (tmp_path / name).unlink()
    facts = cellsieve.info(tmp_path / "b0.ome.tif")
    assert (facts["scenes"], facts["voxel_um"]) == (1, [1, 1])


def test_a_time_point_that_was_copied_alone_is_a_picture(tmp_path):
    ome_set(tmp_path, [["t0.ome.tif", "t1.ome.tif"]])
    (tmp_path / "t0.ome.tif").unlink()
    with (tmp_path / "t1.ome.tif").open("ab") as file:
        file.write(bytes(500))  # Bio-Formats keeps the description after the pixels.
    stack = cellsieve.open_image(tmp_path / "t1.ome.tif")
    assert (stack.axes, stack.voxel_um, stack.data[0, 0]) == ("YX", (0.5, 0.5), 2)


def test_a_lost_file_of_a_set_is_a_missing_frame(tmp_path):
    ome_set(tmp_path, [[f"t{t}.ome.tif" for t in range(4)]])
    for t in (1, 3):
        (tmp_path / f"t{t}.ome.tif").unlink()
    assert corners(tmp_path / "t0.ome.tif") == [1, 0, 3, 0]
    assert cellsieve.info(tmp_path / "t0.ome.tif")["missing"] == [1, 3]


@pytest.mark.parametrize(
    "text",
    [OME.format("a.tif", described(["a.tif"], frames=10**9)), "ImageJ=1.54\nframes=1000000000"],
    ids=["OME", "ImageJ"],
)
def test_a_header_with_a_billion_frames_is_refused(tmp_path, text):
    tifffile.imwrite(tmp_path / "a.tif", np.ones((6, 8), "u1"), description=text, metadata=None)
    with pytest.raises(InputError, match="1,000,000,000 frames"):
        cellsieve.open_image(tmp_path / "a.tif")


def test_ome_stamps_come_before_the_requested_interval_and_a_typed_one_before_both(tmp_path):
    planes = {"DeltaT": [1, 1.2, 2, 2.2, 3, 3.2, 6, 6.2], "DeltaTUnit": ["min"] * 8}
    metadata = {"axes": "TCYX", "TimeIncrement": 30, "Plane": planes}
    metadata["Channel"] = {"Name": ["Phase", "GFP"]}
    tifffile.imwrite(tmp_path / "a.ome.tif", np.ones((4, 2, 6, 8), "u1"), metadata=metadata)
    stack = cellsieve.open_image(tmp_path / "a.ome.tif", channel="gfp")
    assert (stack.times_s, stack.interval_s) == ((0, 60, 120, 300), 60)
    assert (stack.channel, stack.channel_names) == (1, ("Phase", "GFP"))
    typed = cellsieve.open_image(stack, interval_s=5)
    assert (typed.times_s, typed.interval_s, typed.channel) == (None, 5, 1)


def micromanager_stack(path, summary, planes):
    """Write a stack as Micro-Manager does. `planes` maps (c, z, t, position) to a value and ms."""
    head = json.dumps({"MicroManagerVersion": "2.0", "Prefix": "run", **summary}).encode()
    body, index, start = b"", b"", 40 + len(head)
    for number, (place, (value, elapsed)) in enumerate(planes.items(), 1):
        note = json.dumps({"ElapsedTime-ms": elapsed, "PixelSizeUm": 0.1}).encode() + b"\0"
        at = start + len(body)
        pixels, end = at + 162, at + 162 + 48 + len(note)
        numbers = {256: 8, 257: 6, 258: 8, 259: 1, 262: 1, 273: pixels, 274: 1, 277: 1, 278: 6}
        numbers |= {279: 48, 284: 1, 296: 1}
        body += struct.pack("<H", 13)
        body += b"".join(struct.pack("<HHII", tag, 4, 1, n) for tag, n in numbers.items())
        body += struct.pack(
            "<HHIII", 51123, 2, len(note), pixels + 48, end * (number < len(planes))
        )
        body += bytes([value] * 48) + note
        index += struct.pack("<5I", *place, at)
    marks = (54773648, start + len(body), 483765892, 0, 99384722, 0, 2355492, len(head))
    index = struct.pack("<II", 3453623, len(planes)) + index
    path.write_bytes(b"II*\0" + struct.pack("<9I", start, *marks) + head + body + index)


def test_micromanager_positions_are_scenes_and_a_stopped_run_ends_where_it_stopped(tmp_path):
    summary = {"Frames": 500, "Positions": 2, "Channels": 2, "Slices": 1, "Interval_ms": 1}
    for position in range(2):
        planes = {
            (c, 0, t, position): (100 * position + 10 * t + c + 1, 1000 * t * (t + 1) + c)
            for t, c in np.ndindex(4, 2)
            if (t, c) != (3, 1)
        }
        name = f"run_MMStack_Pos{position}.ome.tif"
        micromanager_stack(tmp_path / name, summary | {"ChNames": ["BF", "GFP"]}, planes)
    facts = cellsieve.info(tmp_path / name)
    assert (facts["scene"], facts["scenes"], facts["channel_names"]) == (1, 2, ["BF", "GFP"])
    assert (facts["times_s"], facts["voxel_um"]) == ([0, 2, 6], [0.1, 0.1])
    assert corners(tmp_path / name) == [[101, 102], [111, 112], [121, 122]]
    assert [source.path[-12:-8] for source in find_sources([tmp_path])] == ["Pos0", "Pos1"]


def test_a_micromanager_stack_that_goes_on_in_a_second_file_is_never_cut_short(tmp_path):
    (folder := tmp_path / "run").mkdir()
    for t, name in enumerate(["run_MMStack.ome.tif", "run_MMStack_1.ome.tif"]):
        planes = {(0, 0, n, 0): (n + 1, 0) for n in (2 * t, 2 * t + 1)}
        micromanager_stack(folder / name, {"Frames": 4}, planes)
    assert corners(folder) == [1, 2, 3, 4]
    with pytest.raises(InputError, match="square brackets"):
        corners(folder.rename(tmp_path / "run [a]") / "run_MMStack.ome.tif")


@pytest.mark.parametrize("kind", [{"imagej": True}, {"ome": True}, {}], ids=str)
@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
def test_a_plane_that_pillow_cut_out_with_the_whole_stack_s_header(tmp_path, kind, compression):
    data = np.random.default_rng(0).integers(0, 200, (5, 8, 8), "u1")
    tifffile.imwrite(tmp_path / "stack.tif", data, metadata={"axes": "ZYX"}, **kind)
    with Image.open(tmp_path / "stack.tif") as image:
        image.save(tmp_path / "a.tif", compression=compression, tiffinfo={270: image.tag_v2[270]})
    np.testing.assert_array_equal(cellsieve.open_image(tmp_path / "a.tif").data, data[0])


@pytest.mark.parametrize(
    ("labels", "names"),
    [(["DAPI", "GFP"] * 2, ("DAPI", "GFP")), (list("abcd"), ()), (["c:1/2 a", "c:2/2 a"] * 2, ())],
)
def test_imagej_labels_name_the_channels_if_they_are_about_nothing_else(tmp_path, labels, names):
    metadata = {"axes": "TCYX", "Labels": labels}
    tifffile.imwrite(
        tmp_path / "a.tif", np.ones((2, 2, 6, 8), "u1"), imagej=True, metadata=metadata
    )
    assert cellsieve.open_image(tmp_path / "a.tif").channel_names == names
