"""Corrections that carry from one frame along a track."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pandas as pd

from cellsieve.engine.edit.operations import relinking
from cellsieve.engine.edit.operations.movie_edit import MovieEdit
from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.columns import require_lineage, size_column


def tracks_of(edit: MovieEdit, labels: Iterable[int]) -> pd.DataFrame:
    """Return every row of the tracks that these objects are on, in order of time."""
    require_lineage(edit.table)
    on_track = edit.table["track_id"].isin(edit.rows(labels)["track_id"])
    return edit.table[on_track].sort_values("t", kind="stable")


def merge_along(edit: MovieEdit, labels: Sequence[int]) -> int:
    """Merge objects, and their tracks in each direction until they are too far apart."""
    frames = tracks_of(edit, labels).groupby("t")["label"].agg(list)
    kept = edit.merge(labels)
    t = edit.rows([kept])["t"].iloc[0]
    for onward in (frames[frames.index > t], frames[frames.index < t].iloc[::-1]):
        with suppress(InputError):
            for parts in onward[onward.map(len) > 1]:
                edit.merge(parts)
    return kept


def split_along(edit: MovieEdit, label: int, points: Sequence[Sequence[float]]) -> list[int]:
    """Split an object, and its track in each direction for as long as that holds all the parts."""
    track, size = tracks_of(edit, [label]), size_column(edit.geometry, edit.table)
    t, parts = edit.rows([label])["t"].iloc[0], edit.cut(label, points)
    cuts = {t: (label, parts)}
    for onward in (track[track["t"] > t], track[track["t"] < t].iloc[::-1]):
        guide = parts
        with suppress(InputError):
            for frame, whole, extent in onward[["t", "label", size]].itertuples(index=False):
                if not relinking.is_as_large_as_all(extent, edit.rows(guide)[size].to_numpy()):
                    break
                guide = _cut_like(edit, whole, guide)
                cuts[frame] = whole, guide
    ordered = [cuts[frame] for frame in sorted(cuts)]
    edit.table = relinking.with_heirs(edit.table, *ordered[-1], edit.geometry)
    edit.table = relinking.with_forebears(edit.table, *ordered[0], edit.geometry)
    _link_in_turn(edit, [pieces for _, pieces in ordered])
    return parts


def move_division(edit: MovieEdit, label: int, t: int) -> list[int]:
    """Make `t` the first frame of two daughters, for the division of a track that is nearest."""
    track = tracks_of(edit, [label])
    mothers = [track["label"].iloc[-1], *track["parent_label"].iloc[:1].dropna()]
    families = [edit.table[edit.table["parent_label"].isin([mother])] for mother in mothers]
    divisions = [family for family in families if len(family) == 2]
    if not divisions:
        raise InputError("this cell neither divides in two nor comes from such a division")
    daughters = min(divisions, key=lambda family: abs(family["t"].min() - t))
    if t == daughters["t"].min():
        raise InputError(f"the daughters first appear in frame {t} already")
    mother = int(daughters["parent_label"].iloc[0])
    move = _divide_earlier if t < daughters["t"].min() else _divide_later
    return move(edit, mother, daughters["label"].tolist(), t)


def _divide_earlier(edit: MovieEdit, mother: int, daughters: list[int], t: int) -> list[int]:
    track = tracks_of(edit, [mother])
    before, after = track["label"][track["t"] < t], track["label"][track["t"] >= t]
    if before.empty or t not in track["t"].to_numpy():
        raise InputError(f"the mother must be in frame {t}, and in a frame before it")
    steps = [daughters]
    for whole in after.iloc[::-1]:
        steps.insert(0, _cut_like(edit, whole, steps[0]))
    _link_in_turn(edit, [[int(before.iloc[-1])] * 2, *steps])
    return steps[0]


def _divide_later(edit: MovieEdit, mother: int, daughters: list[int], t: int) -> list[int]:
    frames = tracks_of(edit, daughters).groupby("t")["label"].agg(list)
    if len(frames.get(t, [])) < 2:
        raise InputError(f"both daughters must be in frame {t}")
    wholes = [edit.merge(both) if len(both) > 1 else both[0] for both in frames[frames.index < t]]
    parted: list[int] = frames[t]
    _link_in_turn(edit, [[whole] for whole in (mother, *wholes)])
    _link_in_turn(edit, [wholes[-1:] * 2, parted])
    return parted


def _cut_like(edit: MovieEdit, whole: int, guide: Sequence[int]) -> list[int]:
    """Cut an object into parts that lie as those of `guide` do in a frame beside it."""
    axes, parts = list(edit.geometry.frame_axes.lower()), relinking.rows_of(edit.rows(guide), guide)
    centres, sizes = parts[axes].to_numpy(float), parts[size_column(edit.geometry, parts)]
    shift = edit.rows([whole])[axes].to_numpy(float) - np.average(centres, axis=0, weights=sizes)
    return edit.cut(whole, centres + shift, snap=True)


def _link_in_turn(edit: MovieEdit, steps: Sequence[Sequence[int]]) -> None:
    """Make each object the child of the one in the same place of the step before."""
    parents = {
        child: parent
        for earlier, later in pairwise(steps)
        for parent, child in zip(earlier, later, strict=True)
    }
    edit.table = relinking.with_parents(edit.table, parents, by_user=True)
