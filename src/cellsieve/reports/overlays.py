"""The page's pictures of the segmentation, large enough to judge each outline."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.experiment.gates import is_gated
from cellsieve.engine.lineage.columns import radii
from cellsieve.plots.overlay import plot_overlay
from cellsieve.reports.pictures import CARD_INCHES, Picture, Section, embedded_photo
from cellsieve.reports.subject import Subject

# An outline can be judged if at most this many objects would fit across a picture. A field that
# is wider gets a detail, about half as many objects wide.
MOST_ACROSS = 20
# With more images than this, each movie shows only one frame.
MOST_WITH_TIME = 4


def overlays(subjects: Sequence[Subject]) -> Section:
    """Show a movie's first, middle and last frame with objects, or a still's only one."""
    pictures: list[Picture] = []
    for subject in subjects:
        frames = np.unique(subject.objects["t"]) if len(subject.objects) else np.zeros(1, int)
        places = [0, len(frames) // 2, -1] if len(subjects) <= MOST_WITH_TIME else [-1]
        for t in np.unique(frames[places]).tolist():
            pictures += _pictures(subject, t, [subject.name] * (len(subjects) > 1))
    explanation = "Click a picture to enlarge it. Outlines are coloured by class"
    gated = any(is_gated(subject.result.run) for subject in subjects)
    explanation += ", and are grey outside the gate." if gated else "."
    if any(subject.result.run.geometry.size("Z") > 1 for subject in subjects):
        explanation += " Volumes are shown as maximum projections."
    return Section("Segmentation", explanation, pictures)


def _pictures(subject: Subject, t: int, words: list[str]) -> Iterator[Picture]:
    geometry, present = subject.result.run.geometry, subject.objects[subject.objects["t"] == t]
    words = words + [f"frame {t}"] * (geometry.frame_count > 1)
    height, width = np.multiply(geometry.frame_shape, geometry.spacing)[-2:]
    inches = CARD_INCHES[0], CARD_INCHES[0] * float(np.clip(height / width, 0.2, 1.5))
    draw = partial(plot_overlay, result=subject.counted, t=t, image=subject.image(t))
    lacking = ["image not available"] * (subject.stack is None)
    caption = " · ".join([*words, f"{len(present):,} objects", *lacking])
    yield Picture(caption, embedded_photo(draw, inches))
    if window := _detail(present, geometry, inches[1] / inches[0]):
        detail = embedded_photo(partial(draw, window=window), inches)
        yield Picture(" · ".join([*words, "detail"]), detail)


def _detail(objects: pd.DataFrame, geometry: Geometry, aspect: float) -> tuple[slice, slice] | None:
    """Return the part of a frame around its most central object, if the whole is too small."""
    if objects.empty:
        return None
    shape, spacing = np.array(geometry.frame_shape[-2:]), np.array(geometry.spacing[-2:])
    diameter = 2 * np.median(radii(objects, geometry))
    if (shape * spacing / (aspect, 1)).max() <= MOST_ACROSS * diameter:
        return None
    sides = np.ceil(MOST_ACROSS / 2 * diameter * np.array([aspect, 1]) / spacing).astype(int)
    places = objects[["y", "x"]].to_numpy(int)
    centre = places[np.abs(places - np.median(places, axis=0)).sum(axis=1).argmin()]
    top, left = np.clip(centre - sides // 2, 0, np.maximum(shape - sides, 0))
    return slice(top, top + sides[0]), slice(left, left + sides[1])
