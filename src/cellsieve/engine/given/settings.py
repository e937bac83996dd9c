"""The settings of a run on given labels."""

from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from cellsieve.engine.shared_settings import Preset


class MeasureSettings(BaseModel):
    """How given labels are measured."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    # These settings of the methods have one value only, since the outlines are the user's.
    preset: ClassVar[Preset] = "default"
    doubtful_below: ClassVar[float] = 0

    method: Literal["measure"] = "measure"
    measurements: Literal["auto", "nuclear", "rod"] = Field(
        "auto",
        title="Measurements",
        description="Those of nuclei (volume and shape) or of rods (length, width and "
        "neighbours). Automatic takes flat, elongated objects for rods.",
    )
