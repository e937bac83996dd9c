"""Small results with known lineages, for the tests of tracking, exports, plots and reports."""

import numpy as np
import pandas as pd

from cellsieve.engine.data.classes import PHASES, named_classes
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.data.label_movie import LabelMovie
from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.lineage.links import rebuild_lineage
from cellsieve.engine.measure.table import measure_objects
from cellsieve.engine.methods import method_of


def measured(run, movie, classes="cell"):
    """Measure labels as a run would. `classes` is one name, or a name for each label."""
    geometry, tables = run.geometry, []
    for t in range(geometry.frame_count):
        labels = movie.frame(t)
        frame = Frame((labels > 0,), geometry.spacing, geometry.unit, t=t)
        tables.append(measure_objects(frame, labels, method_of(run.settings).measurements))
    objects = pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
    names = classes if isinstance(classes, str) else objects["label"].map(classes)
    return Result(run, movie, objects.assign(**{"class": names}, confidence=1.0, doubtful=False))


def from_labels(labels, method="agita", classes="cell", **calibration):
    labels = np.asarray(labels, np.uint32)
    geometry = Geometry(axes={3: "TYX", 4: "TZYX"}[labels.ndim], shape=labels.shape, **calibration)
    names = named_classes([classes] if isinstance(classes, str) else classes.values())
    run = Run(name="drawn", settings={"method": method}, geometry=geometry, classes=names)
    return measured(run, LabelMovie(geometry, labels.__getitem__), classes)


def discs(frames, shape=(100, 100), **options):
    """Draw each frame's ``{label: (y, x, radius)}``."""
    labels, (y, x) = np.zeros((len(frames), *shape), np.uint32), np.indices(shape)
    for t, frame in enumerate(frames):
        for label, (down, right, radius) in frame.items():
            labels[t, np.hypot(y - down, x - right) <= radius] = label
    return from_labels(labels, **options)


def untracked(simulation):
    """Return a simulation's true labels and classes, without its lineage."""
    truth = simulation.truth
    return measured(truth.run, truth.movie, truth.objects.set_index("label")["class"])


def parents_of(objects):
    linked = objects.dropna(subset="parent_label")
    return dict(zip(linked["label"], linked["parent_label"], strict=True))


def with_parents(result, parents):
    column = result.objects["label"].map(parents).astype("Int64")
    result.objects = rebuild_lineage(
        result.objects.assign(parent_label=column), result.run.geometry
    )
    return result


def family():
    """A founder, her two daughters, and a second division after a whole cycle; 2 minutes a frame.

    Label ``10 * t + k`` is cell ``k`` in frame ``t``. Cell 3 is missed in frame 4.
    """
    inter, pro, meta, ana, telo = PHASES
    lives = {
        1: (0, 50, None, [pro, meta]),
        2: (2, 40, 1, [ana, telo, inter, inter, inter, pro, meta]),
        3: (2, 60, 1, [ana, telo, None, inter, inter, inter, inter, inter, inter]),
        4: (9, 32, 2, [ana, telo]),
        5: (9, 48, 2, [ana, telo]),
    }
    frames, classes, parents = [{} for _ in range(11)], {}, {}
    for cell, (birth, x, mother, phases) in lives.items():
        before = mother and 10 * (birth - 1) + mother
        for t, phase in enumerate(phases, birth):
            if phase:
                label = 10 * t + cell
                frames[t][label], classes[label], parents[label] = (50, x, 5), phase, before
                before = label
    result = discs(frames, classes=classes, voxel_um=(0.5, 0.5), interval_s=120)
    return with_parents(result, parents)
