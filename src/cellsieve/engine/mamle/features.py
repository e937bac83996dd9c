"""What the scorer knows of each candidate."""

from typing import NamedTuple

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.constants import LEAST_AREA_SPREAD
from cellsieve.engine.mamle.junctions import junctions
from cellsieve.engine.mamle.preprocess.maps import Maps
from cellsieve.engine.mamle.propose import graph as g
from cellsieve.engine.mamle.propose.hierarchy import CandidateSet, cut_strength
from cellsieve.engine.mamle.regions import AREA, ellipses
from cellsieve.engine.mamle.shape import ShapePrior

STAIRS = 4 / np.pi  # the mean number of pixel sides along a unit of outline


class Features(NamedTuple):
    """A value for each candidate. Sizes and their ratios are logarithms.

    The scorer was fitted to these columns in this order.

    Attributes
    ----------
    pixels, area, width
        The area in working pixels; the area and the width, in cell widths.
    elongation, fill, roundness
        The aspect of the moment ellipse, the area over that ellipse's, and over that of a disc
        with the same perimeter.
    excess_area, excess_elongation, excess_sharpness, typical_elongation, area_spread
        The first three less the typical cell's, and what else the `ShapePrior` says.
    foreground, depth, depth_spread, peak, contact, contrast, contrast_spread
        The maps inside.
    border, shore
        The shares of the outline that are the image's edge, and that face the background.
    shore_step, shore_slope, shore_depth
        How sharply the foreground and the contrast change there, and the depth.
    outer_depth, outer_contact
        The maps along the rest of the outline, where it touches other fragments.
    inner_length, inner_depth, inner_contact, inner_saddle, smaller_part, strongest_cut
        The edge between its two parts, the smaller one's area, and the strongest edge inside.
    next_length, next_depth, next_contact, next_saddle, sibling
        The edge across which it is joined next, and the area on the other side.
    junction, next_junction
        The `Junctions` at those two edges, as several rows.
    """

    pixels: Array
    area: Array
    width: Array
    elongation: Array
    fill: Array
    roundness: Array
    excess_area: Array
    excess_elongation: Array
    excess_sharpness: Array
    typical_elongation: Array
    area_spread: Array
    foreground: Array
    depth: Array
    depth_spread: Array
    peak: Array
    contact: Array
    contrast: Array
    contrast_spread: Array
    border: Array
    shore: Array
    shore_step: Array
    shore_slope: Array
    shore_depth: Array
    outer_depth: Array
    outer_contact: Array
    inner_length: Array
    inner_depth: Array
    inner_contact: Array
    inner_saddle: Array
    smaller_part: Array
    strongest_cut: Array
    next_length: Array
    next_depth: Array
    next_contact: Array
    next_saddle: Array
    sibling: Array
    junction: Array
    next_junction: Array


def features(
    maps: Maps, candidates: CandidateSet, cell_width: float, prior: ShapePrior
) -> Features:
    """Describe every candidate, given the typical cell's width in the image's pixels."""
    sums, inner, outer = candidates.sums, candidates.inner, candidates.outer
    unit, pixels = cell_width * float(maps.zoom), sums[:, AREA]
    major, minor, _ = ellipses(sums)
    sides = sums[:, g.SHORE] + sums[:, g.BORDER] + outer[:, g.LENGTH]
    perimeter = sides / STAIRS
    # The width of a round-ended ribbon with this area and perimeter, which bending leaves alone.
    ribbon = 4 * pixels / (perimeter + np.sqrt(np.maximum(perimeter**2 - 4 * np.pi * pixels, 0)))
    area, elongation = np.log(pixels / unit**2), np.log(major / minor)
    means = sums / pixels[:, None]
    on_shore = sums / np.maximum(sums[:, g.SHORE, None], 1)
    on_inner, on_outer = (e / np.maximum(e[:, g.LENGTH, None], 1) for e in (inner, outer))

    is_union, is_part = candidates.parts[:, 0] >= 0, candidates.parents >= 0
    smaller = pixels[candidates.parts].min(axis=1) * is_union
    saddle = candidates.saddles / np.maximum(candidates.peaks[candidates.parts].min(axis=1), 0.01)
    # The edge to a crumb is short and lies in the shallows, so its strength says little.
    strongest = cut_strength(inner) * np.minimum(4 * smaller / unit**2, 1)
    for unions, first, second in candidates.unions():
        within = np.maximum(strongest[first], strongest[second])
        strongest[unions] = np.maximum(strongest[unions], within)

    junction = np.array(junctions(maps, candidates, unit))

    def of_parent(values: Array) -> Array:
        return np.asarray(values[..., candidates.parents] * is_part)

    def spread(mean: int, squared: int) -> Array:
        return np.asarray(np.sqrt(np.maximum(means[:, squared] - means[:, mean] ** 2, 0)))

    def size(areas: Array) -> Array:
        return np.asarray(np.log(0.02 + areas / unit**2))

    return Features(
        pixels=np.log(pixels),
        area=area,
        width=np.log(ribbon / unit),
        elongation=elongation,
        fill=pixels / (np.pi / 4 * major * minor),
        roundness=np.log(4 * np.pi * pixels / perimeter**2),
        excess_area=area - prior.area,
        excess_elongation=elongation - prior.elongation,
        excess_sharpness=g.sharpness(sums) - prior.sharpness,
        typical_elongation=np.full_like(area, prior.elongation),
        area_spread=np.full_like(area, max(prior.area_spread, LEAST_AREA_SPREAD)),
        foreground=np.log(1.01 - means[:, g.FOREGROUND]),
        depth=means[:, g.DEPTH],
        depth_spread=spread(g.DEPTH, g.DEPTH_SQUARED),
        peak=candidates.peaks,
        contact=means[:, g.CONTACT],
        contrast=means[:, g.CONTRAST],
        contrast_spread=np.log(0.05 + spread(g.CONTRAST, g.CONTRAST_SQUARED)),
        border=sums[:, g.BORDER] / sides,
        shore=sums[:, g.SHORE] / sides,
        shore_step=on_shore[:, g.SHORE_STEP],
        shore_slope=np.log(0.05 + on_shore[:, g.SHORE_SLOPE]),
        shore_depth=on_shore[:, g.SHORE_DEPTH],
        outer_depth=on_outer[:, g.EDGE_DEPTH],
        outer_contact=on_outer[:, g.EDGE_CONTACT],
        inner_length=np.log1p(inner[:, g.LENGTH] / unit),
        inner_depth=on_inner[:, g.EDGE_DEPTH],
        inner_contact=on_inner[:, g.EDGE_CONTACT],
        inner_saddle=saddle,
        smaller_part=size(smaller),
        strongest_cut=strongest,
        next_length=np.log1p(of_parent(inner[:, g.LENGTH]) / unit),
        next_depth=of_parent(on_inner[:, g.EDGE_DEPTH]),
        next_contact=of_parent(on_inner[:, g.EDGE_CONTACT]),
        next_saddle=of_parent(saddle),
        sibling=size(np.maximum(of_parent(pixels) - pixels, 0)),
        junction=junction,
        next_junction=of_parent(junction),
    )


def feature_rows(table: Features) -> Array:
    """Return the features as the scorer takes them: a float32 row for each candidate."""
    return np.ascontiguousarray(np.vstack(table, dtype=np.float32).T)
