"""Training from masks, and from clicks of which some fail."""

import imagecodecs
import numpy as np
import pytest
import tifffile

import cellsieve
from cellsieve import Click, InputError, InputWarning
from cellsieve.engine.pipeline import Method
from cellsieve.engine.training.clicks import GUIDING_SAMPLES

Y, X = np.indices((48, 96))
LABELS = sum(n * (np.hypot(Y - 24, X - x) < 7) for n, x in ((1, 16), (2, 40), (3, 64)))
IMAGE = (100 * (LABELS > 0) + np.random.default_rng(0).normal(50, 2, Y.shape)).astype(np.uint8)


def folder_with(tmp_path, files):
    for name, pixels in ({"images/a.tif": IMAGE} | files).items():
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        if isinstance(pixels, bytes):
            path.write_bytes(pixels)
        elif path.suffix == ".png":
            path.write_bytes(imagecodecs.png_encode(pixels))
        else:
            tifffile.imwrite(path, pixels)
    return tmp_path


@pytest.mark.parametrize(
    ("name", "mask"),
    [
        ("a.tif", LABELS.astype(np.int16)),
        ("a.png", (LABELS * 1000).astype(np.uint16)),
        ("a.ome.tif", LABELS.astype(np.float32)),
        ("a.TIFF", LABELS > 0),
        ("a.tif", (LABELS > 0) / 255),
        ("a.png", np.dstack([255 * (LABELS > 0)] * 3).astype(np.uint8)),
        ("a.tif", np.where(LABELS == 3, 1, LABELS).astype(np.uint8)[None]),
        ("a.tif", (LABELS * 1_000_000_000).astype(np.uint32)),
    ],
)
def test_a_mask_gives_the_same_objects_however_it_was_saved(tmp_path, name, mask):
    litter = {"images/._a.tif": b"\0", "masks/.DS_Store": b"\0", "masks/Thumbs.db": b"\0"}
    (box,) = cellsieve.train(folder_with(tmp_path, {f"masks/{name}": mask} | litter)).boxes
    assert (box.image, box.class_names) == ("a", ("nucleus",) * 3)
    assert sorted(box.labels[24, [16, 40, 64]]) == [1, 2, 3]
    np.testing.assert_array_equal(box.labels > 0, LABELS > 0)


@pytest.mark.parametrize("unknown", [-1, -7, np.nan])
def test_a_box_is_cut_to_the_judged_part_and_specks_are_not_judged(unknown):
    mask = np.where(X < 28, LABELS, unknown)
    mask[2, 2:4] = 1
    (box,) = cellsieve.train([(IMAGE, mask)], "mamle").boxes
    assert (box.class_names, box.bounds) == (("cell",), np.s_[0:48, 0:28])
    assert box.labels.shape[1] < 60
    assert box.labels[2, 2] == -1


def test_frames_and_slices_become_boxes_as_the_method_works():
    image, mask = np.tile(IMAGE, (2, 3, 1, 1)), np.tile(LABELS, (2, 3, 1, 1))
    mask[0] = -1
    (box,) = cellsieve.train([(image, mask)], axes="TZYX", voxel_um=(2, 1, 1)).boxes
    assert (box.t, box.labels.shape, box.spacing) == (1, (3, 48, 96), (2, 1, 1))
    swapped = [(image.swapaxes(0, 1), mask.swapaxes(0, 1))]
    boxes = cellsieve.train(swapped, "mamle", axes="ZTYX").boxes
    assert [(b.t, b.z, len(b.class_names)) for b in boxes] == [(1, z, 3) for z in range(3)]


def test_a_frame_with_no_object_is_pointed_out():
    pair = np.stack([IMAGE] * 2), np.stack([LABELS, 0 * LABELS])
    with pytest.warns(InputWarning, match="no object in 1 of its frames"):
        cellsieve.train([pair], axes="TYX")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "no folder named masks"),
        ({"masks/a.txt": b""}, "masks holds no file"),
        ({"masks/a.jpg": b""}, "JPEG changes the values"),
        ({"masks/a_mask.tif": LABELS}, "images/a.tif has no mask"),
        ({"masks/a.tif": LABELS, "masks/b.tif": LABELS}, "masks/b.tif has no image"),
        ({"masks/a.tif": LABELS, "masks/a.png": IMAGE}, "have the same name"),
        ({"masks/a.tif": LABELS.T}, r"masks/a.tif has the shape \(96, 48\)"),
        ({"masks/a.png": np.uint8(np.dstack([LABELS, Y, X]))}, "a.png is a colour picture"),
        ({"masks/a.tif": IMAGE / 255}, "masks/a.tif has fractions"),
        ({"masks/a.tif": 0 * LABELS}, "no mask holds an object"),
        ({"masks/a.tif": b"broken"}, "a.tif"),
    ],
)
def test_a_bad_folder_is_refused_with_the_cause(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        cellsieve.train(folder_with(tmp_path, files))


def test_bad_arrays_are_refused_with_the_cause():
    with pytest.raises(InputError, match=r"\[\(image, mask\), ...\]"):
        cellsieve.train((IMAGE, LABELS))
    with pytest.raises(InputError, match="has a voxel size"):
        cellsieve.train([(IMAGE, LABELS), (cellsieve.open_image(IMAGE, voxel_um=1), LABELS)])


def test_the_command_saves_a_folder_and_prints_the_estimate(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(Method, "estimate", lambda *_: cellsieve.TeachingEstimate(None, 0.9, 3))
    outcome = cli("train", folder_with(tmp_path, {"masks/a.tif": LABELS}), "-o", tmp_path / "m")
    assert outcome.out.startswith("3 objects from 1 box in ")
    assert outcome.out.endswith("\nEstimated F1 on 3 objects: 0.90\n")
    assert cellsieve.read_model(tmp_path / "m").object_count == 3


def test_failed_clicks_are_named_and_left_out(cli, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", IMAGE)
    tifffile.imwrite(tmp_path / "blank.tif", 0 * IMAGE)
    clicks, header = tmp_path / "clicks.csv", "image,y,x,class\n"
    bad = "blank.tif,9,9,n\na.tif,24,96,n\n"
    clicks.write_text(header + bad + "a.tif,24,16,n\na.tif,24,40,Not an object\n")
    outcome = cli("train", clicks, "-o", tmp_path / "model.json")
    assert (outcome.status, outcome.err.count("this click is left out")) == (0, 2)
    assert "warning: clicks.csv, row 2: there is no object at (9, 9)" in outcome.err
    assert "warning: clicks.csv, row 3: x is 96, outside a" in outcome.err
    with pytest.warns(InputWarning, match="left out"):
        model = cellsieve.train(clicks)
    assert [sample.class_name for sample in model.samples] == ["n", None]
    assert [kind.name for kind in model.classes] == ["n"]
    clicks.write_text(header + bad)
    with pytest.raises(InputError, match=r"no click can be used\. clicks\.csv, row 2"):
        cellsieve.train(clicks)


def test_the_work_for_a_click_does_not_grow_with_the_clicks_before_it(monkeypatch):
    sizes, sampler = [], Method.sampler

    def counting(method, frame, model):
        sizes.append(len(model.samples))
        return sampler(method, frame, model)

    monkeypatch.setattr(Method, "sampler", counting)
    count = GUIDING_SAMPLES + 3
    movie = cellsieve.open_image(np.stack([IMAGE] * count), axes="TYX")
    model = cellsieve.train([Click(movie, t, (24, 16), "n") for t in range(count)])
    assert (len(model.samples), max(sizes)) == (count, GUIDING_SAMPLES)
