"""From a click to the outlines that it may mean, and from an outline to a sample."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.mamle.calibration.stack import calibrate, planes, sharpest_first
from cellsieve.engine.mamle.constants import (
    CLICK_REACH,
    CLICK_SCALES,
    CLICK_WINDOW,
    FAINT_FLOOR,
    NARROWEST,
    NATURAL_WIDTH,
    SAMPLE_MARGIN,
)
from cellsieve.engine.mamle.preprocess.contrast import brightness_range
from cellsieve.engine.mamle.preset import Outputs, Parameters, Refine, stages, tiles_for
from cellsieve.engine.mamle.shape import ShapePrior
from cellsieve.engine.mamle.teach.boxes import around, corner
from cellsieve.engine.mamle.teach.classify import DESCRIPTORS, brightness, outline_descriptors
from cellsieve.engine.mamle.teach.clicks import View, propose_at
from cellsieve.engine.mamle.teach.teaching import Teaching
from cellsieve.engine.pipeline import run_stages
from cellsieve.engine.training.cache import cached_per_frame
from cellsieve.engine.training.outline import Outline, Proposal
from cellsieve.engine.training.sample import Sample

KEPT_TILES = 3  # whose candidates are kept for the next click


class ClickSampler:
    """Proposals and samples on one frame. Clicks always use the default stages."""

    def __init__(self, frame: Frame, typed_width: float | None, teaching: Teaching) -> None:
        self._frame, self._teaching = frame, teaching
        self._taught = typed_width or teaching.cell_width, teaching.pixels.model
        self._segmented = lru_cache(KEPT_TILES)(self._segment)

    def propose(
        self, point: tuple[int, ...], class_name: str | None = None, size: float | None = None
    ) -> Proposal | None:
        """Outline the cell at `point`; None if nothing is there."""
        *depth, y, x = point
        z, spot = depth[0] if depth else 0, np.array([y, x])
        image, learnt = planes(self._frame)[z], _learnt(self._frame, *self._taught)
        area = size and size / float(np.prod(self._frame.spacing[-2:]))
        given = self._teaching.parameters(image, learnt)
        tiles = tiles_for(image.shape, given.cell_width)
        window = next(t.window for t in tiles if y < t.share[0].stop and x < t.share[1].stop)
        bounds = tuple((side.start, side.stop) for side in window)
        usual = View(window, self._segmented(z, bounds, given))
        # The cell may be of another size than the frame's, or too faint for the frame's floor.
        widths = [given.cell_width * factor for factor in CLICK_SCALES]
        widths += [0.8 * np.sqrt(area)] if area else []
        others = (
            _around(
                image,
                spot,
                replace(given, cell_width=w, floor=FAINT_FLOOR * given.floor, prior=ShapePrior()),
            )
            for w in widths
            if NARROWEST <= w < min(image.shape)
        )
        proposal = propose_at(usual, others, spot, CLICK_REACH * given.cell_width, area)
        if proposal is None:
            return None
        outlines = (_placed(each.mask, corner(each.box), depth) for each in proposal.outlines)
        return Proposal(tuple(outlines), proposal.best)

    def sample(self, outline: Outline, point: tuple[int, ...], class_name: str | None) -> Sample:
        """Keep an outline with its surroundings; of one drawn in 3D, its largest slice."""
        frame = self._frame
        pixels = np.argwhere(outline.mask) + corner(outline.box)
        z = int(np.bincount(pixels[:, 0]).argmax()) if frame.ndim == 3 else 0
        pixels = pixels[pixels[:, 0] == z, 1:] if frame.ndim == 3 else pixels
        image, context = planes(frame)[z], _learnt(frame, *self._taught) | _exposure(frame, z)
        box = around(pixels, SAMPLE_MARGIN * context["cell_width"], image.shape)
        mask = np.zeros(image[box].shape, bool)
        mask[tuple((pixels - corner(box)).T)] = True
        values = outline_descriptors(image[box], mask, context).tolist()
        placed = _placed(mask, corner(box), [z] * (frame.ndim - 2))
        descriptors = dict(zip(DESCRIPTORS, values, strict=True))
        return Sample.of(frame, placed, point, class_name, context, descriptors)

    def _segment(self, z: int, bounds: tuple[tuple[int, int], ...], given: Parameters) -> Outputs:
        window = tuple(slice(*ends) for ends in bounds)
        return run_stages(stages(given), planes(self._frame)[z][window])


def _around(image: Array, spot: Array, given: Parameters) -> View:
    window = around(spot, CLICK_WINDOW * given.cell_width, image.shape)
    return View(window, run_stages(stages(given), image[window]))


@cached_per_frame
def _learnt(frame: Frame, width: float | None, refine: Refine) -> dict[str, float]:
    slices = planes(frame)
    learnt = calibrate([slices[sharpest_first(slices)[0]]], width, refine)
    return {"cell_width": width or NATURAL_WIDTH} | learnt


@cached_per_frame
def _exposure(frame: Frame, z: int) -> dict[str, float]:
    image = planes(frame)[z]
    return {"brightness_range": brightness_range(image), "brightness": brightness(image)}


def _placed(mask: Array, origin: Array, depth: list[int]) -> Outline:
    """Put a 2D mask at `origin`, in its slice if `depth` holds one."""
    starts, mask = [*depth, *origin.tolist()], mask[None] if depth else mask
    return Outline(tuple(map(slice, starts, np.add(starts, mask.shape).tolist())), mask)
