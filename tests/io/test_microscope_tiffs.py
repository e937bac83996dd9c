"""MetaMorph stacks and NDTiff, written byte by byte as their makers describe them."""

import itertools
import json
import struct

import numpy as np
import pytest

import cellsieve

HEIGHT, WIDTH = 6, 8


def directory(at, pixels, *more):
    """Return the tags of a 16-bit plane that lies at `pixels`, as the last directory of a file."""
    sizes = (256, 4, 1, WIDTH), (257, 4, 1, HEIGHT), (258, 3, 1, 16), (262, 3, 1, 1)
    tags = *sizes, (273, 4, 1, pixels), (278, 4, 1, HEIGHT), (279, 4, 1, 2 * HEIGHT * WIDTH), *more
    listed = b"".join(struct.pack("<HHII", *tag) for tag in tags)
    return struct.pack("<2sHI", b"II", 42, at), struct.pack("<H", len(tags)) + listed + bytes(4)


@pytest.mark.parametrize("depth", [0, 15])
def test_a_metamorph_stack_has_its_calibration_and_times(tmp_path, depth):
    planes = np.arange(3 * HEIGHT * WIDTH, dtype="<u2").reshape(3, HEIGHT, WIDTH)
    each = [(depth, 10, 2460000, ms, 2460000, ms) for ms in (1000, 3000, 8000)]
    at = 8 + planes.nbytes
    values = struct.pack("<III4s", 1, 4, 3, b"um")  # A fraction, and a string with its length.
    settings = struct.pack("<8I", 3, 1, 4, at, 5, at, 6, at + 8)
    body = planes.tobytes() + values + settings + np.array(each, "<u4").tobytes()
    head, tags = directory(8 + len(body), 8, (33628, 4, 4, at + 16), (33629, 5, 3, at + 48))
    (tmp_path / "a.stk").write_bytes(head + body + tags)
    stack = cellsieve.open_image(tmp_path / "a.stk")
    np.testing.assert_array_equal(stack.data[...], planes)
    expected = ("ZYX", (1.5, 0.25, 0.25), None) if depth else ("TYX", (0.25, 0.25), (0, 2, 7))
    assert (stack.axes, stack.voxel_um, stack.times_s) == expected


def test_an_ndtiff_tile_is_a_scene_with_its_channel_names_and_times(tmp_path):
    summary = json.dumps({"ChNames": ["GFP", "DAPI"]}).encode()
    body = struct.pack("<5I", 483729, 3, 3, 2355492, len(summary)) + summary
    index, name, first = b"", b"a_NDTiffStack.tif", 8 + len(body)
    for value, (t, column, dye) in enumerate(itertools.product(range(3), (0, 1), ("DAPI", "GFP"))):
        axes = json.dumps({"time": t, "row": 0, "column": column, "channel": dye}).encode()
        plane = np.full((HEIGHT, WIDTH), value, "<u2").tobytes()
        note = json.dumps({"ElapsedTime-ms": 1000 * t * t, "PixelSizeUm": 0.3}).encode()
        at = 8 + len(body)
        index += struct.pack("<I", len(axes)) + axes + struct.pack("<I", len(name)) + name
        index += struct.pack("<8I", at, WIDTH, HEIGHT, 1, 0, at + len(plane), len(note), 0)
        body += plane + note
    head, tags = directory(8 + len(body), first, (51123, 2, len(note), at + len(plane)))
    (tmp_path / name.decode()).write_bytes(head + body + tags)
    (tmp_path / "NDTiff.index").write_bytes(index)
    stack = cellsieve.open_image(tmp_path / name.decode(), scene=1, channel="GFP")
    assert (stack.channel, stack.voxel_um, stack.times_s) == (1, (0.3, 0.3), (0, 1, 4))
    assert [channel[0, 0] for channel in stack.frame(2).channels] == [10, 11]
