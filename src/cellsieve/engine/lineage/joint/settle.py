"""A decided frame, drawn and measured."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from cellsieve.engine.big_frames import cropped, joined, share_of
from cellsieve.engine.data.arrays import Labels, Mask
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.result import FrameResult, Run
from cellsieve.engine.data.runs import PackedLabels, Runs
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.marks import OBJECT_MARKS
from cellsieve.engine.edit.masks import outlines, pieces
from cellsieve.engine.lineage.joint import constants as c
from cellsieve.engine.lineage.joint.window import Decision
from cellsieve.engine.measure.table import measure_objects
from cellsieve.engine.methods import method_of
from cellsieve.engine.tiles import Tile, overlap, within
from cellsieve.engine.training.outline import Outline


def settled(
    decision: Decision,
    stack: Stack,
    run: Run,
    judged: Callable[[Frame], Mask | None] = lambda frame: None,
    tiles_of: Callable[[Frame], Sequence[Tile]] = lambda frame: (),
) -> FrameResult:
    """Return the chosen objects as one frame. The image is read only if time changed something.

    `judged` gives the voxels of a frame on which a user's examples have had the last word.
    `tiles_of` cuts up a frame that is too large to be drawn whole.
    """
    (own, *_), (kept, *promoted), bridges = decision
    if kept.all() and not (bridges or any(chosen.any() for chosen in promoted)):
        return own
    frame = stack.frame(own.t)
    if not (tiles := tiles_of(frame)):
        return _drawn(decision, frame, run, judged)
    packed = [PackedLabels(layer.labels, frame.shape) for layer in decision.layers]

    def share(tile: Tile) -> FrameResult:
        box = tile.window
        layers, present = zip(*map(partial(cropped, box=box), decision.layers, packed), strict=True)
        chosen = [each[here] for each, here in zip(decision.chosen, present, strict=True)]
        inside = [
            bridge._replace(outline=Outline(within(bridge.outline.box, box), bridge.outline.mask))
            for bridge in bridges
            if overlap(bridge.outline.box, box) == bridge.outline.box
        ]
        return share_of(
            _drawn(Decision(layers, chosen, inside), frame.window(box), run, judged), tile
        )

    return joined(tiles, map(share, tiles))


def _drawn(
    decision: Decision, frame: Frame, run: Run, judged: Callable[[Frame], Mask | None]
) -> FrameResult:
    (own, *runners_up), (kept, *promoted), bridges = decision
    kind = method_of(run.settings).measurements
    labels, rows = own.labels.only(kept).unpack(frame.shape), [own.objects[kept]]

    def add(outline: Outline, row: pd.DataFrame, barred: Mask | None = None) -> None:
        """Draw an outline, which yields to its neighbours, unless too little is left of it."""
        free = outline.mask & (labels[outline.box] == 0)
        for piece in pieces(free if barred is None else free & ~barred[outline.box])[:1]:
            if piece.sum() > c.LEAST_FREE * outline.mask.sum():
                labels[outline.box][piece] = len(rows[0]) + len(rows)
                rows.append(row)

    for layer, chosen in zip(runners_up, promoted, strict=True):
        if chosen.any():
            drawn: Labels = layer.labels.unpack(frame.shape)
            for label, outline in outlines(drawn, np.flatnonzero(chosen) + 1):
                add(outline, layer.objects.iloc[[label - 1]])
    found, barred = len(rows[0]) + len(rows) - 1, judged(frame) if bridges else None
    for bridge in bridges:
        like = bridge.like.drop(columns=list(OBJECT_MARKS), errors="ignore")
        add(bridge.outline, like.assign(confidence=c.BRIDGE_CONFIDENCE, doubtful=True), barred)
    table = pd.concat([part for part in rows if len(part)] or rows[:1], ignore_index=True)
    measures = measure_objects(frame, labels, kind)
    # A copied outline stays only where the image shows something as bright, or as dark.
    contrast = f"corrected_mean_c{run.channel or 0}"
    shown = (measures[contrast] / table[contrast] > c.LEAST_CONTRAST) | (table.index < found)
    if not shown.all():
        labels = Runs.pack(labels).only(shown.to_numpy()).unpack(frame.shape)
        table, measures = table[shown].reset_index(drop=True), measure_objects(frame, labels, kind)
    table = table.assign(**{str(name): values for name, values in measures.items()})
    return FrameResult(own.t, Runs.pack(labels), table)
