"""All the analyses of one frame."""

import math

import numpy as np
import pandas as pd

from cellsieve.engine.analysis.foci.find import find_foci
from cellsieve.engine.analysis.midlines import midlines, placed_in_cells, poles_of
from cellsieve.engine.analysis.ring import measure_rings
from cellsieve.engine.analysis.settings import Analysis
from cellsieve.engine.data.arrays import Labels
from cellsieve.engine.data.findings import Findings
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.measure.intensity import mean_and_peak
from cellsieve.engine.measure.spans import Spans


def analyse_frame(
    frame: Frame, labels: Labels, rows: pd.DataFrame, analysis: Analysis, rods: bool
) -> Findings:
    """Analyse the objects that have these `rows` in the object table. `rods` have midlines."""
    spans = Spans.of(labels, rows["label"].to_numpy(np.uint32))
    values = pd.DataFrame(index=pd.Index(spans.labels.astype(np.int64), name="label"))
    _, foci, lines = Findings.none()
    if analysis.foci:
        foci = pd.concat([_foci(spans, frame, int(number)) for number in analysis.foci])
        foci = foci.sort_values("label", kind="stable", ignore_index=True)
    for number in map(int, analysis.foci):
        # The foci are counted later. An object that the channel does not show gets no count.
        mean, _ = mean_and_peak(spans, frame.channels[number], frame.invalid(number))
        values[f"foci_c{number}"] = values[f"foci_brightness_c{number}"] = np.where(
            np.isnan(mean), np.nan, 0
        )
    if analysis.ring:
        values = values.join(measure_rings(spans, frame, analysis.ring_width))
    if rods and (analysis.foci or analysis.profiles):
        lines = cell_midlines(spans, frame, rows, analysis.profiles)
        values = values.join(poles_of(lines))
        foci = placed_in_cells(foci, lines, frame) if analysis.foci else foci
    return Findings(values, foci, lines if analysis.profiles else Findings.none().profiles)


def _foci(spans: Spans, frame: Frame, number: int) -> pd.DataFrame:
    foci = find_foci(spans, frame.channels[number], frame.invalid(number), frame.spacing)
    foci.insert(1, "t", frame.t)
    foci.insert(2, "channel", number)
    foci["sigma"] *= math.sqrt(math.prod(frame.spacing[-2:]))
    return foci.rename(columns={"sigma": f"sigma_{frame.unit}"})


def cell_midlines(
    spans: Spans, frame: Frame, rows: pd.DataFrame, intensities: bool
) -> pd.DataFrame:
    """Return the cells' midlines. In 3D, each lies in the slice that the cell was measured in."""
    if frame.ndim == 2:
        lines = midlines(spans, frame, intensities)
    else:
        slices = rows["z"].to_numpy(float).round().astype(int)
        parts = []
        for z in np.unique(slices).tolist() or [0]:
            flat = Spans.of(spans.frame[z], rows["label"].to_numpy(np.uint32)[slices == z])
            parts.append(midlines(flat, frame.plane(z), intensities))
            parts[-1].insert(3, "z", np.float32(z))
        lines = pd.concat(parts).sort_values("label", kind="stable", ignore_index=True)
    lines.insert(1, "t", frame.t)
    return lines
