"""Steps i to iii: denoising, the foreground, and the multi-scale edges."""

from dataclasses import dataclass

import numpy as np

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.mamle import filters
from cellsieve.engine.mamle.constants import DISTINCT_CLASSES, EDGE_SCALES, THRESHOLD_WINDOW
from cellsieve.engine.mamle.paper.edges import fuzzy_edges
from cellsieve.engine.mamle.paper.thresholds import block_otsu, range_filtered
from cellsieve.engine.mamle.preprocess.denoise import denoised
from cellsieve.engine.mamle.settings import MamleSettings


@dataclass(frozen=True, eq=False)
class EdgeMaps:
    """An image denoised, its foreground, and at how many of the `scales` each pixel is an edge."""

    denoised: Array
    foreground: Mask
    edges: Array
    scales: int


def preprocess(image: Array, settings: MamleSettings, width: float, polarity: float) -> EdgeMaps:
    """With no modality, dark cells count as phase contrast and bright ones as fluorescence."""
    clean = denoised(image, settings)
    signal, modality = clean * np.float32(polarity), settings.modality
    if modality in ("phase", "brightfield") or (modality == "auto" and polarity < 0):
        mask = range_filtered(signal, width)
    else:
        mask = block_otsu(signal, settings.threshold_window or round(THRESHOLD_WINDOW * width))
    # The noise is the raw image's: what a denoiser leaves of pure noise must not pass for cells.
    least_gap = DISTINCT_CLASSES * filters.noise_level(image)
    if not 0 < mask.mean() < 1 or signal[mask].mean() - signal[~mask].mean() < least_gap:
        mask = np.zeros_like(mask)
    elif modality == "membrane":
        mask = filters.fill_holes(mask, width**2)
    scales = settings.edge_scales or int(np.clip(round(EDGE_SCALES * width), 2, 250))
    # An edge is a dark line, except where the stain is in the membrane.
    edges = fuzzy_edges(-signal if modality == "membrane" else signal, scales)
    return EdgeMaps(clean, mask, edges, scales)
