"""How alike two objects must be to be one cell, or three to be a mother and her daughters."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.result import Result
from cellsieve.engine.lineage.linking import constants as c
from cellsieve.engine.lineage.linking.cells import Cells
from cellsieve.engine.lineage.linking.cues import Cue, CueDistribution
from cellsieve.engine.lineage.phases import transition_priors

# For each cue: its values, and the factor by which they are expected to be looser than usual.
Differences: TypeAlias = dict[str, tuple[Array, Array | float]]


def elongation(result: Result) -> float:
    """Return the objects' median length over width; 1 where lengths are not measured."""
    objects, unit = result.objects, result.run.geometry.unit
    if objects.empty or f"length_{unit}" not in objects:
        return 1.0
    return float((objects[f"length_{unit}"] / objects[f"width_{unit}"]).median())


def are_bacteria(result: Result) -> bool:
    """Tell rods and packed cells from round, separate objects such as nuclei."""
    packed = "neighbours" in result.objects and result.objects["neighbours"].mean() >= 1
    return packed or elongation(result) > c.ROD_ELONGATION


class TargetFrame(NamedTuple):
    """The frame being linked to.

    Attributes
    ----------
    radius
        That of its typical object.
    labels
        Its label image, then those of any runners-up; none if outlines are not used.
    """

    radius: float
    labels: tuple[Array, ...]
    spacing: tuple[float, ...]


class CellKind(ABC):
    """How objects of one kind move and divide, with what the movie has shown of that so far.

    Attributes
    ----------
    cues
        The differences that are compared. Distances are in radii of the frame's typical object,
        and sizes are log ratios.
    size_tolerance
        The largest log ratio between the daughters' summed size and their mother's.
    division_cost
        The log odds against one object dividing into a given pair in a given frame.
    """

    cues: ClassVar[Mapping[str, Cue]]
    size_tolerance: ClassVar[float]
    division_cost: ClassVar[float]

    def __init__(self, phases: Sequence[str]) -> None:
        self.distributions = {name: CueDistribution(cue) for name, cue in self.cues.items()}
        self._transitions = transition_priors(phases) + c.PHASE_FLOOR if len(phases) > 1 else None

    @abstractmethod
    def probes(self, sources: Cells) -> list[tuple[Array, int]]:
        """Return where to look for each object's successors, and how many to take there."""

    @abstractmethod
    def under(self, sources: Cells, frame: TargetFrame) -> Array:
        """Return the labels that lie under each object's footprint."""

    def link(self, before: Cells, after: Cells, covered: Array, frame: TargetFrame) -> Differences:
        """Compare objects with their successors, given the share of each footprint `covered`."""
        frames = _elapsed(before, after)
        loose = frames * np.where(before.at_border | after.at_border, c.BORDER_SLACK, 1)
        return {
            "move": ((after.place - before.place) / frame.radius, frames),
            "growth": (np.log(after.size / before.size)[:, None], loose),
        }

    @abstractmethod
    def division(
        self, mother: Cells, one: Cells, other: Cells, covered: Array, frame: TargetFrame
    ) -> Differences:
        """Compare mothers with two daughters each."""

    def phase_odds(self, before: Cells, *after: Cells) -> Array | float:
        """Return the log odds that the phases allow a link, or with two successors a division."""
        if self._transitions is None:
            return 0.0
        expected = before.phases @ self._transitions[len(after) - 1]
        odds = np.mean([np.log((expected * cells.phases).sum(axis=1)) for cells in after], axis=0)
        return np.asarray(odds + c.MITOSIS_GAIN * (len(after) - 1))

    def log_odds(self, differences: Differences) -> Array:
        odds = (self.distributions[name].log_odds(*values) for name, values in differences.items())
        return np.asarray(sum(odds))

    def learn(self, differences: Differences, keep: bool) -> None:
        for name, (values, slack) in differences.items():
            plain = np.broadcast_to(slack, len(values)) == 1
            self.distributions[name].learn(values[plain], keep)


