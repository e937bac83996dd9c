"""What AGITA and MAMLE both offer, so that everything around them is written once."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import NamedTuple, Protocol, cast

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array, Labels
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.settings import Settings
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline, Proposal
from cellsieve.engine.training.sample import Sample


class Segmentation(NamedTuple):
    """One frame's objects, labelled 1 to n, each one connected piece.

    `verdicts` has one row per label, in order: ``class``, ``confidence`` (0 to 1), ``doubtful``
    and, with several classes, ``p_<class>``.
    """

    labels: Labels
    verdicts: pd.DataFrame


def verdicts(votes: Array, beliefs: Array, names: Sequence[str], doubt: float) -> pd.DataFrame:
    """Tabulate each object's class probabilities and the belief that it is an object at all."""
    confidence = votes.max(axis=1) * beliefs
    columns = {
        "class": np.array(names)[votes.argmax(axis=1)],
        "confidence": confidence,
        "doubtful": confidence < doubt,
    }
    if len(names) > 1:
        columns |= {f"p_{name}": p for name, p in zip(names, votes.T, strict=True)}
    return pd.DataFrame(columns)


class Sampler(Protocol):
    """Turns clicks on one frame into samples."""

    def propose(
        self, point: tuple[int, ...], class_name: str | None = None, size: float | None = None
    ) -> Proposal | None:
        """Outline the object at `point`; None if nothing is there."""

    def sample(self, outline: Outline, point: tuple[int, ...], class_name: str | None) -> Sample:
        """Describe an outline, proposed or drawn, exactly as it is."""


class Segmenter(Protocol):
    """A fitted method: deterministic, picklable, and safe to call from several threads."""

    def calibrate(self, stack: Stack) -> dict[str, float]:
        """Learn what must stay steady over one image's frames, such as the cell width."""

    def segment(self, frame: Frame, learnt: Mapping[str, float]) -> Segmentation:
        """Find the objects of a frame, given what `calibrate` learnt from its stack."""


class Method(Protocol):
    """The `method` module of each method's package."""

    def sampler(self, frame: Frame, model: Model) -> Sampler: ...

    def segmenter(self, settings: Settings, model: Model | None) -> Segmenter: ...

    def confusion(self, model: Model) -> pd.DataFrame:
        """Cross-validate: counts of samples by true class (rows) and predicted class."""


def method_of(settings: Settings) -> Method:
    """Load the method that `settings` belong to; the other one's libraries stay unloaded."""
    return cast(Method, import_module(f"cellsieve.engine.{settings.method}.method"))
