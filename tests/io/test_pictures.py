"""PNG, JPEG and BMP, as images and as labels."""

import numpy as np
import pytest
import tifffile
from PIL import Image

import cellsieve
from cellsieve import InputError

RAMP = np.add.outer(np.arange(32), np.arange(48)).astype("u1") * 3
LABELS = np.zeros((32, 48), "u1")
LABELS[2:12, 2:12], LABELS[2:12, 12:22], LABELS[20:30, 30:40] = 1, 2, 3


def with_palette(indices, colours):
    image = Image.fromarray(indices)
    image.putpalette(np.ravel(colours).tolist())
    return image


@pytest.mark.parametrize("name", ["a.jpg", "a.JPEG", "a.bmp", "a.png"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_picture_is_read_whatever_its_ending_says(tmp_path, name, mode):
    for kind in ("JPEG", "BMP", "PNG"):
        Image.fromarray(RAMP).convert(mode).save(tmp_path / name, kind, quality=95)
        frame = cellsieve.open_image(tmp_path / name).frame()
        np.testing.assert_allclose(frame.channels[-1], RAMP, atol=3)


@pytest.mark.parametrize("mode", ["1", "LA", "P"])
def test_rarer_kinds_of_png_give_their_brightness(tmp_path, mode):
    image = Image.fromarray(RAMP).convert(mode)
    image.save(tmp_path / "a.png")
    found = cellsieve.open_image(tmp_path / "a.png").frame().channels[0]
    np.testing.assert_array_equal(found, image.convert("L"))


@pytest.mark.parametrize("name", ["a.jpg", "a.bmp", "a.png"])
def test_a_cut_off_picture_is_refused(tmp_path, name):
    path = tmp_path / name
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64), "u1")).save(path)
    path.write_bytes(path.read_bytes()[:-900])
    with pytest.raises(InputError, match="damaged or cut off"):
        cellsieve.open_image(path).frame()


SAVED_LABELS = {
    "palette": with_palette(LABELS, np.random.default_rng(0).integers(0, 255, 768)),
    "one colour twice": with_palette(LABELS, [(0, 0, 0), (9, 0, 0), (9, 0, 0), (0, 9, 0)]),
    "sorted palette": with_palette(3 - LABELS, [(0, 0, 9), (0, 9, 0), (9, 0, 0), (0, 0, 0)]),
    "grey as colour": Image.fromarray(LABELS).convert("RGBA"),
}


@pytest.mark.parametrize("kind", SAVED_LABELS)
def test_labels_are_the_same_objects_however_a_png_holds_them(tmp_path, kind):
    for folder in ("images", "masks"):
        (tmp_path / folder).mkdir()
    SAVED_LABELS[kind].save(mask := tmp_path / "masks" / "a.png")
    image = np.random.default_rng(0).poisson(20 + 100 * (LABELS > 0)).astype("u2")
    tifffile.imwrite(tmp_path / "images" / "a.tif", image)
    assert cellsieve.score(mask, LABELS).f1 == 1
    assert cellsieve.score(cellsieve.measure(image, mask), LABELS).f1 == 1
    assert cellsieve.train(tmp_path, "mamle").object_count == 3


def test_labels_in_colours_or_as_jpeg_are_refused(tmp_path):
    SAVED_LABELS["palette"].convert("RGB").save(tmp_path / "a.png")
    Image.fromarray(LABELS).save(tmp_path / "a.jpg")
    for name, cause in (("a.png", "colour picture"), ("a.jpg", "JPEG changes")):
        with pytest.raises(InputError, match=cause):
            cellsieve.score(tmp_path / name, LABELS)
