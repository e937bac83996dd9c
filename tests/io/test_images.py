import struct

import imagecodecs
import numpy as np
import pytest
import tifffile
import zarr
from hypothesis import given
from hypothesis import strategies as st

import cellsieve
from cellsieve import InputError
from cellsieve.io.readers.blocks import BlockArray

# tifffile warns that it will stop storing an axis of length 3 as colour; users' files have it.
pytestmark = pytest.mark.filterwarnings("ignore:.*stored as RGB:DeprecationWarning")


def pixels(shape, dtype=np.uint16):
    return np.random.default_rng(0).integers(0, 200, shape).astype(dtype)


@pytest.mark.parametrize(
    "kind",
    [
        {"imagej": True},
        {"imagej": True, "truncate": True},
        {"imagej": True, "byteorder": ">"},
        {"ome": True},
        {"ome": True, "bigtiff": True, "compression": "lzw", "tile": (16, 16)},
        {"compression": "zlib"},
    ],
    ids=str,
)
@pytest.mark.parametrize(
    ("axes", "shape"),
    [("TZYX", (4, 5, 64, 64)), ("TZYX", (5, 3, 64, 64)), ("CYX", (2, 64, 64))],
)
def test_declared_axes_are_not_mixed_up(tmp_path, kind, axes, shape):
    data = pixels(shape)
    tifffile.imwrite(tmp_path / "a.tif", data, metadata={"axes": axes}, **kind)
    stack = cellsieve.open_image(tmp_path / "a.tif", channel=0)
    assert stack.sizes == dict(zip(axes, shape, strict=True))
    last = stack.frame(stack.geometry.frame_count - 1).channels[-1]
    np.testing.assert_array_equal(last, data[-1])


@pytest.mark.parametrize("shape", [(4, 5, 64, 64), (5, 3, 64, 64), (2, 64, 64), (3, 64, 64)])
def test_undeclared_axes_stop_and_name_the_option(tmp_path, shape):
    tifffile.imwrite(tmp_path / "a.tif", pixels(shape))
    with pytest.raises(InputError, match="--axes"):
        cellsieve.open_image(tmp_path / "a.tif")
    axes = "TZYX"[-len(shape) :]
    stack = cellsieve.open_image(tmp_path / "a.tif", axes=axes.lower())
    np.testing.assert_array_equal(stack.data, pixels(shape))


def test_planes_appended_by_a_script_are_one_stack(tmp_path):
    for plane in pixels((5, 16, 16)):
        tifffile.imwrite(tmp_path / "a.tif", plane, append=True)
    stack = cellsieve.open_image(tmp_path / "a.tif", axes="TYX")
    np.testing.assert_array_equal(stack.data, pixels((5, 16, 16)))


def test_several_channels_need_a_choice():
    with pytest.raises(InputError, match="--channel"):
        cellsieve.open_image(pixels((2, 8, 8)), axes="CYX").frame()


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((9, 7), "u1"), ((9, 7), "u2"), ((9, 7, 3), "u1"), ((9, 7, 3), "u2"), ((9, 7, 4), "u1")],
)
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_pictures_keep_their_values_and_need_no_channel(tmp_path, shape, dtype, suffix):
    data = pixels(shape, dtype)
    if suffix == ".png":
        imagecodecs.imwrite(tmp_path / "a.png", data)
    else:
        tifffile.imwrite(tmp_path / "a.tif", data, metadata=None)
    frame = cellsieve.open_image(tmp_path / f"a{suffix}").frame()
    grey = np.atleast_3d(data)[..., :3].mean(axis=2)
    np.testing.assert_allclose(frame.image, grey - grey.min(), atol=1e-4)


