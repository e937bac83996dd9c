"""The default stages, and an image of any size taken through them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeAlias

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.runs import Runs
from cellsieve.engine.mamle.constants import (
    HALO,
    NATIVE_TILE,
    STRIDE,
    SURE_CELL,
    TILE,
    TRACKED_DELAY,
)
from cellsieve.engine.mamle.features import Features, features
from cellsieve.engine.mamle.outline import draw, outline
from cellsieve.engine.mamle.preprocess.maps import Maps, preprocess
from cellsieve.engine.mamle.preprocess.scale import zoom_for, zoomed
from cellsieve.engine.mamle.propose.hierarchy import CandidateSet, propose
from cellsieve.engine.mamle.runners_up import runners_up
from cellsieve.engine.mamle.score import score
from cellsieve.engine.mamle.select import select
from cellsieve.engine.mamle.shape import ShapePrior
from cellsieve.engine.pipeline import StageOutputs, Stages, run_stages
from cellsieve.engine.tiles import Objects, Tile, segment_tiles, tiles_of, two_at_a_time

Refine: TypeAlias = Callable[[Maps], Maps] | None
Outputs: TypeAlias = StageOutputs[Maps, CandidateSet, Features, Objects]


@dataclass(frozen=True)
class Parameters:
    """All that the stages need to know besides the pixels.

    Attributes
    ----------
    cell_width
        In the image's pixels.
    floor
        The least local deviation, in the image's grey levels.
    refine
        Corrects the network's maps, where outlines have taught how.
    scorer
        The shipped one, or one that samples have taught.
    """

    cell_width: float
    floor: float
    prior: ShapePrior = field(default_factory=ShapePrior)
    division: float = 0.5
    refine: Refine = None
    scorer: Callable[..., Array] = score


def maps_of(image: Array, given: Parameters) -> Maps:
    """Return the network's maps, as teaching changes them."""
    maps = preprocess(image, zoom_for(given.cell_width), given.floor)
    return given.refine(maps) if given.refine else maps


def stages(given: Parameters) -> Stages[Array, Maps, CandidateSet, Features, Objects]:
    """Return the stages for one tile."""
    return Stages(
        preprocess=partial(maps_of, given=given),
        propose=propose,
        features=partial(features, cell_width=given.cell_width, prior=given.prior),
        score=partial(given.scorer, division=given.division),
        select=select,
        outline=outline,
    )


def tiles_for(shape: tuple[int, ...], cell_width: float) -> list[Tile]:
    """Return tiles in which the network sees the same pixels as it would in the whole image."""
    zoom = zoom_for(cell_width)
    halo, step = int(HALO / zoom), STRIDE * zoom.denominator
    return tiles_of(shape, max(min(int(TILE / zoom), NATIVE_TILE), 4 * halo), halo, step)


def find_cells(image: Array, given: Parameters) -> Objects:
    """Segment a 2D image."""
    tiles, bound = tiles_for(image.shape, given.cell_width), stages(given)
    return _if_real(segment_tiles(tiles, lambda t: run_stages(bound, image[t.window]).objects))


def find_alternatives(image: Array, given: Parameters) -> list[Objects]:
    """Return the cells of a frame that is to be tracked, and then each set of runners-up."""
    given = replace(given, division=min(given.division + TRACKED_DELAY, 1))
    tiles, bound = tiles_for(image.shape, given.cell_width), stages(given)

    def packed_layers(tile: Tile) -> list[tuple[Runs, Array]]:
        found = run_stages(bound, image[tile.window])
        others = runners_up(found.candidates, found.scores, found.chosen)
        drawn = (outline(found.prepared, found.candidates, found.scores, each) for each in others)
        return [(Runs.pack(labels), confidence) for labels, confidence in (found.objects, *drawn)]

    def layer(number: int, tile: Tile) -> Objects:
        runs, confidence = packed[tiles.index(tile)][number]
        return Objects(runs.unpack(image[tile.window].shape), confidence)

    packed = list(two_at_a_time(tiles, packed_layers))
    own, *others = (segment_tiles(tiles, partial(layer, n)) for n in range(len(packed[0])))
    real = _if_real(own)
    # A lone founder may be too unsure by itself, and yet be followed by sure cells.
    return [own, *others] if real is own else [real, own, *others[:-1]]


def _if_real(cells: Objects) -> Objects:
    # Haze and mottle give a few doubtful objects, and real cells give at least one sure one.
    if cells.confidence.max(initial=0) < SURE_CELL:
        return Objects(np.zeros_like(cells.labels), np.empty(0))
    return cells


def pictures(image: Array, given: Parameters) -> dict[str, Array]:
    """Return what the stages make of a 2D image, by name and in order."""
    whole: dict[str, Array] = {}
    for tile in tiles_for(image.shape, given.cell_width):
        outputs = run_stages(stages(given), image[tile.window])
        maps, fragments = outputs.prepared, outputs.candidates.fragments
        parts = {
            name: zoomed(getattr(maps, name), 1 / maps.zoom)[tile.inner]
            for name in ("contrast", "foreground", "depth", "contact")
        }
        numbers = np.arange(fragments.max() + 1, dtype=np.int32)
        parts["fragments"] = draw(maps, fragments, numbers, tile.inner)
        for name, part in parts.items():
            if name not in whole:
                whole[name] = np.zeros(image.shape, part.dtype)
            whole[name][tile.share] = part
    return whole
