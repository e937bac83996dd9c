"""ND2 through a stand-in for the library's file, and LIF and CZI through files made here."""

import struct
from types import SimpleNamespace as Fields
from unittest import mock

import numpy as np
import pytest

import cellsieve
from cellsieve import InputError


def pixels(*shape, dtype="u2"):
    return np.random.default_rng(0).integers(1, 200, shape).astype(dtype)


class Nd2:
    """Answers as `nd2.ND2File` does. `frames` has the loops' axes, then Y, X, channel, sample."""

    def __init__(self, loops, frames, *, legacy=False, pixel=0.2, taken=None, lost=(), ms=None):
        *counts, height, width, channels, self.components_per_channel = frames.shape
        self._frames, self._lost = frames.reshape(-1, *frames.shape[-4:]), lost
        self._ms, self.is_legacy, self.dtype = ms or [], legacy, frames.dtype
        sizes = dict(zip(loops, counts, strict=True)) | {"C": channels, "Y": height, "X": width}
        self.sizes = {axis: size for axis, size in sizes.items() if size > 1}
        self.attributes = Fields(
            channelCount=channels,
            heightPx=height,
            widthPx=width,
            sequenceCount=taken or len(self._frames),
        )
        volume = Fields(axesCalibrated=(bool(pixel),) * 3, axesCalibration=(pixel or 1.0,) * 3)
        names = ("Phase", "GFP")[:channels]
        self.metadata = Fields(
            channels=[Fields(channel=Fields(name=name), volume=volume) for name in names]
        )
        known = {
            "T": Fields(
                type="TimeLoop", parameters=Fields(periodMs=7000, periodDiff=Fields(avg=0))
            ),
            "Z": Fields(type="ZStackLoop", parameters=Fields(stepUm=-0.5)),
        }
        self.experiment = [known[axis] for axis in loops if axis in known]

    def read_frame(self, number):
        frame = self._frames[number] * (number not in self._lost)
        frame.flags.writeable = self.is_legacy or number in self._lost
        return frame.transpose(2, 0, 1, 3).squeeze()

    def frame_metadata(self, number):
        if self.is_legacy:
            return {"TimeMSec": self._ms[number], "TimeAbsolute": 2460000.0}
        time = Fields(relativeTimeMs=self._ms[number], absoluteJulianDayNumber=2460000.0)
        return Fields(channels=[Fields(time=time)])

    def close(self):
        pass


@pytest.fixture
def open_nd2(tmp_path, monkeypatch):
    def opened(file, **options):
        monkeypatch.setattr(pytest.importorskip("nd2"), "ND2File", lambda path: file)
        (tmp_path / "a.nd2").touch()
        return cellsieve.open_image(tmp_path / "a.nd2", **options)

    return opened


@pytest.mark.parametrize("legacy", [False, True])
def test_an_nd2_position_has_its_own_pixels_and_achieved_times(open_nd2, legacy):
    frames, ms = pixels(3, 2, 4, 6, 8, 2, 1), [10 * n**2 for n in range(24)]
    stack = open_nd2(Nd2("TPZ", frames, legacy=legacy, ms=ms), scene=1)
    assert (stack.axes, stack.voxel_um) == ("TZCYX", (0.5, 0.2, 0.2))
    assert (stack.times_s, stack.channel_names) == ((0, 1.28, 3.84), ("Phase", "GFP"))
    np.testing.assert_array_equal(stack.data, np.moveaxis(frames[:, 1, ..., 0], -1, 2))


def test_a_legacy_nd2_keeps_the_phases_that_its_library_does_not_count(open_nd2):
    file = Nd2("TZ", frames := pixels(5, 2, 6, 8, 1, 1), legacy=True)
    file.sizes["T"] = 3
    np.testing.assert_array_equal(open_nd2(file).data[...], frames[..., 0, 0])


@pytest.mark.parametrize("legacy", [False, True])
def test_an_nd2_without_calibration_or_stamps(open_nd2, legacy):
    stack = open_nd2(Nd2("T", pixels(3, 6, 8, 1, 1), legacy=legacy, pixel=None))
    assert (stack.voxel_um, stack.times_s, stack.interval_s) == (None, None, 7)