@pytest.mark.parametrize(
    "stored",
    [
        {
            "imagej": True,
            "resolution": (4, 2),
            "metadata": {"unit": "micron", "spacing": 2, "finterval": 1.5, "tunit": "min"},
        },
        {
            "imagej": True,
            "resolution": (0.004, 0.002),
            "metadata": {"unit": "nm", "spacing": 2000, "finterval": 90},
        },
        {
            "ome": True,
            "metadata": {
                "PhysicalSizeX": 250,
                "PhysicalSizeXUnit": "nm",
                "PhysicalSizeY": 0.5,
                "PhysicalSizeZ": 2,
                "Plane": {"DeltaT": [0, 1, 90, 91]},
            },
        },
    ],
)
def test_calibration_is_converted_to_micrometres_and_seconds(tmp_path, stored):
    stored["metadata"]["axes"] = "TZYX"
    tifffile.imwrite(tmp_path / "a.tif", pixels((2, 2, 8, 8)), **stored)
    stack = cellsieve.open_image(tmp_path / "a.tif")
    # A TIFF holds its resolution as a fraction, which older versions of tifffile round.
    assert (*stack.voxel_um, stack.interval_s) == pytest.approx((2, 0.5, 0.25, 90))


@pytest.mark.parametrize(("per_inch", "voxel"), [(72, None), (300, None), (254000, (0.1, 0.1))])
def test_a_print_resolution_is_no_calibration(tmp_path, per_inch, voxel):
    tifffile.imwrite(tmp_path / "a.tif", pixels((8, 8)), resolution=(per_inch, per_inch))
    assert cellsieve.open_image(tmp_path / "a.tif").voxel_um == voxel


def test_options_override_the_file(rods_file):
    stack = cellsieve.open_image(rods_file, axes="ZYX", voxel_um=(2, 0.3, 0.3))
    assert (stack.axes, stack.voxel_um, stack.interval_s) == ("ZYX", (2, 0.3, 0.3), None)
    with pytest.raises(InputError, match="three numbers"):
        cellsieve.open_image(rods_file, axes="ZYX", voxel_um=(0.3,))


@pytest.mark.parametrize(
    "kind",
    [
        {"imagej": True},
        {"imagej": True, "compression": "zlib"},
        {"ome": True},
        {},
        {"compression": "lzw"},
        {"metadata": None},
        {"metadata": None, "compression": "zlib"},
    ],
    ids=str,
)
@pytest.mark.parametrize("kept", [0.001, 0.3, 0.6, 0.85])
def test_a_cut_off_tiff_is_never_read_as_a_shorter_movie(tmp_path, kind, kept):
    path = tmp_path / "cut.tif"
    tifffile.imwrite(path, pixels((6, 64, 64)), **({"metadata": {"axes": "TYX"}} | kind))
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(InputError, match=r"cut\.tif is damaged or cut off"):
        np.asarray(cellsieve.open_image(path, axes="TYX").data)


def header_only_zarr(path, shape):
    axes = [{"name": axis} for axis in "tzyx"]
    metadata = {"multiscales": [{"axes": axes, "datasets": [{"path": "0"}]}]}
    group = zarr.create_group(path, zarr_format=2, attributes=metadata)
    return group.create_array("0", shape=shape, chunks=(1, 1, 64, 64), dtype="u2")


@pytest.mark.parametrize(
    ("shape", "what"),
    [
        ((10**9, 1, 64, 64), "frames"),
        ((1, 1, 10**6, 10**6), "pixels in a plane"),
        ((1, 10**5, 2048, 2048), "voxels in a frame"),
        ((10**5, 10**5, 64, 64), "planes"),
    ],
)
@pytest.mark.parametrize(
    "use", [cellsieve.info, cellsieve.mamle, lambda path: cellsieve.score(path, path)]
)
def test_a_header_past_the_limits_is_refused(tmp_path, shape, what, use):
    header_only_zarr(tmp_path / "a.zarr", shape)
    with pytest.raises(InputError, match=f"{what}, and the limit is"):
        use(tmp_path / "a.zarr")


def test_a_png_header_past_the_limits_is_refused(tmp_path):
    path = tmp_path / "huge.png"
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n" + struct.pack(">I4sIIBB", 13, b"IHDR", 10**6, 10**6, 8, 0)
    )
    with pytest.raises(InputError, match="1,000,000,000,000 pixels in a plane"):
        cellsieve.score(path, path)


def test_a_long_light_sheet_movie_is_within_the_limits(tmp_path):
    header_only_zarr(tmp_path / "a.zarr", (20_000, 500, 2048, 2048))
    assert cellsieve.info(tmp_path / "a.zarr")["sizes"]["T"] == 20_000


