"""The accuracy command, on tiny simulated folders, and its figures on cases counted by eye."""

import json
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import tifffile

import cellsieve
from benchmarks.accuracy import __main__ as command
from benchmarks.accuracy import scores, teaching
from benchmarks.accuracy.sets import ImageSet


@pytest.fixture
def folder(tmp_path):
    for kind in ("images", "masks"):
        (tmp_path / "rods" / kind).mkdir(parents=True)
    for seed, name in enumerate("ab"):
        colony = cellsieve.simulate_colony(seed, shape=(96, 96), cells=8, layout="separate")
        tifffile.imwrite(tmp_path / f"rods/images/{name}.tif", np.asarray(colony.stack.data))
        tifffile.imwrite(tmp_path / f"rods/masks/{name}.tif", colony.truth.labels)
    return tmp_path / "rods"


def test_the_command_writes_what_the_user_gave_and_repeats_no_kept_trial(folder, capsys):
    (folder / "set.json").write_text(json.dumps({"may_train": True}))
    out = folder / "tables.md"
    words = [folder, "-o", out, "--keep", folder / "kept", "--workers", 1]
    words = [*map(str, words), "--ways", "nothing", "sizes"]
    assert command.main(words) == 0
    each = (
        cellsieve.score(folder / "masks" / name, cellsieve.mamle(folder / "images" / name))
        for name in ("a.tif", "b.tif")
    )
    f1, text = sum(each, cellsieve.Score()).f1, out.read_text("utf-8")
    assert "| Set | Images judged | Measure | No input | Clicks with sizes |" in text
    assert re.search(rf"rods† \| 2 \| F1; centres \| {f1:.3f}; \S+ \| \S+ \S+ \(8\) \|", text)
    assert capsys.readouterr().out.count("\n") == 2
    assert command.main(words) == 0
    assert (capsys.readouterr().out, out.read_text("utf-8")) == ("", text)


def test_each_image_is_judged_once_by_a_model_that_did_not_see_it(folder):
    images = ImageSet(folder)
    for fold, (taught, judged) in zip(
        teaching.folds(images, "sizes", 0), ["ab", "ba"], strict=True
    ):
        assert (fold.judged, fold.overlaps) == ([judged], False)
        assert {click.stack.name for click in fold.examples} == {images.open(taught).name}
        assert sorted(images.mask(taught)[c.point] for c in fold.examples) == list(range(1, 9))


@pytest.mark.parametrize(("clicked", "judged"), [([], ["a", "b"]), (["a"], ["b"])])
def test_a_sets_own_clicks_are_used_and_marked_if_they_lie_on_a_judged_image(
    folder, clicked, judged
):
    (folder / "clicks.csv").write_text("image,y,x,class,size\nimages/a.tif,5,6,cell,70\n")
    (fold,) = teaching.folds(ImageSet(folder, given={"clicked": clicked}), "clicks", 0)
    assert [(click.point, click.size) for click in fold.examples] == [((5, 6), None)]
    assert (fold.judged, fold.overlaps) == (judged, not clicked)


def test_thirty_whole_outlines_are_drawn_from_a_3d_movie():
    embryo = cellsieve.simulate_embryo(1, shape=(12, 64, 64), frames=3, cells=(12, 16))
    truth = embryo.truth.labels.astype(int)
    ((_, mask),) = teaching.drawn_outlines([(embryo.stack, truth)], seed=0)
    kept = np.unique(mask[mask > 0])
    assert len(kept) == 30
    assert np.array_equal(mask > 0, np.isin(truth, kept))
    assert np.array_equal(mask[mask >= 0], truth[mask >= 0])


def test_a_frame_is_counted_without_what_lies_where_nothing_is_judged():
    truth = np.array([[1, 1, 1, 0, 2, 2, 2, 2, 0, 3, 0, 0, -1, -1]])
    found = np.array([[7, 7, 0, 0, 0, 8, 0, 0, 0, 0, 0, 5, 9, 9]])
    counts = scores.frame_counts(truth, found, doubtful=[8, 9])
    assert [counts[name] for name in ("true", "found", "right", "centres")] == [3, 3, 1, 2]
    assert (counts["right_doubtful"], counts["wrong_doubtful"]) == (0, 1)
    assert scores.frame_counts(truth, 0 * found)["found"] == 0


def test_a_true_lineage_scores_perfectly_and_a_cut_link_costs_one():
    colony = cellsieve.simulate_colony(1, shape=(128, 128), cells=4, frames=6).truth
    objects = colony.objects.astype({"y": float, "x": float})
    points = objects.assign(image="a", id=objects["label"], parent=objects["parent_label"])
    images = SimpleNamespace(table=points, mask=lambda name: colony.labels.astype(int))
    assert scores.against_points(images, {"a": colony}) == {"points": 1, "links": 1}
    assert scores.against_classes(images, {"a": colony}) == {"classes": 1, "least_found": 1}
    assert scores.against_masks(images, {"a": colony})["mass_kept"] == 1
    assert scores.against_continuity(images, {"a": colony}) == {"breaks": 0}
    links = objects["parent_label"].count()
    colony.objects = cellsieve.unlink(objects, colony.run.geometry, 3)
    assert scores.against_points(images, {"a": colony})["links"] == (links - 1) / links
    assert scores.against_masks(images, {"a": colony})["mass_kept"] < 1
    assert scores.against_continuity(images, {"a": colony}) == {"breaks": 2}
    images.table = pd.DataFrame({"image": ["a"], "count_1": len(objects), "count_2": 0})
    assert scores.against_counts(images, {"a": colony}) == {"count_error": 1}
