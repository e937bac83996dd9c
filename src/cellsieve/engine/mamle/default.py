"""The default stages in order: choose among a scene's candidates, and outline the chosen."""

from collections.abc import Mapping

import cv2
import numpy as np

from cellsieve.engine.arrays import Array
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
    scene = Scene(image, settings, {**known, **lesson.known})
    packing = Packing(scene.candidates, lesson.gains(scene))
    chosen = packing.chosen()
    regions = scene.regions(chosen)
    labels, kept = largest_pieces(
        draw_outlines(regions, scene.maps.contrast, scene.optics, image.shape, lesson.looser)
    )

    def stages() -> dict[str, Array]:
        def enlarged(regions: Array) -> Array:
            return cv2.resize(regions, image.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)

        return {
            "contrast": filters.resized(scene.maps.contrast, image.shape),
            "foreground": enlarged(scene.fragments) > 0,
            "valleys": filters.resized(np.maximum(scene.maps.valley, 0), image.shape),
            "fragments": enlarged(scene.fragments),
            "clusters": enlarged(scene.regions(np.flatnonzero(scene.candidates.plain))),
        }

    confidence = packing.agreement(chosen)[kept - 1]
    return Found(labels, confidence, {name: scene.survey[name] for name in SHAPE_ENTRIES}, stages)
