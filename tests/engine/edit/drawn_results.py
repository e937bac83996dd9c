"""Editors on small drawn results, random edits, and what must hold after each."""

import numpy as np
import pandas as pd
from scipy import ndimage

from cellsieve.engine.data.classes import named_classes
from cellsieve.engine.data.result import FrameResult, Result, Run
from cellsieve.engine.data.runs import Runs
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.editor import Editor
from cellsieve.engine.lineage.links import rebuild_lineage
from cellsieve.engine.measure.table import measure_objects
from cellsieve.engine.methods import METHODS
from cellsieve.engine.settings import SETTINGS
from cellsieve.engine.training.outline import Outline


def editor_of(frames, method="agita", image=None, parents=None, voxel_um=None):
    """An editor on frames labelled 1 to n, whose objects are all doubtful and of class "a"."""
    frames = np.array(frames, np.uint32)
    image = 10 + 100.0 * (frames > 0) if image is None else np.array(image)
    stack = Stack(image, "T" + "ZYX"[1 - frames.ndim :], voxel_um)
    classes = named_classes("ab")
    result = Result(
        Run(name="x", settings=SETTINGS[method](), geometry=stack.geometry, classes=classes)
    )
    for t, labels in enumerate(frames):
        prediction = {"class": "a", "confidence": 0.4, "doubtful": True, "p_a": 0.6, "p_b": 0.4}
        table = measure_objects(stack.frame(t), labels, METHODS[method].measurements).assign(
            **prediction
        )
        result.add(FrameResult(t, Runs.pack(labels), table))
    if parents is not None:
        linked = result.objects.assign(parent_label=pd.array(parents, "Int64"))
        result.objects = rebuild_lineage(linked, stack.geometry)
    return Editor(result, stack)


def discs(*centres, radius=8, shape=(40, 70)):
    places = np.indices(shape).T
    distances = np.array([np.linalg.norm(places - centre, axis=-1).T for centre in centres])
    return np.where(distances.min(axis=0) <= radius, distances.argmin(axis=0) + 1, 0)


def row(editor, label):
    return editor.result.objects.set_index("label").loc[label]


def square(y, x, side=6):
    return Outline((slice(y, y + side), slice(x, x + side)), np.ones((side, side), bool))


def assert_consistent(editor):
    result, method = editor.result, editor.result.run.settings.method
    table, frames = result.objects, range(result.run.geometry.frame_count)
    kind = METHODS[method].measurements
    fresh = [measure_objects(editor.stack.frame(t), result.movie.frame(t), kind) for t in frames]
    fresh = pd.concat(fresh).sort_values("label", ignore_index=True)
    assert fresh["label"].is_unique
    # The background under a cell is read when that cell is measured.
    relative = fresh.filter(regex="corrected|background" + "|intensity" * (method == "mamle"))
    fresh = fresh.drop(columns=relative.columns)
    pd.testing.assert_frame_equal(table[fresh.columns], fresh)
    assert table.drop(columns="parent_label", errors="ignore").notna().all(axis=None)
    assert table["doubtful"].dtype == bool
    for label, t in zip(table["label"], table["t"], strict=True):
        mask = result.movie.frame(t) == label
        assert ndimage.label(mask, np.ones((3,) * mask.ndim))[1] == 1
        assert method == "agita" or mask.ndim == 2 or mask.any(axis=(1, 2)).sum() == 1
    if "parent_label" in table:
        linked = table.dropna(subset="parent_label")
        parents = table.set_index("label").loc[linked["parent_label"]]
        assert (parents["t"].to_numpy() < linked["t"]).all()
        assert not table.duplicated(["t", "track_id"]).any()


def random_edit(editor, rng):
    table, shape = editor.result.objects, editor.result.run.geometry.frame_shape
    t = int(rng.integers(3))
    here = rng.permutation(table["label"][table["t"] == t]).tolist()
    low = rng.integers(np.array(shape) - 1)
    box = tuple(map(slice, low, np.minimum(low + rng.integers(1, 16, len(shape)), shape)))
    voxels = np.mgrid[box].reshape(len(shape), -1)
    brushes = rng.choice([0, 0, 999, *table["label"]], 2)
    edits = [
        lambda: editor.merge(here[:2]),
        lambda: editor.split(here[0] if here else 0),
        lambda: editor.delete(rng.choice(table["label"], 1)),
        lambda: editor.reclassify(here[:2], "b"),
        lambda: editor.add(t, Outline(box, rng.random(np.mgrid[box][0].shape) < 0.8), "b"),
        lambda: editor.painted(t, brushes[0], voxels),
        lambda: editor.painted(t, np.sort(rng.choice(brushes, voxels.shape[1])), voxels, "b"),
    ]
    edits[rng.integers(len(edits))]()
