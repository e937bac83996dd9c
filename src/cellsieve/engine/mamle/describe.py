"""What each candidate looks like."""

from typing import NamedTuple

import numpy as np

from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle import graph as g
from cellsieve.engine.mamle.candidates import Candidates
from cellsieve.engine.mamle.foreground import TINY
from cellsieve.engine.mamle.optics import WIDTH

STEP = 2.0  # px between the cross-sections of a candidate
CUT_RANGE = -6.0, 12.0  # log-odds: no single contact is trusted further than this
STAIRS = 4 / np.pi  # the mean number of pixel sides along a unit of outline


class Looks(NamedTuple):
    """Descriptors, with a value for each candidate.

    Attributes
    ----------
    elongation
        The logarithm of the moment ellipse's aspect.
    fill
        The area over that ellipse's.
    width
        The mean cross-section; unlike the minor axis, it does not grow as a cell bends.
    waist
        The deepest dip in the light along the axis, as a share.
    kink
        The sharpest turn of the centre line, in pixels of offset.
    contrast, ridge
        Their means over the candidate.
    crispness
        How marked the outline is, by its gradient and by the valley beyond it.
    border
        The share of the outline that is the image's edge.
    seam, cut
        The contacts inside, by the root of their length; and weighted by their cut evidence.
    tear
        The evidence against the cuts that part the candidate from its neighbours.
    """

    area: Array
    elongation: Array
    fill: Array
    width: Array
    waist: Array
    kink: Array
    contrast: Array
    ridge: Array
    crispness: Array
    border: Array
    seam: Array
    cut: Array
    tear: Array


def describe(candidates: Candidates, graph: g.Graph, cuts: Array, contrast: Array) -> Looks:
    """Describe every candidate, given each contact's cut evidence and the contrast map."""
    sums, contacts = candidates.sums, graph.contacts
    area = sums[:, g.AREA]
    major, minor, angle = g.ellipses(sums)
    width, waist, kink = _cross_sections(
        candidates.starts, candidates.members, graph.starts, graph.pixels, contrast, angle
    )
    cuts = np.clip(cuts, *CUT_RANGE)
    seams = np.sqrt(contacts[:, g.LENGTH] / WIDTH)
    starts, ends = g.grouped(graph.pairs.ravel(), len(graph.sums))
    (seam, cut), (tear, touching, slope, rim) = _contact_sums(
        candidates.starts,
        candidates.members,
        starts,
        ends,
        graph.pairs.ravel(),
        np.column_stack([seams, seams * np.logaddexp(0, cuts)]),
        np.column_stack([seams * np.logaddexp(0, -cuts), contacts[:, : g.VALLEY + 1]]),
    )
    outline = np.maximum(sums[:, g.SHORE] + touching, 1)
    marked = sums[:, g.SLOPE] + slope + 2 * np.maximum(sums[:, g.RIM] + rim, 0)
    perimeter = (outline + sums[:, g.BORDER]) / STAIRS
    # Cross-sections meet a filament twice where it doubles back; its perimeter is not fooled.
    ribbon = (perimeter - np.sqrt(np.maximum(perimeter**2 - 4 * np.pi * area, 0))) / np.pi
    return Looks(
        area=area,
        elongation=np.log(major / minor),
        fill=area / (np.pi / 4 * major * minor),
        width=np.minimum(width, 1.3 * ribbon),
        waist=waist,
        kink=kink,
        contrast=np.maximum(sums[:, g.CONTRAST] / area, TINY),
        ridge=np.maximum(sums[:, g.RIDGE] / area, TINY),
        crispness=np.maximum(marked / outline, TINY),
        border=sums[:, g.BORDER] / (outline + sums[:, g.BORDER]),
        seam=seam,
        cut=cut,
        tear=tear,
    )


@compiled
def _contact_sums(
    starts: Array,
    members: Array,
    end_starts: Array,
    ends: Array,
    fragment_at: Array,
    inner: Array,
    outer: Array,
) -> tuple[Array, Array]:
    """Sum the rows of `inner` over each candidate's inner contacts, and `outer` over the rest."""
    count = starts.size - 1
    inside, outside = np.zeros((inner.shape[1], count)), np.zeros((outer.shape[1], count))
    owner = np.full(end_starts.size, -1)
    for candidate in range(count):
        for entry in range(starts[candidate], starts[candidate + 1]):
            owner[members[entry]] = candidate
        for entry in range(starts[candidate], starts[candidate + 1]):
            for place in range(end_starts[members[entry]], end_starts[members[entry] + 1]):
                end = ends[place]  # contact `i` has the ends 2i and 2i + 1
                if owner[fragment_at[end ^ 1]] != candidate:
                    for k in range(outer.shape[1]):
                        outside[k, candidate] += outer[end // 2, k]
                elif end % 2:
                    for k in range(inner.shape[1]):
                        inside[k, candidate] += inner[end // 2, k]
    return inside, outside


@compiled
def _cross_sections(
    starts: Array, members: Array, pixel_starts: Array, pixels: Array, contrast: Array, angle: Array
) -> Array:
    """Slice each candidate across its major axis; return rows of width, waist and kink."""
    out = np.zeros((3, angle.size))
    middle = contrast.shape[0] + contrast.shape[1] + 4
    size, light, offset = np.zeros(2 * middle), np.zeros(2 * middle), np.zeros(2 * middle)
    rise = np.zeros(2 * middle)
    for candidate in range(angle.size):
        cos, sin = np.cos(angle[candidate]), np.sin(angle[candidate])
        anchor = pixel_starts[members[starts[candidate]]]
        low, high = middle, middle
        for entry in range(starts[candidate], starts[candidate + 1]):
            for pixel in range(pixel_starts[members[entry]], pixel_starts[members[entry] + 1]):
                y, x = pixels[pixel, 0] - pixels[anchor, 0], pixels[pixel, 1] - pixels[anchor, 1]
                along, aside = (y * cos + x * sin) / STEP + middle, y * sin - x * cos
                value = contrast[pixels[pixel, 0], pixels[pixel, 1]]
                # Each pixel is shared between two slices, or the grid would show as ripples.
                i = int(along)
                share = along - i
                size[i] += 1 - share
                size[i + 1] += share
                light[i] += (1 - share) * value
                light[i + 1] += share * value
                offset[i] += (1 - share) * aside
                offset[i + 1] += share * aside
                low, high = min(low, i), max(high, i + 1)
        area, squares, brightest = 0.0, 0.0, TINY
        for i in range(low, high + 1):
            area += size[i]
            squares += size[i] ** 2
            offset[i] /= size[i] + TINY
            brightest = rise[i] = max(brightest, light[i])
        waist, kink, brightest = 0.0, 0.0, TINY
        for i in range(high, low, -1):
            brightest = max(brightest, light[i])
            waist = max(waist, 1 - max(light[i], TINY) / min(brightest, rise[i]))
            if low + 2 <= i <= high - 2:
                solid = min(min(size[i - 2], size[i + 2]) * area / squares, 1.0)
                kink = max(kink, abs(offset[i - 2] + offset[i + 2] - 2 * offset[i]) * solid)
        out[0, candidate], out[1, candidate], out[2, candidate] = squares / area / STEP, waist, kink
        for i in range(low, high + 1):
            size[i] = light[i] = offset[i] = 0
    return out
