"""Making labels and table agree again after another program has changed one of them."""

import warnings
from collections.abc import Iterable

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array, Labels
from cellsieve.engine.data.classes import PALETTE, ObjectClass
from cellsieve.engine.data.deletion import Deletion
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.data.label_movie import LabelMovie
from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit import rows
from cellsieve.engine.edit.history import with_rows
from cellsieve.engine.edit.marks import has_mark
from cellsieve.engine.edit.masks import box_around, label_pieces, outlines
from cellsieve.engine.edit.source_image import as_measured
from cellsieve.engine.errors import InputError, InputWarning
from cellsieve.engine.lineage.columns import marked, radii, rows_by_frame, size_column
from cellsieve.engine.lineage.links import rebuild_lineage, with_typed_links
from cellsieve.engine.lineage.phase_order import phases_among
from cellsieve.engine.lineage.phases import decode_phases
from cellsieve.engine.measure.spans import Spans
from cellsieve.engine.measure.table import measure_objects
from cellsieve.engine.methods import method_of

# The class of an object that another program drew, where there are several to choose from.
NO_CLASS = "unclassified"
# Radii from an object's centroid within which a piece with its label is a part of it.
_PART_REACH = 3.0
# Radii by which the centroid of the same object may move when it is outlined anew.
_SAME_PLACE = 0.3


def reconcile(result: Result, stack: Stack | None, labels_changed: bool) -> str:
    """Fix `result` in place. Rows without voxels go, and classes typed in the table are added.

    If only the table changed, objects without a row are erased. If the labels changed, every
    object is measured again on `stack`, and each piece that is new gets a label and a row.
    What was changed is recorded as the user's, as the editor would have.

    Returns
    -------
    str
        What was erased, in a sentence; empty if nothing was.
    """
    _check_rows(result.objects)
    _check_places(result.objects, result.run.geometry)
    if labels_changed and stack is None:
        raise InputError("its image is needed to measure the labels again")
    listed, deleted = result.objects["label"], len(result.run.deleted)
    table = with_typed_links(_with_typed_classes(result))
    if stack is not None and labels_changed:
        table = _follow_labels(result, table, as_measured(stack, result))
    else:
        table = _follow_table(result, table)
    if "checked" in table:
        table = table.assign(doubtful=marked(table, "doubtful") & ~marked(table, "checked"))
    result.objects = rebuild_lineage(table, result.run.geometry)
    erased = _erased(result, listed, deleted)
    if erased or labels_changed or has_mark(table).any():
        result.run = result.run.model_copy(update={"edited": True})
    return erased


def agreeing(result: Result) -> Result:
    """Return `result` or, if a script took out rows or objects, a copy that lacks the rest too."""
    objects = result.objects
    _check_rows(objects)
    listed, by_frame = objects["label"].to_numpy(), rows_by_frame(objects)
    frames = range(result.run.geometry.frame_count)
    if all(np.array_equal(result.movie.labels_in(t), listed[by_frame.get(t, [])]) for t in frames):
        return result
    run = result.run.model_copy(update={"edited": True})
    copy = Result(run, LabelMovie(run.geometry, result.movie.frame))
    copy.objects = rebuild_lineage(
        _follow_table(copy, objects.reset_index(drop=True)), run.geometry
    )
    erased = _erased(copy, objects["label"], len(run.deleted))
    warnings.warn(f"{run.name}: in the files, {erased}", InputWarning, stacklevel=3)
    return copy


def _erased(result: Result, listed: "pd.Series[int]", deleted_before: int) -> str:
    """Say what went, given the labels that had rows and the number of deletions before."""
    objects = sum(each.kind == "object" for each in result.run.deleted[deleted_before:])
    lost = np.count_nonzero(~listed.isin(result.objects["label"]))
    parts = [f"objects without a row were erased from the labels ({objects:,})"] * bool(objects)
    parts += [f"rows without an object were erased from the table ({lost:,})"] * bool(lost)
    return ", and ".join(parts)


def _check_rows(table: pd.DataFrame) -> None:
    for name in ("label", "t", "class"):
        if name not in table or (table[name].isna() | table[name].isin([""])).any():
            raise InputError(f"every row of the object table needs a value for {name!r}")
    if len(repeated := table["label"][table["label"].duplicated()]):
        raise InputError(f"the object table lists the label {repeated.iloc[0]} twice")


