"""Labels from other programs give a full result."""

from pathlib import Path

import imagecodecs
import numpy as np
import pandas as pd
import pytest
import tifffile
from hypothesis import given
from hypothesis.extra.numpy import arrays
from skimage.segmentation import relabel_sequential

import cellsieve
from cellsieve.engine.given.objects import numbered_objects

SAMPLES = Path(__file__).parents[2] / "sample_data"


def bars(count, length=30):
    """Bars 8 px high, with the values 10, 20 and so on."""
    labels = np.zeros((64, 64), np.uint16)
    for n in range(count):
        labels[2 + 12 * n : 10 + 12 * n, 4 : 4 + length] = 10 * (n + 1)
    return labels


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    (tifffile if path.suffix == ".tif" else imagecodecs).imwrite(path, pixels)


def counts(out):
    return pd.read_csv(out / "objects.csv").groupby("image").size().to_dict()


def test_values_that_repeat_between_frames_are_measured_and_tracked(tmp_path, cli):
    truth = tifffile.imread(SAMPLES / "colony_truth.tif")[:5]
    masks = np.stack([relabel_sequential(frame)[0] for frame in truth]).astype(np.uint16)
    image = tifffile.imread(SAMPLES / "colony.tif")[:5]
    tifffile.imwrite(tmp_path / "a.tif", image, imagej=True, metadata={"axes": "TYX"})
    tifffile.imwrite(tmp_path / "masks.tif", masks)
    words = [
        "measure",
        tmp_path / "a.tif",
        "--labels",
        tmp_path / "masks.tif",
        "-o",
        tmp_path / "o",
    ]
    assert cli(*words, "--track").status == 0
    stored = cellsieve.read_result(tmp_path / "o" / "a")
    objects = stored.objects
    np.testing.assert_array_equal(np.insert(objects["given_label"], 0, 0)[stored.labels], masks)
    assert objects["parent_label"].notna().equals(objects["t"] > 0)
    direct = cellsieve.measure(image, list(masks), True, axes="TYX")
    pd.testing.assert_frame_equal(objects, direct.objects)
    assert "kept from an earlier run" in cli(*words).out
    assert cli("export", tmp_path / "o", "--format", "ctc").status == 0
    assert cli("report", tmp_path / "o").status == 0
    assert "outlined with other software" in (tmp_path / "o" / "report.html").read_text("utf-8")
    tifffile.imwrite(tmp_path / "masks.tif", masks[::-1].astype(np.uint32))
    assert "differs in its labels" in cli(*words).err


@pytest.mark.parametrize(
    ("length", "told", "column"),
    [(30, None, "length_px"), (9, None, "perimeter_px"), (9, "rod", "length_px")],
)
def test_the_shapes_choose_the_measurements_unless_told(length, told, column):
    labels = bars(3, length)
    objects = cellsieve.measure(labels + 5, labels, measurements=told).objects
    assert column in objects
    assert objects["area_px2"].tolist() == [8 * length] * 3


def test_every_channel_is_measured_without_choosing_one():
    labels = bars(2, 9)
    objects = cellsieve.measure(np.stack([labels, 3 * labels]), labels, axes="CYX").objects
    assert objects["mean_intensity_c1"].tolist() == [30, 60]


@pytest.mark.parametrize(
    ("row", "objects", "values"),
    [
        ([255, 255, 0, 255, 255], [1, 1, 0, 2, 2], [255, 255]),
        ([7, 7, 7, 0, 7, 3, 3, 5, 5], [3, 3, 3, 0, 3, 1, 1, 2, 2], [3, 5, 7]),
        ([7, 7, 3, 3, 5, 5, 7, 7], [3, 3, 1, 1, 2, 2, 4, 4], [3, 5, 7, 7]),
        ([-1, 0, 2**40], [0, 0, 1], [2**40]),
    ],
    ids=["binary", "in pieces", "used again", "extremes"],
)
def test_what_counts_as_an_object(row, objects, values):
    labels, own = numbered_objects(np.array([row]))
    assert (labels[0].tolist(), own.tolist()) == (objects, values)


@given(arrays(np.int8, (5, 6)))
def test_each_object_is_measured_and_keeps_its_value(values):
    result = cellsieve.measure(np.ones(values.shape), values, measurements="rod")
    own = np.insert(result.objects["given_label"].to_numpy(), 0, 0)
    np.testing.assert_array_equal(own[result.labels], values.clip(0))
    assert np.isfinite(result.objects["length_px"]).all()