class Nuclei(CellKind):
    """Nuclei keep their place and size, and pass through the phases. Daughters move apart."""

    cues: ClassVar = {
        "move": Cue(start=0.4, floor=0.12, chance=1.2),
        "growth": Cue(start=0.2, floor=0.07, chance=0.5, centre=0.0),
        "midpoint": Cue(start=0.5, floor=0.25, chance=1.2),
        "separation": Cue(start=0.45, floor=0.3, chance=0.4, centre=0.8),
        "shared_size": Cue(start=0.4, floor=0.25, chance=0.5, centre=0.0),
        "unevenness": Cue(start=0.18, floor=0.1, chance=0.5),
        "brightening": Cue(start=0.2, floor=0.12, chance=0.3, centre=0.0),
        "newborn_brightening": Cue(start=0.3, floor=0.2, chance=0.3, centre=0.0),
        "uneven_brightness": Cue(start=0.2, floor=0.12, chance=0.3),
        "mother_radius": Cue(start=0.3, floor=0.15, chance=0.4, centre=-0.2),
        "newborn_radius": Cue(start=0.25, floor=0.15, chance=0.25, centre=-0.3),
    }
    size_tolerance = 1.6
    division_cost = 5.0

    def probes(self, sources: Cells) -> list[tuple[Array, int]]:
        return [(sources.place, 7)]

    def under(self, sources: Cells, frame: TargetFrame) -> Array:
        return np.empty((len(sources.row), 0), np.uint32)

    def link(self, before: Cells, after: Cells, covered: Array, frame: TargetFrame) -> Differences:
        differences = super().link(before, after, covered, frame)
        change = np.log(after.brightness / before.brightness)[:, None]
        return differences | {"brightening": (change, differences["move"][1])}

    def division(
        self, mother: Cells, one: Cells, other: Cells, covered: Array, frame: TargetFrame
    ) -> Differences:
        frames = _elapsed(mother, one)
        apart = np.linalg.norm(one.place - other.place, axis=1) / frame.radius
        brightness = np.sqrt(one.brightness * other.brightness)
        larger = np.maximum(one.radius, other.radius)
        return {
            "midpoint": (((one.place + other.place) / 2 - mother.place) / frame.radius, frames),
            "separation": (np.log(apart + 0.1)[:, None], frames),
            "shared_size": (np.log((one.size + other.size) / mother.size)[:, None], frames),
            "unevenness": (np.log(one.size / other.size)[:, None], 1.0),
            "newborn_brightening": (np.log(brightness / mother.brightness)[:, None], frames),
            "uneven_brightness": (np.log(one.brightness / other.brightness)[:, None], 1.0),
            "mother_radius": (np.log(mother.radius / frame.radius)[:, None], frames),
            "newborn_radius": (np.log(larger / frame.radius)[:, None], frames),
        }


class Bacteria(CellKind):
    """Bacteria overlap their last outline and grow steadily. Daughters fill their mother's."""

    cues: ClassVar = {
        "move": Cue(start=0.4, floor=0.1, chance=1.2),
        "growth": Cue(start=0.1, floor=0.03, chance=0.3, centre=0.03),
        "stretch": Cue(start=0.1, floor=0.03, chance=0.15, centre=0.03),
        "turn": Cue(start=0.2, floor=0.06, chance=0.4),
        "uncovered": Cue(start=0.4, floor=0.2, chance=0.6),
        "unevenness": Cue(start=0.2, floor=0.12, chance=0.4),
    }
    size_tolerance = 0.5
    division_cost = 7.0

    def probes(self, sources: Cells) -> list[tuple[Array, int]]:
        # A long cell's daughters lie farther from its centre than its neighbours do.
        variances, axes = np.linalg.eigh(sources.spread)
        half = np.zeros_like(sources.place)
        half[:, -2:] = axes[:, :, 1] * np.sqrt(variances[:, 1:] - variances[:, :1])
        return [(sources.place, 5), (sources.place - half, 2), (sources.place + half, 2)]

    def under(self, sources: Cells, frame: TargetFrame) -> Array:
        points = np.repeat(sources.place[:, None], sources.footprint.shape[1], axis=1)
        points[..., -2:] += sources.footprint
        index = np.moveaxis(np.rint(points / frame.spacing).astype(np.intp), -1, 0)
        flat = np.ravel_multi_index(tuple(index), frame.labels[0].shape, mode="clip")
        return np.hstack([labels.take(flat) for labels in frame.labels])

    def link(self, before: Cells, after: Cells, covered: Array, frame: TargetFrame) -> Differences:
        differences = super().link(before, after, covered, frame)
        loose = differences["growth"][1]
        (extent, axis), (new_extent, new_axis) = _axes(before.spread), _axes(after.spread)
        return differences | {
            "stretch": (np.log(new_extent / extent)[:, None] / 2, loose),
            "turn": (new_axis - axis, loose),
            "uncovered": (1 - covered[:, None], differences["move"][1]),
        }

    def division(
        self, mother: Cells, one: Cells, other: Cells, covered: Array, frame: TargetFrame
    ) -> Differences:
        whole = self.link(mother, one.fused(other), covered, frame)
        differences: Differences = {
            name: (v, c.DIVISION_SLACK * slack) for name, (v, slack) in whole.items()
        }
        return differences | {"unevenness": (np.log(one.size / other.size)[:, None], 1.0)}


def _elapsed(before: Cells, after: Cells) -> Array:
    """Return the factor by which the time between two objects lets a random walk go further."""
    steps = after.time - before.time
    return np.asarray(np.sqrt(np.where(steps > c.USUAL_STEP, steps, 1)))


def _axes(spread: Array) -> tuple[Array, Array]:
    """Return the total variance, and a vector at twice the long axis's angle, zero for a disc."""
    yy, xx, xy = spread[:, 0, 0], spread[:, 1, 1], spread[:, 0, 1]
    return yy + xx, np.column_stack([xx - yy, 2 * xy]) / (yy + xx)[:, None]
