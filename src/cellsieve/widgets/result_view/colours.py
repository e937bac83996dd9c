"""A result's colours, in the form that a Labels layer takes."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
from napari.utils.colormaps import CyclicLabelColormap

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.display.overlay import rgb
from cellsieve.engine.data.result import Result
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.gates import in_gate
from cellsieve.engine.lineage.columns import is_tracked
from cellsieve.plots.drawing.colouring import CLASS, LINEAGE, MISSING, OBJECT, TRACK, colouring

# napari takes under 65,536 colours. Labels beyond this many share those of far-away frames.
MOST_COLOURS = 60_000
# Cells of one colour take turns with these brightnesses, so that neighbours can be told apart.
SHADES = np.array([1.0, 0.62, 0.87, 0.5, 0.74])
# The choice that colours by class, and gives each class a layer that can be hidden.
APART = "class, a layer each"
# Columns that only repeat another choice, or whose values have no order.
_UNLISTED = ("label", "class", "track_id", "parent_label")


def colour_choices(result: Result) -> list[str]:
    """List what a result can be coloured by, the usual choice first."""
    own = [TRACK, LINEAGE, OBJECT] if is_tracked(result.objects) else [OBJECT]
    own = [CLASS, APART, *own] if len(result.run.classes) > 1 else [*own, CLASS]
    return [*own, *(name for name in result.objects.columns if name not in (*_UNLISTED, *own))]


def identity_of(objects: pd.DataFrame) -> str:
    """Name the colouring in which each cell has a colour of its own."""
    return TRACK if is_tracked(objects) else OBJECT


def object_colours(result: Result, by: str, *, shaded: bool = False) -> Array:
    """Return red, green and blue for each object; grey outside the gate."""
    colours = colouring(result, by).colours
    with suppress(InputError):  # An undo may take away a column that the gate names.
        colours[~in_gate(result.objects, result.run)] = rgb(MISSING)
    if shaded:
        colours *= SHADES[colouring(result, identity_of(result.objects)).places % len(SHADES), None]
    return colours


def label_colormap(
    objects: pd.DataFrame, colours: Array, t: int, spare: Sequence[str]
) -> CyclicLabelColormap:
    """Give each label its colour, as seen from frame `t`. Labels yet to come get `spare` ones.

    napari's dictionary of colours takes seconds to set for a long movie, and this table does not.
    """
    labels = objects["label"].to_numpy(np.int64)
    size = min(int(labels.max(initial=0)) + len(spare), MOST_COLOURS)
    table = np.ones((size + 1, 4), np.float32)
    table[0], table[1:, :3] = 0, np.resize([rgb(colour) for colour in spare], (size, 3))
    # Where two labels share an entry, the one that is written last is nearer in time.
    order = np.argsort(-np.abs(objects["t"].to_numpy(np.int64) - t))
    table[(labels[order] - 1) % size + 1, :3] = colours[order]
    return CyclicLabelColormap(colors=table)


def reaches(objects: pd.DataFrame, t: int, other: int) -> bool:
    """Tell whether the `label_colormap` of frame `t` is right for another frame too."""
    if objects.empty or objects["label"].max() < MOST_COLOURS:
        return True
    between = objects["t"].between(min(t, other), max(t, other))
    return t == other or bool(between.sum() < MOST_COLOURS / 4)
