"""The objects that most deserve a second look."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

from cellsieve.engine.data.arrays import Box, LazyArray
from cellsieve.engine.lineage.columns import radii
from cellsieve.plots.overlay import overlay_picture
from cellsieve.reports.pictures import embedded_pixels
from cellsieve.reports.subject import Subject

# The thumbnails for each image, and their width in pixels.
SHOWN, WIDTH_PX = 12, 280
# Radii from the object's centre to the edge of its thumbnail.
REACH = 3.5


class Thumbnail(NamedTuple):
    label: int
    t: int
    class_name: str
    reason: str
    address: str


class Review(NamedTuple):
    """How many objects there are for each reason, and some of them."""

    name: str
    counts: dict[str, int]
    thumbnails: list[Thumbnail]


def review(subject: Subject) -> Review:
    """Take the least confident objects of each reason in turn."""
    ranked = subject.to_review
    turns = ranked.groupby("reason").cumcount().to_numpy()
    chosen = ranked.iloc[np.argsort(turns, kind="stable")[:SHOWN]]
    thumbnails = []
    for t in np.unique(chosen["t"]).tolist():
        image, present = subject.image(t), chosen[chosen["t"] == t]
        for row in range(len(present)):
            label, name, reason = present.iloc[row][["label", "class", "reason"]]
            address = _thumbnail(subject, present.iloc[[row]], image)
            thumbnails.append(Thumbnail(label, t, name, reason, address))
        del image  # Before the next frame is read.
    counts = {str(reason): count for reason, count in ranked["reason"].value_counts().items()}
    return Review(subject.name, counts, thumbnails)


def _thumbnail(subject: Subject, one: pd.DataFrame, image: LazyArray | None) -> str:
    """Outline one object, in the slice where it is largest."""
    result, geometry = subject.result, subject.result.run.geometry
    label, t = one["label"].item(), one["t"].item()
    reach = np.ceil(REACH * radii(one, geometry) / geometry.spacing[-2:]).astype(int) + 2
    centre = one[["y", "x"]].to_numpy(int)[0]
    corner = np.clip(centre - reach, 0, np.maximum(geometry.frame_shape[-2:] - 2 * reach - 1, 0))
    box: Box = (slice(None),) * (len(geometry.spacing) - 2)
    box += tuple(map(slice, corner, corner + 2 * reach + 1))
    labels = result.movie.lazy_frame(t)[box]
    labels, image = np.where(labels == label, labels, 0), None if image is None else image[box]
    if labels.ndim == 3:
        z = np.count_nonzero(labels, axis=(1, 2)).argmax()
        labels, image = labels[z], None if image is None else image[z]
    picture = Image.fromarray(overlay_picture(result, labels, image, WIDTH_PX // 2))
    height, width = np.multiply(labels.shape, geometry.spacing[-2:])
    return embedded_pixels(picture.resize((WIDTH_PX, math.ceil(WIDTH_PX * height / width))))
