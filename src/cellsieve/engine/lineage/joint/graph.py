"""The links that each frame's candidates may have to earlier ones."""

from collections import deque
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.lineage.joint import constants as c
from cellsieve.engine.lineage.joint.bridges import Bridge, Seen, bridges
from cellsieve.engine.lineage.joint.candidates import Candidates
from cellsieve.engine.lineage.linking.cells import Cells
from cellsieve.engine.lineage.linking.constants import LONGEST_GAP
from cellsieve.engine.lineage.linking.describe import Describer, typical_radius
from cellsieve.engine.lineage.linking.hypotheses import NONE, Hypotheses, Matcher
from cellsieve.engine.lineage.linking.kinds import TargetFrame, are_bacteria
from cellsieve.engine.lineage.linking.linker import Linker, Step

NO_LINKS = Hypotheses(np.empty((0, 2), int), np.empty((0, 2), int), np.empty(0))


@dataclass(frozen=True, eq=False)
class LinkedFrame:
    """A frame's candidates, as nodes that are numbered on through the movie.

    Attributes
    ----------
    first
        The number of its first node.
    start_costs, end_costs
        What it costs if a node has no predecessor, or no successor.
    links
        The ways in which earlier nodes may become these, each with its gain.
    specks
        The nodes that are too small for cells.
    bridges
        Outlines for the earlier frames that its own objects' links skip.
    linked_share
        The share of its own objects' mass that could be linked.
    """

    candidates: Candidates
    first: int
    start_costs: Array
    end_costs: Array
    links: Hypotheses
    specks: Mask
    bridges: list[Bridge]
    linked_share: float

    @property
    def sure(self) -> Mask:
        """Its own objects that time may replace but not drop: they may be dim, or have swum by."""
        return np.asarray(~self.specks & (np.arange(len(self.specks)) < self.candidates.own_count))


class GraphBuilder:
    """Takes a run's frames in order.

    The frames' own objects are linked as by any tracking. That tells how the cells moved and how
    much they vary, which is then applied to all candidates.
    """

    def __init__(self, run: Run, times: Array) -> None:
        self._run, self._times, self._count = run, times, 0
        self._follower: tuple[Describer, Linker] | None = None
        self._latest: Cells | None = None
        self._specks: Array = np.empty(0, int)
        self._recent = deque[Seen](maxlen=LONGEST_GAP + 2)

    def add(self, candidates: Candidates) -> LinkedFrame:
        """Take the next frame that has candidates. If it chose none, its runners-up stand in."""
        own = next(layer.objects for layer in candidates.layers if len(layer.objects))
        describer, linker = self._suited_to(own)
        cells, frame = self._described(candidates, describer)
        is_own = np.arange(len(cells.row)) < len(own)
        own_frame = frame._replace(labels=frame.labels[:1])
        step = linker.add(cells.take(is_own), own_frame, np.zeros(len(own), bool), np.empty(0))
        costs = np.select(
            [cells.at_border, cells.in_colony], [c.BORDER_COST, c.COLONY_COST], c.OPEN_COST
        )
        first, latest = self._count, self._latest
        self._count, self._latest = first + len(cells.row), cells
        specks = self._specks_among(cells, _small(cells, candidates, len(own)), step)
        self._recent.append(Seen(first, candidates.layers[0]))
        if step is None or latest is None:
            return LinkedFrame(candidates, first, 0 * costs, costs, NO_LINKS, specks, [], 1.0)
        matcher = Matcher(linker.kind, cells, frame, runners_up=len(cells.row) - len(own))
        links = _links(_expected(latest, step), matcher, step, len(own))
        share = cells.size[step.children - first].sum() / cells.size[is_own].sum()
        skipped = list(bridges(self._recent, step.parents, step.children, self._run.geometry))
        return LinkedFrame(candidates, first, costs, costs, links, specks, skipped, share)

    def _specks_among(self, cells: Cells, small: Mask, step: Step | None) -> Mask:
        """Mark the small candidates, unless they come from an object that was no speck."""
        specks, earlier = small.copy(), cells.row[:0]
        if step is not None:
            earlier = np.intersect1d(self._specks, step.sources.row)
            specks[step.children - cells.row[0]] &= np.isin(step.parents, earlier)
        self._specks = np.append(earlier, cells.row[specks])
        return specks

    def _suited_to(self, own: pd.DataFrame) -> tuple[Describer, Linker]:
        """Begin anew where round cells have become a colony, as a single coccus does."""
        follower = self._follower
        if follower is None or (
            not follower[0].bacteria and are_bacteria(Result(self._run, objects=own))
        ):
            describer = Describer.of(self._run, self._times, own)
            follower = self._follower = describer, Linker(describer.kind())
        return follower

    def _described(self, candidates: Candidates, describer: Describer) -> tuple[Cells, TargetFrame]:
        parts, images = [], []
        for layer, offset in zip(candidates.layers, candidates.offsets, strict=True):
            if len(layer.objects):
                cells = describer.cells(layer.objects)
                cells = cells._replace(label=cells.label + np.uint32(offset))
                if describer.bacteria:
                    images.append(
                        layer.labels.shifted(offset).unpack(self._run.geometry.frame_shape)
                    )
                    cells = cells.outlined(images[-1], describer.spacing)
                parts.append(cells._replace(row=cells.row + offset + self._count))
        cells = Cells(*map(np.concatenate, zip(*parts, strict=True)))
        # A runner-up has no neighbours in its own layer, so it counts as the nearest object does.
        nearest = KDTree(parts[0].place).query(cells.place)[1]
        cells = cells._replace(in_colony=parts[0].in_colony[nearest] & ~cells.at_border)
        return cells, TargetFrame(typical_radius(parts[0].radius), tuple(images), describer.spacing)