def _check_places(table: pd.DataFrame, geometry: Geometry) -> None:
    """Refuse times, positions and sizes that no object of this image can have."""
    limits = {axis: (0.0, geometry.size(axis.upper()) - 1.0) for axis in "tzyx"}
    limits[size_column(geometry, table)] = np.finfo(float).tiny, np.finfo(float).max
    for name in table.columns.intersection(list(limits)):
        if table[name].isna().any():
            raise InputError(f"every row of the object table needs a value for {name!r}")
        if len(odd := table[name][~table[name].between(*limits[name])]):
            raise InputError(f"the object table's {name} of {odd.iloc[0]} does not fit the image")


def _with_typed_classes(result: Result) -> pd.DataFrame:
    """Add unknown classes to the run, and mark every class that was typed as a user's."""
    run, table = result.run, result.objects
    typed = table["class"][~table["class"].isin([each.name for each in run.classes])].unique()
    _add_classes(result, typed)
    retyped = table[table["class"].isin(typed) | (table["class"] != _own_classes(table, run))]
    if retyped.empty:
        return table
    chosen = [rows.classified(group, str(name)) for name, group in retyped.groupby("class")]
    return with_rows(table, pd.concat(chosen), np.array([]))


def _add_classes(result: Result, names: Iterable[str]) -> None:
    classes = result.run.classes
    missing = [name for name in names if all(name != each.name for each in classes)]
    added = [
        ObjectClass(name=name, colour=PALETTE[place % len(PALETTE)])
        for place, name in enumerate(missing, len(classes))
    ]
    result.run = result.run.model_copy(update={"classes": (*classes, *added)})


def _own_classes(table: pd.DataFrame, run: Run) -> "pd.Series[str]":
    """Return the classes that the table's probabilities lead to."""
    names = [each.name for each in run.classes]
    if "frame_class" in table and len(table):
        return decode_phases(table, phases_among(names))["class"]
    votes = table.reindex(columns=[f"p_{name}" for name in names]).fillna(0).to_numpy(float)
    stated = np.equal.outer(table["class"].to_numpy(), names)
    supported = (votes * stated).sum(axis=1) >= votes.max(axis=1)
    return table["class"].where(supported, np.array(names)[votes.argmax(axis=1)])


def _follow_table(result: Result, table: pd.DataFrame) -> pd.DataFrame:
    geometry, listed = result.run.geometry, table["label"].to_numpy()
    by_frame, present = rows_by_frame(table), np.zeros(len(table), bool)
    for t in range(geometry.frame_count):
        drawn, here = result.movie.labels_in(t), by_frame.get(t, np.array([], int))
        present[here] = np.isin(listed[here], drawn)
        if len(unlisted := np.setdiff1d(drawn, listed[here])):
            labels = result.movie.frame(t)
            gone = [outline for _, outline in outlines(labels, unlisted)]
            _record(result, [Deletion.of(t, "object", each.box, each.mask) for each in gone])
            labels = np.where(np.isin(labels, unlisted), np.uint32(0), labels)
            result.movie.set_frame(t, labels)
            if "neighbours" in table:
                left = measure_objects(Frame((labels,), geometry.spacing), labels, "rod")
                table.loc[here[present[here]], "neighbours"] = left["neighbours"].to_numpy()
    return table[present].reset_index(drop=True)


