"""Everything that a user has taught."""

import numpy as np
from pydantic import BaseModel, ConfigDict, model_validator

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.classes import ObjectClass
from cellsieve.engine.data.display.overlay import overlay, rgb
from cellsieve.engine.data.display.summary import Summary, changed_settings, counted
from cellsieve.engine.errors import InputError
from cellsieve.engine.methods import method_of
from cellsieve.engine.settings import Settings
from cellsieve.engine.training.finished_box import FinishedBox
from cellsieve.engine.training.sample import Sample

# What a notebook shows of each class: how many samples, and pixels across each.
_SAMPLES_SHOWN, _PICTURE_SIZE = 8, 72
_REJECTED_COLOUR = "#ff4040"


class Model(BaseModel):
    """What a user has taught. A method learns from it, with a fixed seed, when it is used.

    Attributes
    ----------
    settings
        The method, and the settings that a run starts from.
    classes
        An `ObjectClass` for each class.
    samples
        The objects that were clicked, and the things that were rejected, each with its pixels.
    boxes
        Parts of frames in which every object is outlined.
    unfinished
        Boxes that the user has begun, kept to be reopened. Nothing is learnt from them.
    shape
        A MAMLE shape model learnt on one image, to be used on others.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    settings: Settings
    classes: tuple[ObjectClass, ...] = ()
    samples: tuple[Sample, ...] = ()
    boxes: tuple[FinishedBox, ...] = ()
    unfinished: tuple[FinishedBox, ...] = ()
    shape: dict[str, float] | None = None

    @model_validator(mode="after")
    def _samples_have_classes(self) -> "Model":
        names = [kind.name for kind in self.classes]
        if len(set(names)) < len(names):
            raise ValueError("two classes have the same name")
        used = [sample.class_name for sample in self.accepted]
        used += [name for box in self.boxes + self.unfinished for name in box.class_names]
        for name in used:
            if name not in names:
                raise ValueError(f"a sample's class, {name!r}, is not listed")
        return self

    @property
    def accepted(self) -> tuple[Sample, ...]:
        """The samples that are objects, not rejections."""
        return tuple(sample for sample in self.samples if sample.class_name is not None)

    @property
    def has_examples(self) -> bool:
        """Whether it holds any sample or box."""
        return bool(self.samples or self.boxes)

    @property
    def object_count(self) -> int:
        """The number of outlined objects: the accepted samples, and those in boxes."""
        return len(self.accepted) + sum(len(box.class_names) for box in self.boxes)

    def require_method(self, method: str) -> None:
        if self.settings.method != method:
            raise InputError(f"the model was trained for {self.settings.method}, not for {method}")

    def with_samples(self, *samples: Sample) -> "Model":
        return self.model_copy(update={"samples": (*self.samples, *samples)})

    def __repr__(self) -> str:
        return self._summary().text()

    __str__ = __repr__

    def _repr_html_(self) -> str:
        """Show the summary and the first samples of each class in a notebook."""
        return self._summary().html(
            (name, [_picture(sample, colour) for sample in samples[:_SAMPLES_SHOWN]])
            for name, colour, samples in self._groups()
            if samples
        )

    def _summary(self) -> Summary:
        facts = {
            "settings": changed_settings(self.settings),
            "samples": counted({name: len(samples) for name, _, samples in self._groups()}),
        }
        if self.boxes:
            facts["finished boxes"] = str(len(self.boxes))
        if self.shape is not None:
            facts["cell shape"] = "learnt"
        return Summary(f"Model for {method_of(self.settings).title}", facts)

    def _groups(self) -> list[tuple[str, str, list[Sample]]]:
        """Return the name, colour and samples of each class, and of the rejections if any."""
        groups = [
            (kind.name, kind.colour, [s for s in self.samples if s.class_name == kind.name])
            for kind in self.classes
        ]
        if rejected := [sample for sample in self.samples if sample.class_name is None]:
            groups.append((method_of(self.settings).rejection, _REJECTED_COLOUR, rejected))
        return groups


def _picture(sample: Sample, colour: str) -> Array:
    labels = sample.mask.astype(np.uint8)
    return overlay(labels, sample.crop, _PICTURE_SIZE, lambda _: rgb(colour))
