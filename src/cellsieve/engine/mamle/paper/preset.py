"""The paper's steps ii to vii in order, with its four parameters derived from the image."""

from collections.abc import Mapping

import numpy as np
from scipy.special import chdtrc

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.mamle import filters
from cellsieve.engine.mamle.found import Found
from cellsieve.engine.mamle.graph import region_moments
from cellsieve.engine.mamle.outlines import largest_pieces
from cellsieve.engine.mamle.paper.edges import decompose, fuzzy_edges
from cellsieve.engine.mamle.paper.foreground import block_otsu, range_filtered
from cellsieve.engine.mamle.paper.likelihood import FEATURES, Gaussian
from cellsieve.engine.mamle.paper.merge import merge
from cellsieve.engine.mamle.paper.split import split
from cellsieve.engine.mamle.settings import MamleSettings

EDGE_SCALES = 0.5  # cell widths: the paper asks for less than one
LEVELS = 0.5  # of the edge scales: the paper asks for fewer than all
WINDOW = 8  # cell widths: a block should hold both cells and background
LARGEST_CELL = 1.5  # typical cell areas: about what a cell has when it divides
SMALLEST_CELL = 0.15  # square cell widths
DISTINCT = 1.5  # noise deviations: Otsu's classes of denoised noise are closer than this


def find_cells(
    image: Array, settings: MamleSettings, known: Mapping[str, float], saved: Mapping[str, float]
) -> Found:
    """Segment a denoised image, with the shape model in `saved` if there is one."""
    width = known["cell_width"]
    signal = image * np.float32(known["polarity"])
    foreground = _foreground(signal, settings, width, known["noise"])
    scales = settings.edge_scales or int(np.clip(round(EDGE_SCALES * width), 2, 250))
    levels = settings.decomposition_levels or max(round(LEVELS * scales), 1)
    # An edge is a dark line, except where the stain is in the membrane.
    edges = fuzzy_edges(-signal if settings.modality == "membrane" else signal, scales)
    initial = decompose(
        edges,
        foreground,
        range(scales, max(scales - levels, 0), -1),
        settings.max_cell_area or LARGEST_CELL * known["cell_area"],
        SMALLEST_CELL * width**2,
    )
    stages = {"foreground": foreground, "edges": edges.astype(np.float32), "initial": initial}
    if not initial.any():
        return Found(initial.astype(np.uint32), np.empty(0), {}, lambda: stages)
    shape = Gaussian.from_entries(saved, width) or Gaussian.fit(region_moments(initial))
    stages["split"] = split(initial, shape)
    labels, _ = largest_pieces(merge(stages["split"], shape))
    # The chance that a cell of the model is at least this far from its mean.
    confidence = chdtrc(len(FEATURES), shape.distance(region_moments(labels)))
    return Found(labels, confidence, shape.entries(width), lambda: stages)


def _foreground(signal: Array, settings: MamleSettings, width: float, noise: float) -> Mask:
    if settings.modality in ("phase", "brightfield"):
        mask = range_filtered(signal, width)
    else:
        mask = block_otsu(signal, settings.threshold_window or round(WINDOW * width))
    if not 0 < mask.mean() < 1 or signal[mask].mean() - signal[~mask].mean() < DISTINCT * noise:
        return np.zeros_like(mask)
    return filters.fill_holes(mask, width**2) if settings.modality == "membrane" else mask