def _small(cells: Cells, candidates: Candidates, own_count: int) -> Mask:
    """Mark the candidates that are far smaller than the frame's cells.

    An unsure one is compared with the larger objects, since dirt may outnumber the cells.
    """
    sure, small = candidates.confidence >= c.SURE_CONFIDENCE, np.ones(len(cells.row), bool)
    # A dim nucleus has little signal and an anaphase little area, but a speck has neither.
    for radii in cells.radius, np.sqrt(cells.size):
        usual = np.where(sure, np.median(radii[:own_count]), typical_radius(radii[:own_count]))
        small &= radii < c.SPECK_RADIUS * usual
    return small


def _expected(latest: Cells, step: Step) -> Cells:
    """Move and grow the last frame's candidates as the nearest of its own objects is expected to.

    The objects that were missed since an earlier frame are added.
    """
    missed = step.sources.t < latest.t[0]
    before, after = step.sources.take(~missed), step.expected.take(~missed)
    nearest = KDTree(before.place).query(latest.place)[1]
    moved = latest._replace(place=latest.place + (after.place - before.place)[nearest])
    if moved.spread.size:
        moved = moved.lengthened((after.size / before.size)[nearest])
    return moved.joined(step.expected.take(missed))


def _links(sources: Cells, matcher: Matcher, step: Step, own_count: int) -> Hypotheses:
    """Return links and divisions between nodes. A typical link gains nothing.

    If it gained, two halves of a cell would always beat the whole, by having two links.
    """
    targets, found = matcher.targets, matcher.propose(sources)
    found = _best_of_each_source(found, own_count)
    odds = matcher.odds(sources, found)
    source, target = sources.row[found.sources[:, 0]], targets.row[found.targets[:, 0]]
    made = np.isin(source << 32 | target, step.parents << 32 | step.children) & ~found.divides
    typical = np.median(odds[made]) if made.any() else 0.0
    missed = targets.t[0] - sources.t[found.sources[:, 0]] - 1
    gains = c.LINK_WEIGHT * (odds - typical) - c.GAP_COST * missed - c.DIVISION_COST * found.divides
    return Hypotheses(
        np.where(found.sources == NONE, NONE, sources.row[found.sources]),
        np.where(found.targets == NONE, NONE, targets.row[found.targets]),
        gains,
    )


def _best_of_each_source(found: Hypotheses, own_count: int) -> Hypotheses:
    groups = 4 * found.sources[:, 0] + 2 * found.divides + (found.targets.max(axis=1) < own_count)
    order = np.lexsort((-found.scores, groups))
    ranks = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return found.take(order[ranks < np.where(found.divides[order], c.MOST_DIVISIONS, c.MOST_LINKS)])
