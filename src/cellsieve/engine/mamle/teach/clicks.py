"""The outlines that a click may mean."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from cellsieve.engine.data.arrays import Array, Box
from cellsieve.engine.mamle import filters
from cellsieve.engine.mamle.constants import (
    DISTINCT_AREA,
    LARGEST_OFFER,
    LOOSENESS,
    SIZE_SLACK,
    SIZE_SPREAD,
    SURE_ELSEWHERE,
)
from cellsieve.engine.mamle.outline import GROWTH, draw, largest_pieces
from cellsieve.engine.mamle.preset import Outputs
from cellsieve.engine.mamle.regions import AREA, X, Y, ellipses
from cellsieve.engine.mamle.teach.boxes import around, corner, moved
from cellsieve.engine.training.outline import Outline, Proposal


class View(NamedTuple):
    """A window of an image, taken through the stages at some scale."""

    window: Box
    outputs: Outputs


class _Rival(NamedTuple):
    """A candidate under the click, its area in the image's pixels, and a log-likelihood."""

    view: View
    candidate: int
    area: float
    merit: float


def propose_at(
    usual: View, others: Iterable[View], point: Array, reach: float, area: float | None
) -> Proposal | None:
    """Outline what lies within `reach` of a (y, x) point, favouring objects of `area` pixels.

    The `usual` view is the one that a run has. The `others` count only where they are sure.
    """
    rivals = [rival._replace(merit=rival.merit + 1) for rival in _under(usual, point, reach)]
    for view in others:
        rivals += (r for r in _under(view, point, reach) if r.merit > np.log(SURE_ELSEWHERE))
    if not rivals:
        return None

    def merit(rival: _Rival) -> float:
        misfit = max(abs(np.log(rival.area / area)) - SIZE_SLACK, 0) if area else 0
        return float(rival.merit - (misfit / SIZE_SPREAD) ** 2 / 2)

    best, *rest = sorted(rivals, key=merit, reverse=True)
    outlines = list(filter(None, (_drawn(best, step) for step in LOOSENESS)))
    if not outlines:
        return None
    likeliest = outlines[0]
    if area and abs(np.log(likeliest.mask.sum() / area)) > SIZE_SPREAD:
        likeliest = min(outlines, key=lambda outline: abs(outline.mask.sum() - area))
        if abs(np.log(likeliest.mask.sum() / area)) > SIZE_SLACK:
            likeliest = _of_area(likeliest, area, usual.window)
    offered = [best.area]
    for rival in rest:
        distinct = np.abs(np.log(rival.area / np.array(offered))).min() > np.log(DISTINCT_AREA)
        if distinct and (rival.area < LARGEST_OFFER * best.area or rival.view is not usual):
            offered.append(rival.area)
            outlines += filter(None, [_drawn(rival, 0)])
    by_area = {int(o.mask.sum()): o for o in [*outlines, likeliest]}
    sizes = sorted(by_area)
    return Proposal(tuple(map(by_area.__getitem__, sizes)), sizes.index(int(likeliest.mask.sum())))


def _under(view: View, point: Array, reach: float) -> Iterator[_Rival]:
    """Yield the nearest fragment, and every union that holds it."""
    outputs = view.outputs
    candidates, zoom = outputs.candidates, float(outputs.prepared.zoom)
    spot = (point - corner(view.window) + 0.5) * zoom - 0.5
    box = around(spot, reach * zoom, candidates.fragments.shape)
    pixels = np.argwhere(candidates.fragments[box]) + corner(box)
    if not len(pixels):
        return
    candidate = candidates.fragments[tuple(pixels[np.hypot(*(pixels - spot).T).argmin()])] - 1
    while candidate >= 0:
        # What was not chosen has lost to a rival, and is half as likely as its score says.
        likelihood = (outputs.scores[candidate] + 0.01) / (1 if candidate in outputs.chosen else 2)
        yield _Rival(
            view, candidate, candidates.sums[candidate, AREA] / zoom**2, np.log(likelihood)
        )
        candidate = candidates.parents[candidate]


def _drawn(rival: _Rival, looser: float) -> Outline | None:
    """Draw one candidate in the image's pixels; None if it is tightened to nothing."""
    maps, candidates = rival.view.outputs.prepared, rival.view.outputs.candidates
    sums, zoom = candidates.sums[[rival.candidate]], float(maps.zoom)
    numbers = candidates.painted(np.array([rival.candidate]))
    near = around(sums[0, [Y, X]] / sums[0, AREA], 2 * ellipses(sums)[0][0], maps.depth.shape)
    pixels = np.argwhere(numbers[candidates.fragments[near]]) + corner(near)
    box = around(pixels / zoom, (GROWTH + 1) / zoom, maps.shape)
    mask = largest_pieces(draw(maps, candidates.fragments, numbers, box, looser))[0] > 0
    return Outline(moved(box, corner(rival.view.window)), mask) if mask.any() else None


def _of_area(outline: Outline, area: float, window: Box) -> Outline:
    """Grow or shrink an outline evenly, inside `window`, until it has the area that a user gave."""
    pixels = np.argwhere(outline.mask) + corner(outline.box) - corner(window)
    box = around(pixels, np.sqrt(area), tuple(side.stop - side.start for side in window))
    mask = np.zeros([side.stop - side.start for side in box], bool)
    mask[tuple((pixels - corner(box)).T)] = True
    height = filters.smooth(filters.depth(mask) - filters.depth(~mask), 1)
    resized = height >= np.quantile(height, np.clip(1 - area / height.size, 0, 1))
    return Outline(moved(box, corner(window)), largest_pieces(resized.view(np.uint8))[0] > 0)
