"""The stages that every method has, and what a method declares about itself.

This module loads no numerical library, so the command line and the docks can read it at start-up.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import (
    TYPE_CHECKING,
    Any,
    Generic,
    Literal,
    NamedTuple,
    Protocol,
    TypeAlias,
    TypeVar,
    cast,
)

if TYPE_CHECKING:
    import pandas as pd

    from cellsieve.engine.data.arrays import Array, Box, Labels
    from cellsieve.engine.data.frame import Frame
    from cellsieve.engine.data.stack import Stack
    from cellsieve.engine.predictions import Segmentation
    from cellsieve.engine.settings import RunKind, Settings
    from cellsieve.engine.shared_settings import Preset
    from cellsieve.engine.training.model import Model
    from cellsieve.engine.training.outline import Outline, Proposal
    from cellsieve.engine.training.sample import Sample

Measurements: TypeAlias = Literal["nuclear", "rod"]

Input = TypeVar("Input")
Prepared = TypeVar("Prepared")
Candidates = TypeVar("Candidates")
Features = TypeVar("Features")
Objects = TypeVar("Objects")


@dataclass(frozen=True)
class Stages(Generic[Input, Prepared, Candidates, Features, Objects]):
    """A preset: six plain functions, none of which changes its arguments.

    Settings and whatever was learnt are bound to each function with `functools.partial`.

    Attributes
    ----------
    preprocess
        Turns the image into what the later stages read.
    propose
        Finds everything that may be an object. Candidates overlap freely.
    features
        Measures each candidate.
    score
        Rates the candidates, one row for each.
    select
        Returns the indices of the best candidates that do not overlap, given the scores.
    outline
        Makes disjoint, connected objects, given the scores and the chosen indices.
    """

    preprocess: Callable[[Input], Prepared]
    propose: Callable[[Prepared], Candidates]
    features: Callable[[Prepared, Candidates], Features]
    score: Callable[[Prepared, Candidates, Features], Array]
    select: Callable[[Candidates, Array], Array]
    outline: Callable[[Prepared, Candidates, Array, Array], Objects]


@dataclass(frozen=True, eq=False)
class StageOutputs(Generic[Prepared, Candidates, Features, Objects]):
    """What each of the six stages returned for one image."""

    prepared: Prepared
    candidates: Candidates
    features: Features
    scores: Array
    chosen: Array
    objects: Objects


def run_stages(
    stages: Stages[Input, Prepared, Candidates, Features, Objects], image: Input
) -> StageOutputs[Prepared, Candidates, Features, Objects]:
    """Take one image through the stages, in order."""
    prepared = stages.preprocess(image)
    candidates = stages.propose(prepared)
    features = stages.features(prepared, candidates)
    scores = stages.score(prepared, candidates, features)
    chosen = stages.select(candidates, scores)
    objects = stages.outline(prepared, candidates, scores, chosen)
    return StageOutputs(prepared, candidates, features, scores, chosen, objects)


class TeachingEstimate(NamedTuple):
    """What teaching gains, as F1 on the user's own examples, each held out in turn.

    Attributes
    ----------
    untaught
        The F1 without the model; None for a method that needs one.
    taught
        The F1 with it.
    objects
        The number of outlined objects that both were measured on.
    """

    untaught: float | None
    taught: float
    objects: int

    def summary(self) -> str:
        """Put the estimate into words.

        Returns
        -------
        str
            One sentence with both figures.
        """
        before = "" if self.untaught is None else f" (untaught: {self.untaught:.2f})"
        objects = f"{self.objects:,} object{'' if self.objects == 1 else 's'}"
        return f"Estimated F1 on {objects}: {self.taught:.2f}{before}"


class Sampler(Protocol):
    """Turns clicks on one frame into samples."""

    def propose(
        self, point: tuple[int, ...], class_name: str | None = None, size: float | None = None
    ) -> Proposal | None:
        """Outline the object at `point`; None if nothing is there."""

    def sample(self, outline: Outline, point: tuple[int, ...], class_name: str | None) -> Sample:
        """Describe an outline, proposed or drawn, exactly as it is."""


class Tiling(NamedTuple):
    """How a large frame may be cut up.

    Attributes
    ----------
    voxels
        The most that should be segmented at once.
    halo
        Along each axis, how many voxels around an object's centre decide its outline.
    statistics
        What was measured on the whole frame. Each window has it as its `Frame.statistics`.
    """

    voxels: float
    halo: Array
    statistics: Mapping[str, float]


class Segmenter(Protocol):
    """A fitted method: deterministic, picklable, and safe to call from several threads."""

    def calibrate(self, stack: Stack) -> dict[str, float]:
        """Learn what must stay steady over one image's frames, such as the cell width."""

    def segment(self, frame: Frame, learnt: Mapping[str, float]) -> Segmentation:
        """Find the objects of a frame, given what `calibrate` learnt from its stack."""

    def tiling(self, frame: Frame, learnt: Mapping[str, float]) -> Tiling | None:
        """Say how to cut a large frame into windows; None if `segment` must be given it whole."""

    def alternatives(self, frame: Frame, learnt: Mapping[str, float]) -> list[Segmentation]:
        """Return the objects of a frame to be tracked, then each set of disjoint runners-up."""

    def classify(self, frame: Frame, labels: Labels, learnt: Mapping[str, float]) -> Array:
        """Return a row of class probabilities for each of the labels 1 to n, made elsewhere."""


