"""The object table of one frame."""

import math
from typing import Any

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.measure.intensity import intensities, mean_and_peak
from cellsieve.engine.measure.neighbours import count_neighbours
from cellsieve.engine.measure.rods import measure_rods
from cellsieve.engine.measure.shape import describe_sums, moment_sums
from cellsieve.engine.measure.spans import Spans
from cellsieve.engine.measure.surface import surfaces
from cellsieve.engine.pipeline import Measurements
from cellsieve.engine.predictions import Segmentation


def object_table(
    frame: Frame, found: Segmentation, kind: Measurements, only: Array | None = None
) -> pd.DataFrame:
    """Return `measure_objects` with the predictions, which have a row for each measured label."""
    measures = list(_columns(frame, found.labels, kind, only).items())
    position = [name for name, _ in measures].index("x") + 1
    measures[position:position] = [
        (str(n), column.values) for n, column in found.predictions.items()
    ]
    return pd.DataFrame(dict(measures))


def measure_objects(
    frame: Frame, labels: Array, kind: Measurements, only: Array | None = None
) -> pd.DataFrame:
    """Measure a frame's objects: as nuclei, or as rods and other cells.

    Cells are flat, so in a 3D frame each is measured in the slice that holds most of it.

    Parameters
    ----------
    only
        The labels to measure; all by default. The others still count as neighbours.

    Returns
    -------
    DataFrame
        One row per label, ascending. Only an intensity can be missing: if no pixel is valid.
    """
    return pd.DataFrame(_columns(frame, labels, kind, only))


def _columns(frame: Frame, labels: Array, kind: Measurements, only: Array | None) -> dict[str, Any]:
    if kind == "rod" and frame.ndim == 3:
        return {str(name): column for name, column in _measure_slices(frame, labels, only).items()}
    spans = Spans.of(labels, only)
    return {
        "label": spans.labels.astype(np.int64),
        "t": np.full(len(spans.labels), frame.t),
        **({} if frame.time_s is None else {"time_min": frame.time_s / 60}),
        **dict(zip("zyx"[-frame.ndim :], spans.centroids, strict=True)),
        **{"nuclear": _nucleus_columns, "rod": _cell_columns}[kind](frame, spans),
        "touches_border": spans.touches_border | _touches_blank(spans, frame.blank),
        **intensities(spans, frame, kind),
    }


def _touches_blank(spans: Spans, blank: Mask | None) -> Mask:
    """Mark the objects that a filled border cuts, as the image's own edge would."""
    if blank is None:
        return np.zeros(len(spans.labels), bool)
    import cv2

    planes, square = blank.reshape(-1, *blank.shape[-2:]).view(np.uint8), np.ones((3, 3), np.uint8)
    beside = np.array([cv2.dilate(plane, square) for plane in planes])
    return np.asarray(mean_and_peak(spans, beside)[1] > 0)


def _nucleus_columns(frame: Frame, spans: Spans) -> dict[str, Array]:
    unit, surface = frame.unit, surfaces(spans, frame.spacing)
    solid = frame.ndim == 3
    return {
        f"volume_{unit}3" if solid else f"area_{unit}2": spans.sizes * math.prod(frame.spacing),
        f"surface_{unit}2" if solid else f"perimeter_{unit}": surface,
        **describe_sums(moment_sums(spans), surface, frame.spacing),
    }


def _cell_columns(frame: Frame, spans: Spans) -> dict[str, Array]:
    unit, rods = frame.unit, measure_rods(spans, frame.spacing)
    return {
        f"area_{unit}2": spans.sizes * math.prod(frame.spacing),
        f"length_{unit}": rods["length"],
        f"width_{unit}": rods["width"],
        f"curvature_per_{unit}": rods["curvature"],
        "orientation_deg": rods["orientation"],
        "constriction_depth": rods["constriction"],
        "neighbours": count_neighbours(spans),
    }


def _measure_slices(frame: Frame, labels: Array, only: Array | None) -> pd.DataFrame:
    slices = [measure_objects(frame.plane(z), labels[z], "rod", only) for z in range(len(labels))]
    table = pd.concat(slices, ignore_index=True)
    table.insert(
        list(table.columns).index("y"),
        "z",
        np.repeat(np.arange(len(slices), dtype=float), [len(s) for s in slices]),
    )
    table = table.sort_values(["label", f"area_{frame.unit}2"], ascending=[True, False])
    return table.drop_duplicates("label", ignore_index=True)