def test_an_nd2_ends_where_it_was_stopped_and_a_lost_frame_is_never_zeros(open_nd2):
    stack = open_nd2(Nd2("TZ", pixels(9, 3, 6, 8, 1, 1), taken=8, lost=[4]))
    assert (stack.geometry.frame_count, stack.missing) == (2, ())
    with pytest.raises(InputError, match=r"a\.nd2 is damaged.*frame 4 is missing"):
        stack.frame(1)


@pytest.mark.parametrize("samples", [3, 4])
def test_nd2_colours(open_nd2, samples):
    frames = pixels(6, 8, 2, samples)
    picture, both = open_nd2(Nd2("", frames[:, :, :1])), open_nd2(Nd2("", frames))
    assert (picture.rgb, both.rgb, both.channel_names[samples]) == (True, False, "GFP red")
    np.testing.assert_array_equal(picture.data, frames[:, :, 0])
    np.testing.assert_array_equal(both.data, np.moveaxis(frames.reshape(6, 8, -1), -1, 0))


def write_lif(path, data, axes, seconds=(), dyes=("", "")):
    """Write one image whose voxel is 0.25 um along X, 0.5 along Y and 2 along Z."""
    kinds = {"X": (1, 25e-8), "Y": (2, 5e-7), "Z": (3, 2e-6), "T": (4, 9), "M": (10, 1)}
    dimensions = "".join(
        f'<DimensionDescription DimID="{kinds[axis][0]}" NumberOfElements="{size}" Origin="0" '
        f'Length="{kinds[axis][1] * (size - 1)}" Unit="m" BytesInc="{stride}" BitInc="0"/>'
        for axis, size, stride in zip(axes, data.shape, data.strides, strict=True)
        if axis != "C"
    )
    channels = "".join(
        '<ChannelDescription DataType="0" ChannelTag="0" Resolution="16" Min="0" Max="1" Unit="" '
        f'NameOfMeasuredQuantity="" LUTName="{colour}" IsLUTInverted="0" BitInc="0" '
        f'BytesInc="{n * data.strides[axes.index("C")]}"><ChannelProperty><Key>DyeName</Key>'
        f"<Value>{dye}</Value></ChannelProperty></ChannelDescription>"
        for n, (colour, dye) in enumerate(zip(("Green", "Red"), dyes, strict=True))
    )
    stamps = " ".join(f"{132 * 10**15 + second * 10**7:x}" for second in seconds)
    xml = (
        '<LMSDataContainerHeader Version="2"><Element Name="a"><Children><Element Name="b"><Data>'
        f"<Image><ImageDescription><Channels>{channels}</Channels><Dimensions>{dimensions}"
        f"</Dimensions></ImageDescription><TimeStampList>{stamps}</TimeStampList></Image></Data>"
        f'<Memory Size="{data.nbytes}" MemoryBlockID="M"/></Element></Children></Element>'
        "</LMSDataContainerHeader>"
    )
    head = struct.pack("<IIBI", 0x70, 2 * len(xml) + 5, 0x2A, len(xml)) + xml.encode("utf-16le")
    block = struct.pack("<IIBQBI", 0x70, 16, 0x2A, data.nbytes, 0x2A, 1) + "M".encode("utf-16le")
    path.write_bytes(head + block + data.tobytes())
    pytest.importorskip("liffile")
    return path


def test_a_lif_tile_has_its_own_pixels_and_achieved_times(tmp_path):
    data = pixels(3, 2, 4, 2, 6, 8)
    seconds = [n**2 for n in range(48)]
    path = write_lif(tmp_path / "a.lif", data, "TMZCYX", seconds, ("Leica/EGFP", "mCherry"))
    stack = cellsieve.open_image(path, scene=1)
    assert (stack.axes, stack.voxel_um) == ("TZCYX", (2, 0.5, 0.25))
    assert (stack.times_s, stack.channel_names) == ((0, 512, 1536), ("EGFP", "mCherry"))
    np.testing.assert_array_equal(stack.data, data[:, 1])


