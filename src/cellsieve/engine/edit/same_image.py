"""Whether an image is the one that a result was corrected on.

Names and dates do not tell: files are copied, and written over. The result's own measurements do.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array, Box, Mask
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.source_image import as_aligned
from cellsieve.engine.measure.intensity import mean_and_peak
from cellsieve.engine.measure.spans import Spans
from cellsieve.engine.methods import method_of
from cellsieve.engine.settings import Settings

# The relative error of a number that a spreadsheet has rounded on saving the table.
_ROUNDING = 1e-6


def brightness(frame: Frame, box: Box, mask: Mask) -> tuple[float, ...]:
    """Return the mean of each channel in a mask."""
    spans = Spans.of(mask)
    means = [mean_and_peak(spans, channel[box])[0][0] for channel in frame.channels]
    return tuple(np.nan_to_num(means).tolist())


def other_layout(run: Run, stack: Stack, settings: Settings) -> str:
    """Say why `run`'s outlines do not fit a run on `stack`, reading no pixel; empty if they do."""
    old, new = run.geometry, stack.geometry
    # A movie may have grown, if it was corrected while it was still being filmed.
    if old.frame_count > new.frame_count or old.frame_shape != new.frame_shape:
        return f"they were made on {old.axes} {old.shape}, and this image is {new.axes} {new.shape}"
    if run.channel != stack.segmented_channel():
        made_on = "the mean of the colours" if run.channel is None else f"channel {run.channel}"
        return f"they were made on {made_on}"
    before, now = method_of(run.settings), method_of(settings)
    if len(new.frame_shape) == 3 and before.slice_by_slice != now.slice_by_slice:
        return f"they were made with {before.title}, which outlines volumes in another way"
    return ""


def other_pixels(result: Result, stack: Stack, times: Iterable[int]) -> str:
    """Say which of these frames is not as `result` measured it; empty if all are."""
    stack = as_aligned(stack, result.run)
    for t in times:
        if not _is_as_measured(result, stack.frame(t)):
            return f"they were made on other pixels: frame {t} of this image differs"
    return ""


def _is_as_measured(result: Result, frame: Frame) -> bool:
    rows = result.objects[result.objects["t"] == frame.t].sort_values("label")
    if len(rows) and "mean_intensity_c0" in rows:
        spans = Spans.of(result.movie.frame(frame.t), rows["label"].to_numpy(np.uint32))
        # Results without raw means have a background only where it was subtracted.
        name = "raw_mean" if "raw_mean_c0" in rows else "mean_intensity"
        means = _columns(rows, name)
        subtracted = name != "raw_mean" and "background_c0" in rows
        levels = _columns(rows, "background") if subtracted else 0 * means
        if not _agree(means + levels, _means(spans, frame), np.abs(means) + np.abs(levels)):
            return False
    # A deletion outlives reruns, which may align all but the segmented channel in another way.
    kept = slice(None) if frame.channel is None else slice(frame.channel, frame.channel + 1)
    return all(
        _agree(
            then := np.array(each.brightness[kept]),
            brightness(frame, each.box, each.mask)[kept],
            abs(then),
        )
        for each in result.run.deleted
        if each.t == frame.t and each.brightness
    )


def _agree(stored: Array, found: Array | tuple[float, ...], scale: Array) -> bool:
    return stored.shape == np.shape(found) and not (abs(stored - found) > _ROUNDING * scale).any()


def _columns(rows: pd.DataFrame, name: str) -> Array:
    return rows.filter(regex=rf"^{name}_c\d+$").to_numpy(float)


def _means(spans: Spans, frame: Frame) -> Array:
    """Return raw means; NaN for objects with invalid pixels, which 0.1 did not leave out."""
    means = np.column_stack([mean_and_peak(spans, channel)[0] for channel in frame.channels])
    for number in range(len(frame.channels)):
        if (invalid := frame.invalid(number)) is not None:
            means[mean_and_peak(spans, invalid)[1] > 0, number] = np.nan
    return means
