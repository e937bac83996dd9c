"""One image taken through the default stages, up to the point of choosing."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.boxes import around, corner
from cellsieve.engine.mamle.candidates import make_candidates
from cellsieve.engine.mamle.cuts import cut_cues
from cellsieve.engine.mamle.describe import describe
from cellsieve.engine.mamle.foreground import make_maps
from cellsieve.engine.mamle.fragments import make_fragments
from cellsieve.engine.mamle.graph import make_graph
from cellsieve.engine.mamle.optics import OPTICS, WIDTH
from cellsieve.engine.mamle.outlines import draw_outlines, largest_pieces
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.engine.mamle.shape import Terms, Traits, gain_terms, roundness, traits
from cellsieve.engine.mamle.survey import Survey, weighted_median
from cellsieve.engine.mamle.weights import (
    CUT_WEIGHTS,
    GAIN_WEIGHTS,
    MODALITY_WEIGHTS,
    ROUND_WEIGHTS,
)
from cellsieve.engine.training.outline import Outline

SMOOTH = -8.0  # the cut evidence across a smooth cell, which the division setting leaves alone
DIVISIONS = (-2.5, 0.0, 5.0)  # the evidence at which a cell is two, at the settings 0, 0.5 and 1
EARLIEST = -5.0  # the setting and the clicks together stop here, short of cutting smooth cells
# A background's texture has at least so many clusters, at most this contrast over its own lower
# level, and at least this kink in pixels; `Optics.maze` bounds its fill.
MAZE_CLUSTERS, MAZE_CONTRAST, MAZE_KINK = 15, 4.0, 1.9
MAZE_CUT = 1.5  # the evidence at which its clusters are cut, whatever the division setting


class Scene:
    """A 2D image's fragments and candidates.

    Parameters
    ----------
    known
        The ``cell_width`` and ``polarity``, and any other entries of the `Survey`.
    only_plain
        Leave out the alternatives, which an estimate of the width does not need.
    """

    def __init__(
        self,
        image: Array,
        settings: MamleSettings,
        known: Mapping[str, float],
        *,
        only_plain: bool = False,
    ) -> None:
        self.shape = image.shape
        self.modality = settings.modality
        self.optics = OPTICS[self.modality]
        self.survey = Survey(known)
        cuts = self._fragment(image)
        if "texture" not in known and self.survey.once("texture", lambda: self._is_maze(cuts)):
            self.survey = Survey({**known, "texture": 1.0})
            cuts = self._fragment(image)
        self.zoom = np.divide(self.fragments.shape, self.shape)
        asked = self.optics.septum * float(np.interp(settings.division, (0, 0.5, 1), DIVISIONS))
        parting = max(asked + known.get("parting", 0), EARLIEST)
        self.cuts = (cuts - parting) * SMOOTH / (SMOOTH - parting)
        self.candidates = make_candidates(self.graph, self.cuts, only_plain=only_plain)
        self.looks = describe(self.candidates, self.graph, self.cuts, self.maps.contrast)

    def _fragment(self, image: Array) -> Array:
        """Make the maps, the fragments and their graph; return each contact's cut evidence."""
        self.maps = make_maps(image, self.modality, self.survey)
        self.fragments = make_fragments(self.maps)
        self.graph = make_graph(self.fragments, self.maps)
        return np.asarray(cut_cues(self.graph, self.survey) @ np.array(CUT_WEIGHTS[self.modality]))

    def _is_maze(self, cuts: Array) -> bool:
        """Tell a mottled, empty background from a lawn: neither stands out, but it is a maze."""
        high, low = self.survey["foreground_root"] ** 2, self.survey["background_root"] ** 2
        if high >= MAZE_CONTRAST * low or not self.optics.maze:
            return False
        clusters = make_candidates(self.graph, cuts - MAZE_CUT, only_plain=True)
        looks = describe(clusters, self.graph, cuts, self.maps.contrast)
        weights = looks.area * (1 - looks.border) ** 4
        return (
            len(weights) >= MAZE_CLUSTERS
            and weighted_median(looks.kink, weights) > MAZE_KINK
            and weighted_median(looks.fill, weights) < self.optics.maze
        )

    @cached_property
    def traits(self) -> Traits:
        """How each candidate differs from the typical cell."""
        return traits(self.looks, self.candidates.plain, self.survey)

    @cached_property
    def terms(self) -> Array:
        """Each candidate's `Terms`, as a row."""
        return gain_terms(self.looks, self.traits, self.survey)

    @cached_property
    def gains(self) -> Array:
        """What each candidate is worth before any clicks, in log-odds."""
        terms = self.terms  # first, since it completes the survey
        weights = np.array(GAIN_WEIGHTS) + np.array(MODALITY_WEIGHTS[self.modality])
        weights += roundness(self.survey) * np.array(ROUND_WEIGHTS)
        if "faintest" in self.survey:  # faint cells have been asked for
            weights[Terms._fields.index("dim")] = 0
        return np.asarray(terms @ weights.astype(np.float32), np.float64)

    def regions(self, chosen: Array) -> Array:
        """Paint disjoint candidates at the working scale, labelled from 1 in the order given."""
        return np.asarray(np.insert(self.candidates.painted(chosen), 0, 0)[self.fragments])

    def outline(self, candidate: int, looser: float) -> Outline | None:
        """Draw one candidate in the image's pixels; None if it is tightened to nothing."""
        graph, (starts, members) = self.graph, self.candidates[:2]
        members = members[starts[candidate] : starts[candidate + 1]]
        pixels = np.vstack([graph.pixels[graph.starts[m] : graph.starts[m + 1]] for m in members])
        small = around(pixels, WIDTH / 2, self.fragments.shape)
        # Everything else is one neighbour, which keeps the outline from growing into it.
        regions = np.where(self.fragments[small] > 0, 2, 0).astype(np.int32)
        regions[tuple((pixels - corner(small)).T)] = 1
        box = tuple(
            slice(min(round(s.start / zoom), side - 1), max(round(s.stop / zoom), 1))
            for s, zoom, side in zip(small, self.zoom, self.shape, strict=True)
        )
        shape = tuple(side.stop - side.start for side in box)
        drawn = draw_outlines(regions, self.maps.contrast[small], self.optics, shape, looser)
        mask = largest_pieces(drawn == 1)[0] > 0
        return Outline(box, mask) if mask.any() else None