def test_a_lif_xz_scan_without_stamps_or_dyes(tmp_path):
    stack = cellsieve.open_image(write_lif(tmp_path / "a.lif", pixels(3, 2, 6, 8), "TCZX"))
    assert (stack.axes, stack.voxel_um, stack.interval_s) == ("TCYX", (2, 0.25), 9)
    assert stack.channel_names == ("Green", "Red")


def test_a_cut_off_lif_is_refused(tmp_path):
    path = write_lif(tmp_path / "a.lif", pixels(3, 2, 6, 8), "TCYX")
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(InputError, match=r"a\.lif is damaged or cut off"):
        np.asarray(cellsieve.open_image(path).data)


def write_czi(path, planes, **metadata):
    """Write pairs of a place and its pixels. The library's writer would drop axes such as V."""
    czi = pytest.importorskip("pylibCZIrw.czi")
    whole = staticmethod(lambda place, scene: {"T": 0, "Z": 0, "C": 0, "S": scene} | place)
    with (
        mock.patch.object(czi.CziWriter, "_create_plane", whole),
        czi.create_czi(str(path)) as file,
    ):
        for place, plane in planes:
            file.write(np.atleast_3d(plane), plane=place)
        file.write_metadata(**metadata)
    return path


def test_czi_channels_of_different_depths_keep_their_values_and_names(tmp_path):
    planes = [pixels(6, 8, dtype="u1"), pixels(6, 8) + 1000]
    places = [({"C": c}, plane) for c, plane in enumerate(planes)]
    path = write_czi(tmp_path / "a.czi", places, channel_names={0: "TL", 1: "GFP"})
    np.testing.assert_array_equal(cellsieve.open_image(path).data, planes)
    assert cellsieve.info(path)["channel_names"] == ["TL", "GFP"]


@pytest.mark.parametrize("axis", "VHI")
def test_czi_views_are_scenes(tmp_path, axis):
    views = pixels(3, 6, 8)
    path = write_czi(tmp_path / "a.czi", [({axis: n}, view) for n, view in enumerate(views)])
    assert cellsieve.info(path)["scenes"] == 3
    np.testing.assert_array_equal(cellsieve.open_image(path, scene=2).data, views[2])


def test_each_colour_of_each_czi_channel_is_a_channel(tmp_path):
    bgr = pixels(2, 6, 8, 3, dtype="u1")
    stack = cellsieve.open_image(
        write_czi(tmp_path / "a.czi", [({"C": c}, bgr[c]) for c in (0, 1)])
    )
    np.testing.assert_array_equal(stack.data, np.moveaxis(bgr[..., ::-1], -1, 1).reshape(6, 6, 8))


def test_a_czi_that_starts_late_has_a_gap_and_was_stopped(tmp_path):
    if not hasattr(pytest.importorskip("pylibCZIrw.czi").CziReader, "enumerate_subblocks"):
        pytest.skip("the library lists its tiles from version 6")
    places = [(t, z) for t in (5, 6, 8) for z in (0, 1)] + [(9, 0)]
    planes = [({"T": t, "Z": z}, np.full((6, 8), t, "u2")) for t, z in places]
    stack = cellsieve.open_image(write_czi(tmp_path / "a.czi", planes))
    assert (stack.data[:, 1, 0, 0].tolist(), stack.missing) == ([5, 6, 0, 8], (2,))


def test_czi_stamps_are_read_from_their_attachment(tmp_path):
    path = write_czi(tmp_path / "a.czi", [({"T": t}, pixels(6, 8)) for t in range(3)])
    file = bytearray(path.read_bytes())
    directory = len(file)
    entry = struct.pack("<2s10xq20x8s80x", b"A1", directory + 288 + 128, b"CZTIMS")
    file += struct.pack("<16sqqi252x", b"ZISRAWATTDIR", 384, 384, 1) + entry
    file += struct.pack("<288xii3d", 32, 3, 100, 160, 280)
    file[104:112] = struct.pack("<q", directory)
    path.write_bytes(file)
    assert cellsieve.open_image(path).times_s == (0, 60, 180)
