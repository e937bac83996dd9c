"""A colour for each object, which the viewer's layers and the lineage tree share.

This module does not load matplotlib, so the viewer's thread can use it without a stall.
"""

import colorsys
from typing import NamedTuple

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.classes import PALETTE
from cellsieve.engine.data.display.overlay import rgb
from cellsieve.engine.data.result import Result
from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.columns import require_lineage
from cellsieve.engine.lineage.family_trees import parent_rows, roots, track_starts

OBJECT, TRACK, LINEAGE, CLASS = "object", "track", "lineage", "class"
MISSING = "#808080"
# Viridis, less its darkest end, which vanishes on a dark background.
RAMP = ("#46327e", "#365c8d", "#277f8e", "#1fa187", "#4ac16d", "#a0da39")
RAMP_STEPS = 24
# The share of values beyond each end of the ramp, so that one outlier does not flatten the rest.
CLIPPED = 0.01
# Identities take turns with this many colours. A prime, so that no regular numbering repeats one.
DISTINCT = 47
# Their hues, as shares of the colour circle. The gap is yellow, which marks the selection.
HUES = (0.24, 1.10)
# Their saturations and brightnesses, in turn, which tell apart those that come close in hue.
TONES = ((0.9, 0.95), (0.45, 0.95), (0.9, 0.65))


class Colouring(NamedTuple):
    """Each row's place in a palette, and what some of the colours mean."""

    places: Array
    palette: list[str]
    key: dict[str, str]

    @property
    def colours(self) -> Array:
        """A row of red, green and blue, from 0 to 1, for each object."""
        return np.asarray(np.reshape([rgb(each) for each in self.palette], (-1, 3))[self.places])


def colouring(result: Result, by: str) -> Colouring:
    """Colour the objects by ``object``, ``track``, ``lineage``, ``class`` or any column."""
    objects = result.objects
    if by in (OBJECT, "label"):
        return _distinct(objects["label"].to_numpy(np.int64))
    if by in (TRACK, "track_id", LINEAGE):
        require_lineage(objects)
        parents = parent_rows(objects)
        # An edit renumbers the tracks. A track's first label stays, and so does its colour.
        first = roots(parents)[0] if by == LINEAGE else track_starts(parents)
        return _distinct(objects["label"].to_numpy(np.int64)[first])
    if by == CLASS:
        return _named(objects[CLASS], class_colours(result))
    if by not in objects:
        raise InputError(
            f"there is no column {by!r} to colour by: choose {OBJECT}, {TRACK}, {LINEAGE} "
            f"or one of {', '.join(objects.columns)}"
        )
    values = objects[by]
    if pd.api.types.is_bool_dtype(values):
        return _named(values.map({False: "no", True: "yes"}), {"no": PALETTE[0], "yes": PALETTE[3]})
    if pd.api.types.is_numeric_dtype(values):
        return _ramp(values.to_numpy(float, na_value=np.nan))
    names = sorted(set(values.dropna().astype(str)) - {""})
    colours = {name: PALETTE[place % len(PALETTE)] for place, name in enumerate(names)}
    return _named(values.astype(str), colours)


def class_colours(result: Result) -> dict[str, str]:
    """Return the colour of each class that has objects, in the run's order."""
    present = set(pd.unique(result.objects["class"]))
    colours = {kind.name: kind.colour for kind in result.run.classes}
    for name in sorted(present - set(colours), key=str):
        colours[name] = PALETTE[len(colours) % len(PALETTE)]
    return {name: colour for name, colour in colours.items() if name in present}


def _distinct(numbers: Array) -> Colouring:
    """Give close numbers, which neighbours and sisters have, hues that lie far apart."""
    golden = (np.sqrt(5) - 1) / 2
    hues = np.interp(np.arange(DISTINCT) * golden % 1, (0, 1), HUES) % 1
    palette = [
        _hex(np.array(colorsys.hsv_to_rgb(hue, *TONES[turn % len(TONES)])))
        for turn, hue in enumerate(hues)
    ]
    return Colouring(numbers % DISTINCT, palette, {})


def _named(names: "pd.Series[str]", colours: dict[str, str]) -> Colouring:
    places = pd.Index(list(colours)).get_indexer(pd.Index(names))
    key = colours if len(colours) <= len(PALETTE) else {}
    return Colouring(places % (len(colours) + 1), [*colours.values(), MISSING], key)


def _ramp(values: Array) -> Colouring:
    known, anchors = np.isfinite(values), np.array([rgb(colour) for colour in RAMP])
    along = np.linspace(0, len(RAMP) - 1, RAMP_STEPS)
    steps = np.transpose([np.interp(along, range(len(RAMP)), each) for each in anchors.T])
    palette, places = [*map(_hex, steps), MISSING], np.full(len(values), RAMP_STEPS)
    if not known.any():
        return Colouring(places, palette, {})
    low, high = np.quantile(values[known], (CLIPPED, 1 - CLIPPED), method="nearest")
    shares = np.clip((values[known] - low) / ((high - low) or 1), 0, 1)
    places[known] = np.rint(shares * (RAMP_STEPS - 1))
    key = {
        f"{low + share * (high - low):.4g}": palette[round(share * (RAMP_STEPS - 1))]
        for share in ((0, 0.5, 1) if high > low else (0,))
    }
    return Colouring(places, palette, key)


def _hex(colour: Array) -> str:
    return "#" + bytes(np.rint(255 * colour).astype(np.uint8)).hex()
