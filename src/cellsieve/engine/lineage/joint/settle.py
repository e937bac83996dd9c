"""A decided frame, drawn and measured."""

import numpy as np
import pandas as pd

from cellsieve.engine.data.result import FrameResult, Run
from cellsieve.engine.data.runs import Runs
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.masks import outlines, pieces
from cellsieve.engine.lineage.joint.window import Decision
from cellsieve.engine.measure.table import measure_objects
from cellsieve.engine.methods import method_of


def settled(decision: Decision, stack: Stack, run: Run) -> FrameResult:
    """Return the chosen objects as one frame. The image is read only if time changed something."""
    (own, *runners_up), (kept, *promoted) = decision
    if kept.all() and not any(chosen.any() for chosen in promoted):
        return own
    frame, method = stack.frame(own.t), method_of(run.settings)
    numbers = np.append(0, np.cumsum(kept) * kept).astype(np.uint32)
    labels = Runs(numbers[own.labels.values], own.labels.lengths).unpack(frame.shape)
    rows, count = [own.objects[kept]], int(kept.sum())
    for layer, chosen in zip(runners_up, promoted, strict=True):
        if not chosen.any():
            continue
        drawn = []
        for label, outline in outlines(
            layer.labels.unpack(frame.shape), np.flatnonzero(chosen) + 1
        ):
            # It may overlap its neighbours a little, and then yields to them.
            for piece in pieces(outline.mask & (labels[outline.box] == 0))[:1]:
                count += 1
                labels[outline.box][piece] = count
                drawn.append(label - 1)
        rows.append(layer.objects.iloc[drawn])
    table = pd.concat([part for part in rows if len(part)] or rows[:1], ignore_index=True)
    measures = measure_objects(frame, labels, method.measurements)
    table = table.assign(**{str(name): values for name, values in measures.items()})
    return FrameResult(own.t, Runs.pack(labels), table)
