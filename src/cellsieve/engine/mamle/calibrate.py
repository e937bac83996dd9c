"""What stays steady over a stack: the cell width and the polarity."""

from collections.abc import Iterable, Iterator

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.mamle.lesson import Lesson
from cellsieve.engine.mamle.optics import OPTICS
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.engine.mamle.survey import weighted_median
from cellsieve.engine.mamle.width import Estimate, estimate_width

ENOUGH = 3  # images with cells in them: one odd frame is outvoted
MOST = 12  # images tried before a stack is left to be judged frame by frame
SLICES = 3  # tried in each 3D frame


def planes(frame: Frame) -> Array:
    """Return a frame's image as a stack of one or more slices."""
    return frame.image.reshape(-1, *frame.shape[-2:])


def trial_images(stack: Stack) -> Iterator[Array]:
    """Yield 2D images from all over a stack, the last frame first: colonies grow."""
    for t in _spread(stack.geometry.frame_count, MOST):
        slices = planes(stack.frame(t))
        # The slices in focus have the most contrast.
        order = np.argsort(-slices.std(axis=(1, 2))) if len(slices) > 1 else [0]
        yield from (slices[z] for z in order[:SLICES])


def calibrate(images: Iterable[Array], settings: MamleSettings, lesson: Lesson) -> dict[str, float]:
    """Return ``cell_width`` and ``polarity``, and for the paper preset ``cell_area``.

    The result is empty if they have to be estimated and no image shows a cell.
    """
    chosen = {"bright": 1, "dark": -1}.get(settings.polarity)
    sign = chosen or OPTICS[settings.modality].sign or lesson.polarity
    paper = settings.preset == "paper"
    given = settings.cell_width or lesson.width
    if sign and given and not paper:
        return {"cell_width": given, "polarity": float(sign)}
    estimates: list[Estimate] = []
    for image in images:
        if estimate := estimate_width(image, settings.modality, [sign] if sign else [1, -1], given):
            estimates.append(estimate)
        if len(estimates) == ENOUGH:
            break
    if not estimates:
        return {}
    widths, areas, signs, support, _ = np.array(estimates).T
    # The root, so that no single bright frame decides.
    width, area, sign = (weighted_median(row, np.sqrt(support)) for row in (widths, areas, signs))
    learnt = {"cell_width": given or round(width, 1), "polarity": sign}
    return learnt | {"cell_area": float(round(area))} if paper else learnt


def _spread(count: int, most: int) -> list[int]:
    """Return up to `most` indices below `count`, each far from those before it."""
    golden = (np.sqrt(5) - 1) / 2
    places = (1 - np.arange(most) * golden) % 1
    return list(dict.fromkeys([count - 1, *(int(place * count) for place in places[1:]), 0]))
