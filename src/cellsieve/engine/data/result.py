"""Labels, their object table, and the record of how they were made."""

import copy
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

from cellsieve.engine.analysis.settings import Analysis
from cellsieve.engine.channels.names import listing, shift_listing
from cellsieve.engine.data.arrays import Array, Labels
from cellsieve.engine.data.classes import ObjectClass
from cellsieve.engine.data.deletion import Deletion
from cellsieve.engine.data.display.names import legible
from cellsieve.engine.data.display.overlay import overlay, rgb
from cellsieve.engine.data.display.summary import Summary, changed_settings, counted
from cellsieve.engine.data.findings import Findings, rows_of
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.data.label_movie import LabelMovie
from cellsieve.engine.data.region import Region
from cellsieve.engine.data.runs import Runs
from cellsieve.engine.data.source import Source
from cellsieve.engine.data.stack import Shifts
from cellsieve.engine.methods import method_of
from cellsieve.engine.settings import Settings

# Pixels across the picture that a notebook shows.
_PICTURE_SIZE = 480


class Run(BaseModel):
    """How a result was made.

    Attributes
    ----------
    channel
        The channel that was segmented; None for the mean of a colour picture.
    channel_names
        One for each of the image's channels; empty if they have no names.
    channel_shifts
        How far each channel lay from the segmented one, in pixels, if they were aligned.
    learnt
        What the method estimated from the image, such as ``cell_width``.
    source
        The image's file, if it came from one.
    edited
        A user has corrected the result.
    deleted
        What the user took away. All other corrections are marked in the object table.
    unrecorded_deletions
        The result was corrected in format version 1, so `deleted` may not be complete.
    recipe
        Fingerprints of the image and the model and, in a batch run, of all else that went into
        the result, by which a later run knows its own work.
    frames
        The time points that were run; None for all.
    added_columns
        The columns that a user typed into the table's file, which are written back as they were.
    groups
        The image's ``condition`` and ``replicate``, and any other columns of a sample sheet.
    groups_by_user
        A user named the groups. Otherwise they follow from the folders that the images are in.
    analysis
        The foci, rings and profiles that are measured besides.
    gate, region
        The rules that an object must meet, and where it must lie, to count in summaries and plots.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Annotated[str, AfterValidator(legible)]
    settings: Settings
    geometry: Geometry
    classes: tuple[ObjectClass, ...]
    channel: int | None = 0
    channel_names: tuple[str, ...] = ()
    channel_shifts: Shifts = ()
    learnt: dict[str, float] = {}
    source: Source | None = None
    edited: bool = False
    deleted: tuple[Deletion, ...] = ()
    unrecorded_deletions: bool = False
    recipe: dict[str, str] = {}
    frames: tuple[int, ...] | None = None
    added_columns: tuple[str, ...] = ()
    groups: dict[str, str] = {}
    groups_by_user: bool = False
    analysis: Analysis = Analysis()
    gate: str = ""
    region: Region | None = None

    @model_validator(mode="after")
    def _fits_the_image(self) -> "Run":
        if not all(deletion.is_sound(self.geometry) for deletion in self.deleted):
            raise ValueError("a deletion cannot be read, or lies outside the image")
        if self.region is not None and not self.region.is_sound(self.geometry):
            raise ValueError("the region cannot be read, or does not fit the image")
        if any(
            len(shift) != len(self.geometry.frame_shape) for shift in self.channel_shifts if shift
        ):
            raise ValueError("a channel's shift does not have the image's axes")
        return self

    def on_frames(self, times: Sequence[int]) -> "Run":
        """Return this run as one of the time points `times` only."""
        some = not set(times).issuperset(self.geometry.present_frames)
        return self.model_copy(update={"frames": tuple(times) if some else None})

    @property
    def advice(self) -> str:
        """Why the method distrusts this run, and what to do about it; empty if it does not."""
        advice = [method_of(self.settings).advice(self.settings, self.learnt)]
        if None in self.channel_shifts:
            advice.append(
                f"Channel shifts: {shift_listing(self.channel_shifts, self.channel_names)}."
            )
        return " ".join(filter(None, advice))


class FrameResult(NamedTuple):
    """One finished frame, with its objects labelled 1 to n."""

    t: int
    labels: Runs
    objects: pd.DataFrame

    def shifted(self, offset: int) -> "FrameResult":
        """Renumber the objects to follow `offset` earlier ones."""
        objects = self.objects.assign(label=self.objects["label"] + offset)
        return FrameResult(self.t, self.labels.shifted(offset), objects)


class Result:
    """The objects of one image or movie: their outlines, as labels, and a table of them.

    A label belongs to one object in one frame. It is never used again in another frame.

    Attributes
    ----------
    movie
        The labels in little memory. ``movie.frame(t)`` gives those of one frame as an array.
    run
        How the result was made: its ``settings``, its ``classes``, the image's ``geometry``, its
        condition and replicate (``groups``), what was ``learnt`` from the image, such as the cell
        width, and any ``advice``, which says why to distrust it.
    """

    def __init__(
        self, run: Run, movie: LabelMovie | None = None, objects: pd.DataFrame | None = None
    ) -> None:
        self.run = run
        self.movie = LabelMovie(run.geometry) if movie is None else movie
        self.findings = Findings.none()
        self._tables = [] if objects is None else [objects]
        self._last_label = (
            int(objects["label"].max()) if objects is not None and len(objects) else 0
        )

    @property
    def labels(self) -> Labels:
        """All labels as one uint32 array, in the image's shape less its channels."""
        return np.asarray(self.movie)

    @property
    def objects(self) -> pd.DataFrame:
        """A pandas table with one row per object."""
        if not self._tables:
            return pd.DataFrame(columns=["label", "t", "y", "x", "class", "confidence", "doubtful"])
        # Frames are joined when asked for, so that adding each of them does not copy the rest.
        if len(self._tables) > 1:
            filled = [table for table in self._tables if len(table)] or self._tables[:1]
            self._tables = [pd.concat(filled, ignore_index=True)]
        return self._tables[0]

    @objects.setter
    def objects(self, objects: pd.DataFrame) -> None:
        self._tables = [objects]

    @property
    def foci(self) -> pd.DataFrame:
        """One row per focus, once `analyse` has found them."""
        return rows_of(self.findings.foci, self.objects["label"])

    @property
    def profiles(self) -> pd.DataFrame:
        """One row per point of each cell's midline, once `analyse` has measured them."""
        return rows_of(self.findings.profiles, self.objects["label"])

    def view(self, objects: pd.DataFrame | None = None, run: Run | None = None) -> "Result":
        """Return a copy to read from that shares the labels, with other rows or another run."""
        view = copy.copy(self)
        view.objects, view.run = self.objects if objects is None else objects, run or self.run
        return view

    def reserve_labels(self, count: int) -> int:
        """Set aside `count` unused labels and return the one before the first of them."""
        self._last_label += count
        return self._last_label - count

    def add(self, frame: FrameResult) -> None:
        """Take in a frame that has no objects yet."""
        frame = frame.shifted(self.reserve_labels(len(frame.objects)))
        self.movie.set_frame(frame.t, frame.labels)
        self._tables.append(frame.objects)

    def __repr__(self) -> str:
        return self._summary().text()

    def _repr_html_(self) -> str:
        """Show the summary and the fullest frame in a notebook. Only that frame is read."""
        if self.objects.empty:
            return self._summary().html([])
        t = int(self.objects["t"].mode().iloc[0])
        picture = overlay(self.movie.frame(t), None, _PICTURE_SIZE, self._colours_of)
        return self._summary().html([(f"Frame {t}", [picture])], key=self.run.classes)

    def _summary(self) -> Summary:
        run, geometry, objects = self.run, self.run.geometry, self.objects
        sizes = zip(geometry.axes, geometry.shape, strict=True)
        image = [f"{axis} {size}" for axis, size in sizes]
        if geometry.voxel_um:
            image.append("voxel " + " x ".join(f"{size:.4g}" for size in geometry.voxel_um) + " um")
        if geometry.interval_s:
            image.append(f"every {geometry.interval_s:g} s")
        facts = {
            "image": ", ".join(image),
            "method": method_of(run.settings).title,
            "settings": changed_settings(run.settings),
            "objects": f"{len(objects):,}",
            "classes": counted({str(k): n for k, n in objects["class"].value_counts().items()}),
        }
        if run.channel_names:
            facts["channels"] = listing(run.channel_names)
        if run.channel_shifts:
            facts["shifts"] = shift_listing(run.channel_shifts, run.channel_names)
        if "doubtful" in objects:
            facts["doubtful"] = f"{objects['doubtful'].sum():,}"
        if run.groups:
            facts["groups"] = ", ".join(f"{name} {value}" for name, value in run.groups.items())
        if run.gate:
            facts["gate"] = run.gate
        if "track_id" in objects:
            facts["tracks"] = f"{objects['track_id'].nunique():,}"
        return Summary(f"Result for {run.name}" + ", corrected" * run.edited, facts)

    def _colours_of(self, labels: Array) -> Array:
        """Return the colour of each label's class, or white for a class that the run lacks."""
        kinds = self.run.classes
        classes = self.objects["class"].set_axis(pd.Index(self.objects["label"])).reindex(labels)
        palette = np.array([*(rgb(kind.colour) for kind in kinds), np.ones(3)])
        return np.asarray(palette[pd.Index([k.name for k in kinds]).get_indexer(pd.Index(classes))])