def _follow_labels(result: Result, table: pd.DataFrame, stack: Stack) -> pd.DataFrame:
    run, by_frame, measures = result.run, rows_by_frame(table), []
    method = method_of(run.settings)
    sources: dict[int, int] = {}
    for t in range(run.geometry.frame_count):
        labels = result.movie.frame(t)
        pieces = Spans.of(label_pieces(labels, method.slice_by_slice and labels.ndim == 3))
        values = labels.flat[pieces.starts[pieces.bounds[:-1]]]
        former = table.iloc[by_frame.get(t, [])]
        origins = _former_rows(pieces, values, former, run.geometry)
        names = _heirs(origins, pieces.sizes)
        lost = _centres(former[~former["label"].isin(names)], labels.shape)
        _record(result, [_point(t, at, labels.shape) for at in lost.T if labels[*at] == 0])
        new = np.flatnonzero(names == 0)
        names[new] = result.reserve_labels(len(new)) + 1 + np.arange(len(new))
        sources |= dict(zip(names[new].tolist(), origins[new].tolist(), strict=True))
        labels = np.insert(names, 0, 0)[pieces.frame]
        result.movie.set_frame(t, labels)
        measures.append(measure_objects(stack.frame(t), labels, method.measurements))
    measured = pd.concat(measures).sort_values("label", ignore_index=True)
    unknown = [label for label, origin in sources.items() if not origin and len(run.classes) > 1]
    name = NO_CLASS if unknown else run.classes[0].name
    _add_classes(result, [name])
    inherited = rows.inherited_rows(table, measured, sources, name)
    inherited = rows.checked(inherited, sources.keys() - unknown)
    unsure = inherited["label"].isin(unknown)
    inherited.loc[unsure, ["confidence", "doubtful"]] = 0.0, True
    return rows.outlined(inherited, _redrawn(table, measured, run))


def _redrawn(table: pd.DataFrame, measured: pd.DataFrame, run: Run) -> Array:
    """Return the labels that are new, or whose size or centroid is not as the table has it."""
    names = [*run.geometry.frame_axes.lower(), size_column(run.geometry, measured)]
    before = table.set_index("label").reindex(index=measured["label"], columns=names)
    # The tolerance allows for a spreadsheet's rounding.
    same = np.isclose(before.to_numpy(float), measured[names].to_numpy(float), rtol=1e-7)
    return np.asarray(measured["label"].to_numpy()[~same.all(axis=1)])


def _record(result: Result, deleted: list[Deletion]) -> None:
    result.run = result.run.model_copy(update={"deleted": (*result.run.deleted, *deleted)})


def _point(t: int, voxel: Array, shape: tuple[int, ...]) -> Deletion:
    box = box_around(voxel, voxel, shape)
    return Deletion.of(t, "point", box, np.ones((1,) * len(shape), bool))


def _centres(objects: pd.DataFrame, shape: tuple[int, ...]) -> Array:
    """Return the voxel nearest to each centroid, with one row per axis."""
    centres = objects[list("zyx"[-len(shape) :])].to_numpy(float).T
    return np.asarray(np.clip(np.rint(centres), 0, np.array(shape)[:, None] - 1).astype(int))


def _former_rows(pieces: Spans, values: Array, former: pd.DataFrame, geometry: Geometry) -> Labels:
    """Return the label of the row whose object each piece is, or is a part of; 0 for a new one.

    A piece belongs to the row of its label, if it lies near that object. But if most labels
    have left their centroids, a program has renumbered the objects or made them anew.
    """
    origins, labels = np.zeros(len(values), np.uint32), former["label"].to_numpy()
    if not (len(former) and len(values)):
        return origins
    centres, step = _centres(former, pieces.frame.shape), np.array(geometry.spacing)[:, None]
    radius = radii(former, geometry)
    row = pd.Index(labels).get_indexer(pd.Index(values.astype(np.int64)))
    outside = np.maximum(pieces.low - centres[:, row], centres[:, row] - pieces.high) * step
    gap = np.where(row >= 0, outside.max(axis=0) / radius[row], np.inf)
    if 2 * len(np.unique(row[gap <= _SAME_PLACE])) > len(np.unique(row[row >= 0])):
        return np.where(gap <= _PART_REACH, values, origins)
    under = pieces.frame[*centres].astype(int) - 1
    held = np.flatnonzero(under >= 0)
    shift = np.linalg.norm((pieces.centroids[:, under] - centres) * step, axis=0)
    same = held[shift[held] <= _SAME_PLACE * radius[held] + step.max()]
    # In a crowd, a few objects of another image lie in the same places by chance.
    if 2 * len(same) > min(len(former), len(values)):
        origins[under[same]] = labels[same]
    return origins


def _heirs(origins: Labels, sizes: Array) -> Labels:
    """Return the label that each piece keeps: its origin if it is the largest of that, or 0."""
    names, by_size = np.zeros_like(origins), np.argsort(-sizes, kind="stable")
    largest = by_size[np.unique(origins[by_size], return_index=True)[1]]
    names[largest] = origins[largest]
    return names
