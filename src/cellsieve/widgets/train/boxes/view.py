"""What the viewer shows of an open box at one moment."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.training.finished_box import FinishedBox
from cellsieve.widgets.layers.marks import contours, draw_rectangle
from cellsieve.widgets.train.layers import FIRST_TINT, SELECTED, TINTS

if TYPE_CHECKING:
    from cellsieve.widgets.state.open_box import OpenBox


@dataclass(frozen=True, eq=False)
class BoxView:
    """Made on the worker after each step, so that the viewer's thread never reads the box.

    Attributes
    ----------
    fills, edges
        The frame for the outline layer, with neighbours in different tints; and for the preview
        layer, with the rectangle and each object's edge in the colour of its class.
    objects, selected, seeds
        How many there are of each.
    steps
        Which of -1 and +1 lead to a tighter or looser outline.
    """

    t: int
    fills: Array
    edges: Array
    objects: int
    selected: int
    seeds: int
    steps: tuple[int, ...]
    can_undo: bool
    can_redo: bool
    draft: FinishedBox | None

    @classmethod
    def of(cls, box: "OpenBox") -> "BoxView":
        classes, names = box.classes, [kind.name for kind in box.editor.result.run.classes]
        tints = np.arange(max(classes, default=0) + 1) % len(TINTS) + FIRST_TINT
        tints[0], tints[list(box.selection)] = 0, SELECTED
        numbers = np.zeros(len(tints), np.uint8)
        numbers[list(classes)] = [names.index(name) + 1 for name in classes.values()]
        edges = contours(box.labels, numbers)
        draw_rectangle(edges, box.bounds, len(names) + 1)
        return cls(
            t=box.frame.t,
            fills=tints.astype(np.uint8)[box.labels],
            edges=edges,
            objects=len(classes),
            selected=len(box.selection),
            seeds=len(box.seeds),
            steps=tuple(filter(box.can_step, (-1, 1))),
            can_undo=box.editor.can_undo,
            can_redo=box.editor.can_redo,
            draft=box.draft(),
        )
