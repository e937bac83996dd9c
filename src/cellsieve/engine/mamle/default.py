"""The default stages in order: choose among a scene's candidates, and outline the chosen."""

from collections.abc import Mapping

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle import filters
from cellsieve.engine.mamle.found import Found
from cellsieve.engine.mamle.lesson import Lesson
from cellsieve.engine.mamle.outlines import draw_outlines, largest_pieces
from cellsieve.engine.mamle.packing import Packing
from cellsieve.engine.mamle.scene import Scene
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.engine.mamle.shape import SHAPE_ENTRIES


def find_cells(
    image: Array, settings: MamleSettings, known: Mapping[str, float], lesson: Lesson
) -> Found:
    """Segment a 2D image, starting from the `known` entries of its survey."""
    known = {**known, **lesson.known}
    scene = Scene(image, settings, known)
    regions, confidence = _choose(scene, lesson)
    shape = {name: scene.survey[name] for name in SHAPE_ENTRIES}
    contrast, optics = scene.maps.contrast, scene.optics
    del scene  # most of a large frame's memory, and outlining needs as much again
    drawn = draw_outlines(regions, contrast, optics, image.shape, lesson.looser)
    labels, kept = largest_pieces(drawn)
    return Found(
        labels, confidence[kept - 1], shape, lambda: _stages(Scene(image, settings, known))
    )


def _choose(scene: Scene, lesson: Lesson) -> tuple[Array, Array]:
    """Return the chosen regions at the working scale, and the confidence in each."""
    packing = Packing(scene.candidates, lesson.gains(scene))
    chosen = packing.chosen()
    return scene.regions(chosen), packing.agreement(chosen)


def _stages(scene: Scene) -> dict[str, Array]:
    def enlarged(regions: Array) -> Array:
        return cv2.resize(regions, scene.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    return {
        "contrast": filters.resized(scene.maps.contrast, scene.shape),
        "foreground": enlarged(scene.fragments) > 0,
        "valleys": filters.resized(np.maximum(scene.maps.valley, 0), scene.shape),
        "fragments": enlarged(scene.fragments),
        "clusters": enlarged(scene.regions(np.flatnonzero(scene.candidates.plain))),
    }