def test_a_frame_too_large_for_memory_is_refused_from_its_header(tmp_path):
    header_only_zarr(tmp_path / "a.zarr", (1, 16, 65_000, 65_000))
    with pytest.raises(InputError, match=r"65000 x 65000 needs about [\d.]+ GB"):
        cellsieve.mamle(tmp_path / "a.zarr")


@pytest.mark.parametrize("chunk", [b"", b"not a chunk"])
def test_a_damaged_chunk_is_named(tmp_path, chunk):
    header_only_zarr(tmp_path / "a.zarr", (2, 1, 64, 64))[:] = 7
    (tmp_path / "a.zarr/0/1.0.0.0").write_bytes(chunk)
    with pytest.raises(InputError, match=r"a\.zarr is damaged"):
        cellsieve.open_image(tmp_path / "a.zarr").frame(1)


@pytest.mark.parametrize("pixel", [352.78, 84.667])
def test_a_print_resolution_that_was_converted_to_ome_is_no_calibration(tmp_path, pixel):
    metadata = {"PhysicalSizeX": pixel, "PhysicalSizeY": pixel}
    tifffile.imwrite(tmp_path / "a.ome.tif", pixels((8, 8)), metadata=metadata)
    assert cellsieve.open_image(tmp_path / "a.ome.tif").voxel_um is None


@pytest.mark.parametrize(
    ("voxel", "cause"),
    [
        ((1000, 500, 500), "nanometres"),
        ((200, 65, 65), "nanometres"),
        ((1e-6, 5e-7, 5e-7), "metres"),
        ((300, 0.1, 0.1), "units differ"),
    ],
)
def test_a_voxel_size_in_another_unit_is_named(voxel, cause):
    stack = cellsieve.open_image(pixels((4, 16, 16)), axes="ZYX", voxel_um=voxel)
    labels = np.ones((4, 16, 16), int)
    for use in (
        lambda: cellsieve.mamle(stack),
        lambda: cellsieve.measure(stack, labels),
        lambda: cellsieve.train([(stack, labels)], "agita"),
    ):
        with pytest.raises(InputError, match=f"{cause}.*--voxel-size"):
            use()


@pytest.mark.parametrize("form", ["", "t*.tif"])
def test_a_file_per_time_point_is_read_in_numeric_order(tmp_path, form):
    data = pixels((12, 2, 8, 8))
    for t, frame in enumerate(data):
        tifffile.imwrite(tmp_path / f"t{t}.tif", frame, imagej=True, metadata={"axes": "ZYX"})
    (tmp_path / "notes.txt").touch()
    (tmp_path / "._t0.tif").touch()
    stack = cellsieve.open_image(tmp_path / form)
    assert stack.axes == "TZYX"
    np.testing.assert_array_equal(stack.data, data)


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_ome_zarr_is_read_at_full_resolution(tmp_path, zarr_format):
    axes = [
        {"name": "t", "type": "time", "unit": "minute"},
        {"name": "c", "type": "channel"},
        *({"name": name, "type": "space", "unit": "nanometer"} for name in "yx"),
    ]
    levels = [
        {"path": f"s{n}", "coordinateTransformations": [{"type": "scale", "scale": [2, 1, s, s]}]}
        for n, s in enumerate((100, 200))
    ]
    metadata = {"multiscales": [{"axes": axes, "datasets": levels}]}
    metadata["omero"] = {"channels": [{"label": "DAPI"}, {"label": "GFP"}]}
    attributes = {"ome": metadata} if zarr_format == 3 else metadata
    group = zarr.create_group(tmp_path / "a.zarr", zarr_format=zarr_format, attributes=attributes)
    group.create_array("s0", data=pixels((3, 2, 8, 8)))
    stack = cellsieve.open_image(tmp_path / "a.zarr", channel="GFP")
    assert (stack.axes, stack.voxel_um, stack.interval_s) == ("TCYX", (0.1, 0.1), 120)
    np.testing.assert_array_equal(stack.frame(2).channels[1], pixels((3, 2, 8, 8))[2, 1])


