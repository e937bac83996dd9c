"""Simulated images with flawless results, so that corrections do not depend on a method."""

import numpy as np
import pandas as pd

from cellsieve.engine.data.result import Result
from cellsieve.engine.measure.table import measure_objects
from cellsieve.engine.methods import method_of
from cellsieve.widgets.images.layer_image import read_layer
from cellsieve.widgets.result_view.open_views import open_view
from cellsieve.widgets.state.document import Document


def true_result(simulation):
    """The truth, measured as a run would have, and not yet tracked."""
    truth, stack = simulation.truth, simulation.stack
    result, tables = Result(truth.run), []
    for t in range(stack.geometry.frame_count):
        labels = truth.movie.frame(t)
        result.movie.set_frame(t, labels)
        tables.append(
            measure_objects(stack.frame(t), labels, method_of(truth.run.settings).measurements)
        )
    objects = truth.objects[["label", "class"]].merge(pd.concat(tables))
    confidence = np.random.default_rng(0).uniform(0.6, 1, len(objects))
    objects = objects.assign(confidence=confidence, doubtful=confidence < 0.65)
    return Result(truth.run, result.movie, objects)


def show_result(user, layer, result):
    """Put a result on an image layer, and return the Results dock."""
    image = read_layer(layer)
    view = open_view(user.viewer, Document(result, image.stack), image)
    user.wait_until(lambda: not view.busy)
    return user.open("Results")


def place_of(result, label):
    """Return the coordinates of a voxel amid an object, with its frame first in a movie."""
    t = int(result.objects.set_index("label").loc[label, "t"])
    voxels = np.argwhere(result.movie.frame(t) == label)
    voxel = voxels[np.square(voxels - voxels.mean(axis=0)).sum(axis=1).argmin()]
    return (t,) * ("T" in result.run.geometry.axes) + tuple(voxel.tolist())
