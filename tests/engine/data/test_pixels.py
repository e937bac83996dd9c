import io

import numpy as np
import pytest
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from cellsieve.engine.data.frame import Frame
from cellsieve.engine.measure.table import measure_objects

Y, X = np.indices((96, 96))
DISC = np.hypot(Y - 48, X - 48)


def specimen(seed=0, slices=6):
    light = 104 + ndimage.gaussian_filter(40.0 * (np.hypot(Y % 32 - 16, X % 32 - 16) < 7), 1)
    return np.random.default_rng(seed).normal(light, 2, (slices, 96, 96)).astype("u2")


def frame_of(*channels):
    return Frame(channels, (1.0,) * channels[0].ndim)


def where(*index):
    mask = np.zeros((6, 96, 96), bool)
    mask[index] = True
    return mask


BLANKS = {
    "shifted": np.broadcast_to((Y < 6) | (X < 3), (6, 96, 96)),
    "shifted by slice": np.array([94 - 2 * z < X for z in range(6)]),
    "turned": np.broadcast_to(abs(Y - 48) + abs(X - 48) > 60, (6, 96, 96)),
    "missing tile": where(slice(None), slice(48), slice(48)),
    "tilted": np.array([[2, 12, 40, 96, 40, 12][z] <= X for z in range(6)]) | where(0),
    "first slices": where(slice(2)),
    "dropped slice": where(3),
}


@pytest.mark.parametrize("fill", [0, 255, np.nan])
@pytest.mark.parametrize("name", BLANKS)
def test_a_filled_part_is_blank_and_makes_no_edge(name, fill):
    blank, pixels = BLANKS[name], specimen()
    frame = frame_of(np.where(blank, fill, pixels))
    np.testing.assert_array_equal(frame.invalid(0), blank)
    assert (frame.blank & blank).sum() > 0.9 * blank.sum()
    np.testing.assert_array_equal(frame.image[~blank], pixels[~blank] - pixels[~blank].min())
    assert abs(np.median(frame.image[blank]) - np.median(frame.image[~blank])) < 10


@pytest.mark.parametrize("place", [np.s_[32:64, 32:64], np.s_[:30, 32:64], np.s_[:, 29:35]])
def test_a_tile_that_stitching_left_out_is_blank(place):
    lost = where(slice(None), *place)
    np.testing.assert_array_equal(frame_of(specimen() * ~lost).invalid(0), lost)


def test_a_mosaic_of_any_outline_and_with_gaps_has_a_border():
    tiles = np.array([[1, 0, 1, 0, 1, 0, 1], [1, 1, 1, 1, 1, 0, 0], [0, 1, 0, 1, 0, 0, 1]])
    canvas = np.kron(tiles, specimen()[0])
    np.testing.assert_array_equal(frame_of(canvas).invalid(0), canvas == 0)


def test_the_ripples_of_a_spline_are_part_of_the_border():
    turned = ndimage.rotate(1.0 * specimen()[0], 17, order=3, mode="grid-constant")
    moved = ndimage.shift(1.0 * specimen()[0], (3.4, -2.6), order=3, mode="grid-constant")
    for pixels in turned, moved:
        assert pixels[~frame_of(pixels).invalid(0)].min() > 85


@pytest.mark.parametrize("side", [3, 5, 8, 12])
def test_a_wide_and_uneven_hot_patch_is_mended(side):
    hot = where(slice(None), slice(26, 26 + side), slice(26, 26 + side))
    pixels = np.where(hot, np.random.default_rng(0).integers(900, 60000, hot.shape), specimen())
    np.testing.assert_array_equal(frame_of(pixels).invalid(0), hot)


def test_a_crowded_picture_in_a_border_has_its_own_background():
    labels = np.pad((np.hypot(Y % 32 - 16, X % 32 - 16) < 11), 40).astype(np.uint32)
    table = measure_objects(frame_of(np.pad(specimen()[0], 40)), labels, "nuclear")
    assert table["background_c0"].item() == pytest.approx(104, abs=3)


def test_a_small_picture_on_a_wide_canvas_has_a_border():
    canvas = np.pad(specimen()[0], 150)
    np.testing.assert_array_equal(frame_of(canvas).invalid(0), canvas == 0)


@pytest.mark.parametrize("line", [np.s_[:, 36], np.s_[:, 0], np.s_[50:52]])
def test_a_hot_row_or_column_is_mended(line):
    hot = where(slice(None), *np.index_exp[line])
    frame = frame_of(np.where(hot, 4095, specimen()))
    np.testing.assert_array_equal(frame.invalid(0), hot)
    assert frame.image.max() < 60