def test_czi_scenes_are_read_with_their_calibration(tmp_path):
    czi = pytest.importorskip("pylibCZIrw.czi")
    data = pixels((2, 3, 8, 6))
    with czi.create_czi(str(tmp_path / "a.czi")) as file:
        for scene, z in np.ndindex(2, 3):
            file.write(data[scene, z, ..., None], (10 * scene, 0), {"Z": z}, scene=scene)
        file.write_metadata(scale_x=2e-7, scale_y=2e-7, scale_z=1e-6)
    stack = cellsieve.open_image(tmp_path / "a.czi", scene=1)
    assert (stack.axes, stack.voxel_um) == ("ZYX", (1, 0.2, 0.2))
    np.testing.assert_array_equal(stack.data, data[1])
    with pytest.raises(InputError, match="no scene 2"):
        cellsieve.open_image(tmp_path / "a.czi", scene=2)


@pytest.mark.parametrize("suffix", [".tif", ".lsm", ".png", ".nd2", ".czi", ".lif"])
def test_a_file_that_is_no_image_is_named(tmp_path, suffix):
    (tmp_path / f"a{suffix}").write_text("These are my notes, not pixels." * 9)
    with pytest.raises(InputError, match=f"a{suffix}"):
        cellsieve.open_image(tmp_path / f"a{suffix}")


@given(st.integers(0, 3), st.lists(st.integers(-3, 2) | st.slices(3), max_size=4).map(tuple))
def test_blocks_index_like_an_array(leading, index):
    data = pixels((3, 4, 3, 5))
    blocks = BlockArray("a", data.shape, data.dtype, leading, data.__getitem__)
    np.testing.assert_array_equal(blocks[index], data[index], strict=True)


def test_lsm_is_read_with_its_calibration_and_without_its_thumbnails(tmp_path):
    data = pixels((2, 3, 16, 12), np.uint8)
    info = np.zeros(1, np.dtype(tifffile.TIFF.CZ_LSMINFO))
    fields = {"MagicNumber": 0x0400494C, "StructureSize": info.nbytes, "ScanType": 6}
    fields |= {"DimensionX": 12, "DimensionY": 16, "DimensionZ": 3, "DimensionTime": 2}
    fields |= {"DimensionChannels": 1, "TimeIntervall": 30}
    fields |= {"VoxelSizeX": 2e-7, "VoxelSizeY": 2e-7, "VoxelSizeZ": 1e-6}
    # The blocks that the header points to are put after the pixels, at a fixed place.
    fields |= {"OffsetTimeStamps": 9000, "OffsetChannelColors": 9024}
    blocks = struct.pack("<ii2d", 24, 2, 100, 145)
    blocks += struct.pack("<6I4BI4s", 36, 1, 1, 24, 28, 0, 0, 255, 0, 0, 4, b"Ch1")
    for name, value in fields.items():
        info[name] = value
    tags = [(34412, "B", info.nbytes, info.tobytes(), True)]
    with tifffile.TiffWriter(tmp_path / "a.lsm") as file:
        for plane in data.reshape(-1, 16, 12):
            file.write(plane, metadata=None, extratags=tags)
            file.write(pixels((4, 4, 3), "u1").T, metadata=None, subfiletype=1, photometric="rgb")
    (tmp_path / "a.lsm").write_bytes((tmp_path / "a.lsm").read_bytes().ljust(9000, b"\0") + blocks)
    stack = cellsieve.open_image(tmp_path / "a.lsm")
    assert (stack.axes, stack.voxel_um, stack.interval_s) == ("TZYX", (1, 0.2, 0.2), 45)
    assert stack.channel_names == ("Ch1",)
    assert cellsieve.info(stack)["scenes"] == 1
    np.testing.assert_array_equal(stack.data, data)


def test_a_voxel_size_typed_from_x_to_z_is_refused():
    with pytest.raises(InputError, match=r"did you mean 1\.0,0\.2,0\.2"):
        cellsieve.open_image(np.zeros((3, 8, 8)), axes="ZYX", voxel_um=(0.2, 0.2, 1))
