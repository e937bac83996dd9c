"""Brightness in every channel, as stored and less the background."""

import numpy as np

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.measure.background import Background
from cellsieve.engine.measure.spans import Spans
from cellsieve.engine.pipeline import Measurements

# Objects are read in batches of this many voxels, so that the copy of their values stays small.
_BATCH_VOXELS = 10_000_000


def intensities(spans: Spans, frame: Frame, kind: Measurements) -> dict[str, Array]:
    """Return each object's intensities and background in every channel."""
    columns, background = dict[str, Array](), Background(spans.frame, kind)
    for number, channel in enumerate(frame.channels):
        invalid = frame.invalid(number)
        mean, peak = mean_and_peak(spans, channel, invalid)
        level = background.at(channel, invalid, spans.centroids)
        # The three `_intensity` columns are raw for nuclei, and corrected for cells.
        taken = level if kind == "rod" else 0.0
        columns |= {
            f"mean_intensity_c{number}": mean - taken,
            f"total_intensity_c{number}": (mean - taken) * spans.sizes,
            f"max_intensity_c{number}": peak - taken,
            f"background_c{number}": level,
            f"raw_mean_c{number}": mean,
            f"corrected_mean_c{number}": mean - level,
            f"corrected_total_c{number}": (mean - level) * spans.sizes,
        }
    return columns


def mean_and_peak(spans: Spans, channel: Array, invalid: Mask | None = None) -> tuple[Array, Array]:
    """Return the mean and the maximum of each object's valid pixels; NaN if it has none."""
    batches = (_mean_and_peak(batch, channel, invalid) for batch in spans.batches(_BATCH_VOXELS))
    mean, peak = np.hstack([np.empty((2, 0)), *batches])
    return mean, peak


def _mean_and_peak(spans: Spans, channel: Array, invalid: Mask | None) -> tuple[Array, Array]:
    firsts, values = np.cumsum(spans.sizes) - spans.sizes, spans.gather(channel)
    valid = valid_pixels(spans, values, invalid)
    if valid is None:
        mean = np.add.reduceat(values, firsts, dtype=float) / spans.sizes
        return mean, np.maximum.reduceat(values, firsts).astype(float)
    counts = np.add.reduceat(valid, firsts, dtype=int)
    total = np.add.reduceat(np.where(valid, values, 0), firsts, dtype=float)
    peak = np.fmax.reduceat(np.where(valid, values, np.float32("nan")), firsts)
    return total / np.where(counts > 0, counts, np.nan), peak.astype(float)


def valid_pixels(spans: Spans, values: Array, invalid: Mask | None) -> Mask | None:
    """Mark the gathered `values` that are finite and not `invalid`; None if all are."""
    if invalid is not None:
        valid = ~spans.gather(invalid)
    elif values.dtype.kind == "f":
        valid = np.isfinite(values)
    else:
        return None
    return None if valid.all() else valid
