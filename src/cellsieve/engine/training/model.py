"""Everything that a user has taught."""

from pydantic import BaseModel, ConfigDict

from cellsieve.engine.classes import ObjectClass
from cellsieve.engine.settings import Settings
from cellsieve.engine.training.sample import Sample


class Model(BaseModel):
    """Classes and samples. Forests are fitted from them, with a fixed seed, when they are used.

    Attributes
    ----------
    settings
        The method, and the settings that a run starts from.
    shape
        A MAMLE shape model learnt on one image, to be used on others.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    settings: Settings
    classes: tuple[ObjectClass, ...] = ()
    samples: tuple[Sample, ...] = ()
    shape: dict[str, float] | None = None

    def with_samples(self, *samples: Sample) -> "Model":
        return self.model_copy(update={"samples": (*self.samples, *samples)})