class _Implementation(Protocol):
    """The `method` module of each method's package."""

    def sampler(self, frame: Frame, model: Model) -> Sampler: ...

    def segmenter(self, settings: Settings, model: Model | None) -> Segmenter: ...

    def confusion(self, model: Model) -> pd.DataFrame: ...

    def stages(
        self, frame: Frame, settings: Settings, model: Model | None, learnt: Mapping[str, float]
    ) -> dict[str, Array]:
        """Needed only if the method `has_stage_images`."""

    def interior(self, frame: Frame, box: Box, learnt: Mapping[str, float]) -> Array | None:
        """Needed only if the method `has_interior_map`."""

    def learn_shape(self, stack: Stack, settings: Settings) -> Model:
        """Needed only if the method `has_shape_model`."""

    def estimate(self, model: Model) -> TeachingEstimate | None:
        """Needed only if the method `has_estimate`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Method:
    """All that the rest of the program knows of a method.

    The method's own code and libraries are loaded by the first call of a function below.

    Attributes
    ----------
    name
        As in commands and files.
    package
        The package in `engine` that holds its code, if that has another name.
    title
        As users read it, and as its dock is called.
    purpose
        What it finds, in a few words for a menu.
    summary
        What it does, in one sentence for a list of commands.
    noun
        One of its objects.
    rejection
        The class name of an outline that the user rejected.
    default_classes
        The classes of a new model.
    finds_objects
        It outlines the objects itself. If not, they are given, and any method's model classifies.
    needs_model
        It cannot run without a model that holds an accepted sample.
    slice_by_slice
        It segments each slice of a 3D frame alone, so every object lies in one slice.
    measurements
        The columns of its object table.
    has_class_rules
        It obeys a class's size ranges and inclusion rules (`may_not_contain`).
    has_stage_images
        It can show its intermediate images, through `stage_images`.
    has_interior_map
        It can tell a split where objects end, through `interior`.
    has_shape_model
        It can learn the objects' shape on one image for use on others, through `learn_shape`.
    has_estimate
        It can cross-validate what teaching gains, through `estimate`.
    citation
        The paper that it comes from.
    descriptions
        For each preset, a sentence for a paper's methods section.
    bytes_per_voxel
        The working memory for a frame, given the settings.
    tiled_bytes
        The most working memory that a frame takes, given the settings, if it is cut into tiles.
    advice
        Given the settings and what `calibrate` learnt: why the user should distrust the run, and
        what to do about it. Empty if there is no reason.
    """

    name: RunKind
    package: str = ""
    title: str
    purpose: str
    summary: str
    noun: str
    rejection: str
    default_classes: tuple[str, ...]
    finds_objects: bool = True
    needs_model: bool
    slice_by_slice: bool
    measurements: Measurements
    has_class_rules: bool
    has_stage_images: bool
    has_interior_map: bool = False
    has_shape_model: bool
    has_estimate: bool
    citation: str
    descriptions: Mapping[Preset, str]
    bytes_per_voxel: Callable[[Any], int]
    tiled_bytes: Callable[[Any], int | None] = field(default=lambda settings: None)
    advice: Callable[[Any, Mapping[str, float]], str] = field(default=lambda settings, learnt: "")

    def sampler(self, frame: Frame, model: Model) -> Sampler:
        """Prepare to turn clicks on `frame` into samples for `model`."""
        return self._implementation().sampler(frame, model)

    def segmenter(self, settings: Settings, model: Model | None) -> Segmenter:
        """Fit the method to a model, or to none. The model's own outlines come out as taught."""
        segmenter = self._implementation().segmenter(settings, model)
        if model is None or not (model.has_examples and self.finds_objects):
            return segmenter
        # Imported here, because it loads numerical libraries.
        from cellsieve.engine.training.as_taught import AsTaught

        return AsTaught(segmenter, model, self.slice_by_slice)

    def confusion(self, model: Model) -> pd.DataFrame:
        """Cross-validate: counts of samples by true class (rows) and predicted class."""
        return self._implementation().confusion(model)

    def stage_images(
        self, frame: Frame, settings: Settings, model: Model | None, learnt: Mapping[str, float]
    ) -> dict[str, Array]:
        """Return a frame's intermediate images by name, in order, each of the frame's shape.

        Float arrays are images; integer and bool arrays are labels.
        """
        return self._implementation().stages(frame, settings, model, learnt)

    def interior(self, frame: Frame, box: Box, learnt: Mapping[str, float]) -> Array | None:
        """Map a box of a frame from 1 deep in objects to -1 between them; None if it cannot."""
        if not self.has_interior_map:
            return None
        return self._implementation().interior(frame, box, learnt)

    def learn_shape(self, stack: Stack, settings: Settings) -> Model:
        """Return a model that holds the shape of this image's objects."""
        return self._implementation().learn_shape(stack, settings)

    def estimate(self, model: Model) -> TeachingEstimate | None:
        """Cross-validate what teaching gains; None if the method or the examples allow none."""
        return self._implementation().estimate(model) if self.has_estimate else None

    def _implementation(self) -> _Implementation:
        package = self.package or self.name
        return cast(_Implementation, import_module(f"cellsieve.engine.{package}.method"))
