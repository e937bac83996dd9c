"""Everything that a user has taught."""

from pydantic import BaseModel, ConfigDict, model_validator

from cellsieve.engine.data.classes import ObjectClass
from cellsieve.engine.errors import InputError
from cellsieve.engine.settings import Settings
from cellsieve.engine.training.finished_box import FinishedBox
from cellsieve.engine.training.sample import Sample


class Model(BaseModel):
    """Classes and samples. Forests are fitted from them, with a fixed seed, when they are used.

    Attributes
    ----------
    settings
        The method, and the settings that a run starts from.
    boxes
        Parts of frames in which every object is outlined.
    shape
        A MAMLE shape model learnt on one image, to be used on others.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    settings: Settings
    classes: tuple[ObjectClass, ...] = ()
    samples: tuple[Sample, ...] = ()
    boxes: tuple[FinishedBox, ...] = ()
    shape: dict[str, float] | None = None

    @model_validator(mode="after")
    def _samples_have_classes(self) -> "Model":
        names = [kind.name for kind in self.classes]
        if len(set(names)) < len(names):
            raise ValueError("two classes have the same name")
        used = [sample.class_name for sample in self.accepted]
        for name in used + [name for box in self.boxes for name in box.class_names]:
            if name not in names:
                raise ValueError(f"a sample's class, {name!r}, is not listed")
        return self

    @property
    def accepted(self) -> tuple[Sample, ...]:
        """The samples that are objects, not rejections."""
        return tuple(sample for sample in self.samples if sample.class_name is not None)

    def require_method(self, method: str) -> None:
        if self.settings.method != method:
            raise InputError(f"the model was trained for {self.settings.method}, not for {method}")

    def with_samples(self, *samples: Sample) -> "Model":
        return self.model_copy(update={"samples": (*self.samples, *samples)})
