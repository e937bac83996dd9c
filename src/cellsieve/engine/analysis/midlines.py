"""The midline of each cell, the intensities along it, and places relative to it."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import ndimage

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.measure.background import Background
from cellsieve.engine.measure.intensity import valid_pixels
from cellsieve.engine.measure.rods import measure_rods
from cellsieve.engine.measure.spans import Spans

# A midline's point is fitted to the pixels within about this many points: enough to even out a
# ragged outline, and few beside any bend.
_SMOOTHING = 2.5
# Empty points between two cells, so that smoothing never mixes them.
_GAP = int(4 * _SMOOTHING) + 1
# Pixels that are worked on at once, which bounds the memory.
_BATCH = 2**20


class Along(NamedTuple):
    """Shares each pixel between the two midline points that it lies between."""

    before: Array
    share: Array
    points: int

    def sum(self, values: Array | float) -> Array:
        behind = np.bincount(self.before, values * (1 - self.share), self.points)
        return behind + np.bincount(self.before + 1, values * self.share, self.points)


def midlines(spans: Spans, frame: Frame, with_intensities: bool) -> pd.DataFrame:
    """Return a row for about every pixel's length of each 2D cell, from pole to pole.

    The columns are ``label``; ``along``, from 0 to 1; the signed distance from midcell; ``y`` and
    ``x``; the width; and each channel's corrected mean across the cell.
    """
    levels = []
    if with_intensities:
        background = Background(spans.frame, "rod")
        levels = [
            background.at(channel, frame.invalid(number), spans.centroids)
            for number, channel in enumerate(frame.channels)
        ]
    tables = []
    for batch in [*spans.batches(_BATCH)] or [spans]:
        rows = np.searchsorted(spans.labels, batch.labels)
        tables.append(_midlines(batch, frame, [level[rows] for level in levels]))
    return pd.concat(tables, ignore_index=True)


def _midlines(spans: Spans, frame: Frame, levels: list[Array]) -> pd.DataFrame:
    rods, unit = measure_rods(spans, frame.spacing, places=True), frame.unit
    steps = np.maximum(np.rint(rods["length"] / max(frame.spacing)), 1).astype(int)
    # All cells' points lie in one array, with gaps between them.
    firsts = np.cumsum(steps + 1 + _GAP) - steps - 1
    cells = np.repeat(np.arange(len(steps)), steps + 1)
    points = np.arange(len(cells)) + _GAP * (cells + 1)
    owner = np.repeat(np.arange(len(steps)), spans.sizes)
    along = np.clip(rods["place"] / rods["length"][owner] + 0.5, 0, 1 - 1e-9) * steps[owner]
    whole = along.astype(int)
    pixels = Along(firsts[owner] + whole, along - whole, len(cells) + _GAP * (len(steps) + 1))
    mass, fraction = pixels.sum(1.0), (points - firsts[cells]) / steps[cells]

    def smooth(values: Array | float) -> Array:
        return np.asarray(ndimage.gaussian_filter1d(pixels.sum(values), _SMOOTHING)[points])

    # A line is fitted around each point, because a mean would stop short of the poles.
    near = smooth(1.0)
    # An object that is nothing like a rod has points with no pixel.
    near = np.where(near == 0, np.nan, near)
    middle = smooth(along) / near
    variance = smooth(along**2) / near - middle**2 + 1e-6
    columns = {"along": fraction, f"from_midcell_{unit}": (fraction - 0.5) * rods["length"][cells]}
    for axis, indices in zip("yx", spans.indices(), strict=True):
        mean = smooth(indices) / near
        slope = (smooth(indices * along) / near - mean * middle) / variance
        columns[axis] = mean + slope * (fraction * steps[cells] - middle)
    # Smoothing removes aliasing between the pixel grid and the points.
    area = np.convolve(mass, (0.25, 0.5, 0.25), "same")[points] * np.prod(frame.spacing)
    columns[f"width_{unit}"] = area / (rods["length"] / steps)[cells]
    for number, level in enumerate(levels):
        values = spans.gather(frame.channels[number]).astype(float)
        valid = valid_pixels(spans, values, frame.invalid(number))
        counts = (mass if valid is None else pixels.sum(valid))[points]
        totals = pixels.sum(values if valid is None else np.where(valid, values, 0))[points]
        means = totals / np.where(counts > 0, counts, np.nan)
        columns[f"corrected_mean_c{number}"] = means - level[cells]
    table = pd.DataFrame(columns, dtype=np.float32)
    table.insert(0, "label", spans.labels[cells].astype(np.int64))
    return table


def poles_of(lines: pd.DataFrame) -> pd.DataFrame:
    """Return the two ends of each midline, indexed by label."""
    ends = lines.groupby("label")[["y", "x"]]
    poles = ends.first().add_prefix("pole1_"), ends.last().add_prefix("pole2_")
    return pd.concat(poles, axis=1).astype(float)


def placed_in_cells(foci: pd.DataFrame, lines: pd.DataFrame, frame: Frame) -> pd.DataFrame:
    """Add each focus's place along and across the midline of its cell.

    Across is positive to the right of the way from pole 1 to pole 2, as the image is shown.
    """
    labels, scale = lines["label"].to_numpy(), (frame.spacing[-1], 1j * frame.spacing[-2])
    nodes, points = (table[["x", "y"]].to_numpy(float) @ scale for table in (lines, foci))
    firsts, stops = (np.searchsorted(labels, foci["label"], side) for side in ("left", "right"))
    # Each focus is compared with the middle of each segment of its own midline.
    counts = stops - firsts - 1
    starts, focus = np.cumsum(counts) - counts, np.repeat(np.arange(len(foci)), counts)
    segments = np.arange(len(focus)) + (firsts - starts)[focus]
    away = np.abs(points[focus] - (nodes[segments] + nodes[segments + 1]) / 2)
    nearest = segments[np.lexsort((away, focus))[starts]]
    way = np.exp(1j * np.angle(nodes[nearest + 1] - nodes[nearest]))
    offset, name = (points - nodes[nearest]) / way, f"from_midcell_{frame.unit}"
    distances = lines[name].to_numpy(float)
    distance = distances[nearest] + offset.real
    along = np.clip(0.5 + distance / (2 * distances[stops - 1]), 0, 1)
    return foci.assign(along=along, **{name: distance, f"across_{frame.unit}": offset.imag})