def test_masks_beside_their_images_match_by_name_and_are_no_images(tmp_path, cli):
    raw = tmp_path / "raw"
    for count, mask in enumerate(["a_cp_masks.png", "B_masks.tif", "masks/c_cp_masks.png"], 1):
        save(raw / f"{'abc'[count - 1]}.tif", bars(4))
        save(raw / mask, bars(count))
    save(raw / "a_cp_outlines.png", bars(1))
    save(raw / "d.tif", bars(4))
    outcome = cli("measure", raw, "--labels", raw, "-o", tmp_path / "out")
    assert counts(tmp_path / "out") == {"a": 1, "b": 2, "c": 3}
    assert "1 of 4 images failed" in outcome.err
    assert "d_cp_masks.png" in outcome.err


def test_images_of_one_name_never_share_labels(tmp_path):
    images = [tmp_path / strain / "f.tif" for strain in ("WT", "mutant")]
    for count, image in enumerate(images, 1):
        save(image, bars(4) + count)
        save(tmp_path / "masks" / image.parent.name / "f.png", bars(count))
    batch = cellsieve.run_batch("measure", images, tmp_path / "a", labels=tmp_path / "masks")
    assert {Path(f.source.path).parent.name: f.objects for f in batch.finished} == {
        "WT": 1,
        "mutant": 2,
    }
    batch = cellsieve.run_batch("measure", images, tmp_path / "b", labels=tmp_path / "masks" / "WT")
    assert ["labels of 2 images" in failure.reason for failure in batch.failed] == [True, True]


def test_labels_of_another_shape_are_refused():
    with pytest.raises(cellsieve.InputError, match=r"shape \(64, 60\), but its image"):
        cellsieve.measure(bars(1), bars(1)[:, :60])


def test_a_model_of_nuclei_classifies_given_nuclei_as_it_does_its_own():
    image, model = SAMPLES / "embryo.tif", SAMPLES / "embryo_model.json"
    own = cellsieve.agita(image, model, frames=range(3, 6))
    again = cellsieve.measure(image, own, model=model, frames=range(3, 6))
    assert own.objects["class"].nunique() > 1
    assert (again.objects["class"] == own.objects["class"]).mean() > 0.9


def test_a_model_of_cells_classifies_given_cells():
    labels = np.hstack([bars(5, 40), (bars(5, 16) + 100) * (bars(5, 16) > 0)])
    image = np.random.default_rng(0).normal(100.0 + 80 * (labels > 0), 3)
    stack = cellsieve.open_image(image)
    places = {"long": 24, "short": 76}
    clicks = [cellsieve.Click(stack, 0, (y, x), n) for n, x in places.items() for y in (6, 18, 30)]
    model = cellsieve.train(clicks, "mamle")
    objects = cellsieve.measure(image[::-1], labels[::-1], model=model).objects
    assert objects["class"].tolist() == ["long"] * 5 + ["short"] * 5


def test_corrections_outlast_new_labels():
    image = cellsieve.open_image(bars(4))
    first = cellsieve.measure(image, bars(2))
    editor = cellsieve.Editor(first, image)
    editor.delete([1])
    editor.add(0, cellsieve.Outline((slice(38, 46), slice(4, 34)), np.ones((8, 30), bool)), "cell")
    again = cellsieve.measure(image, bars(3), corrections=first)
    assert again.objects["given_label"].tolist() == [20, 30, 0]


@pytest.mark.parametrize("related", [True, False])
def test_a_swapped_label_file_keeps_the_classes_of_the_same_objects_only(tmp_path, related):
    first = cellsieve.agita(SAMPLES / "embryo.tif", SAMPLES / "embryo_model.json", frames=range(1))
    cellsieve.write_result(first, tmp_path)
    labels = np.where(first.labels > 0, first.labels.max() + 1 - first.labels, 0)
    tifffile.imwrite(tmp_path / "labels.tif", labels if related else np.roll(labels, 9, axis=-1))
    objects = cellsieve.read_result(tmp_path).objects
    if related:
        pd.testing.assert_frame_equal(objects[list(first.objects)], first.objects)
    else:
        assert set(objects["class"]) == {"unclassified"}
        assert objects["doubtful"].all()
        assert not objects.filter(regex="^p_").any(axis=None)