def test_the_fringe_that_interpolation_darkens_is_invalid():
    turned = ndimage.rotate(specimen(), 10, axes=(1, 2), order=1, mode="grid-constant")
    assert np.mean(turned[~frame_of(turned).invalid(0)] < 90) < 0.002


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("value", [0, 400, 65535])
def test_hot_and_dead_clusters_are_mended(seed, value):
    clean = specimen(seed)
    hot = np.random.default_rng(seed).random(clean.shape) < 0.002
    hot[:, 5, 5:7] = hot[:, 14:17, 46:49] = hot[2, :2, -2:] = True
    frame = frame_of(np.where(hot, value, clean), clean)
    assert (frame.invalid(0) ^ hot).sum() <= (0 if value == 65535 else 0.1 * hot.sum())
    assert frame.blank is None
    assert frame.invalid(1) is None
    if value == 65535:
        assert np.quantile(abs(frame.image - frame_of(clean).image)[hot], 0.9) < 8


def test_one_hot_pixel_in_sixty_is_mended():
    hot = np.random.default_rng(0).random((96, 96)) < 1 / 60
    np.testing.assert_array_equal(frame_of(np.where(hot, 4095, specimen()[0])).invalid(0), hot)


def backgrounds():
    rng = np.random.default_rng(0)
    spots = ndimage.gaussian_filter(5000.0 * ((Y % 40 == 9) & (X % 40 == 9)), 0.8)
    return {
        "clean": specimen(),
        "clipped": specimen().clip(110) - 110,
        "empty slices on a zero background": (specimen().clip(115) - 115) * ~where(slice(2)),
        "one nucleus on zeros": rng.poisson(ndimage.gaussian_filter(400.0 * (DISC < 40), 1)),
        "a drawn square": 9 * (np.maximum(abs(Y - 48), abs(X - 48)) < 30),
        "sharp foci": rng.poisson(10 + spots),
        "sharp foci in a specimen": rng.poisson(specimen()[0] + 20 * spots),
        "drawn nuclei of two sizes": rng.poisson(
            10 + 400 * ((DISC < 7.5) | (np.hypot(Y - 15, X - 15) < 4))
        ),
        "a bright wall": rng.poisson(10 + ndimage.gaussian_filter(5000.0 * (X == 40), 0.8)),
        "level": np.zeros((3, 40, 40)),
    }


@pytest.mark.parametrize("name", backgrounds())
def test_the_specimen_and_its_background_are_valid(name):
    assert frame_of(backgrounds()[name]).invalid(0) is None


@pytest.mark.parametrize("top", [255, 65535])
def test_a_scale_bar_with_its_lettering_is_mended(top):
    mark = where(slice(None), slice(90, 94), slice(50, 90))
    mark[:, 62:67, 64] = True
    frame = frame_of(np.where(mark, top, specimen()))
    np.testing.assert_array_equal(frame.invalid(0), mark)
    assert frame.image.max() == np.ptp(specimen())


@pytest.mark.parametrize("ink", ["white", "black", "yellow", "red", (200, 200, 200)])
@pytest.mark.parametrize("quality", [None, 92])
def test_a_bar_and_smoothed_lettering_of_any_colour_are_mended(ink, quality):
    clean = np.tile(specimen()[0], (3, 3)).astype("u1")
    clean[:32] = clean[-64:] = np.random.default_rng(1).normal(104, 2, clean.shape[1])
    picture = Image.fromarray(clean).convert("RGB")
    pen, font = ImageDraw.Draw(picture), ImageFont.truetype(findfont("DejaVu Sans"), 18)
    pen.rectangle([180, 240, 260, 243], ink)
    pen.text((195, 250), "5 µm", ink, font)
    if isinstance(ink, str):  # Lettering alone is sought only in the extreme values.
        pen.text((8, 6), "00:15 min", ink, font)
    picture.save(file := io.BytesIO(), "JPEG" if quality else "PNG", quality=quality, subsampling=0)
    colours = np.moveaxis(np.array(Image.open(file)), -1, 0)
    invalid = Frame(tuple(colours), (1.0, 1.0), channel=None).faults(None).invalid
    assert invalid[(abs(colours - clean.astype(int)) > 60).any(axis=0)].mean() > 0.95
    assert not invalid[32:-64].any()


def test_a_saturated_cell_and_drawn_squares_are_no_scale_bars():
    glare = ndimage.gaussian_filter(900.0 * (DISC < 5), 1)
    square = (abs(Y - 48) < 4) & (abs(X - 48) < 4)
    noise = np.random.default_rng(0).normal(100, 2, square.shape)
    for pixels in (
        np.minimum(specimen()[0] + glare, 255),
        np.where(square, 255, noise),
        np.where(square, 255, 200 * (np.hypot(Y - 20, X - 20) < 7)),
    ):
        assert frame_of(pixels).invalid(0) is None
