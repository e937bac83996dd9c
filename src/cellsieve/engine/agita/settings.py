"""AGITA's settings: each default, unit and help text, once."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class AgitaSettings(BaseModel):
    """How nuclei are found."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    method: Literal["agita"] = "agita"
    sensitivity: float = Field(
        0.5,
        ge=0,
        le=1,
        title="Sensitivity",
        description="Raise it if nuclei are missed; lower it if other things are outlined.",
    )
    outline_level: float | None = Field(
        None,
        ge=0.05,
        le=0.9,
        title="Outline level",
        description="Where outlines run, from the background (0) to the nucleus's own brightness "
        "(1). Learnt from the samples when not given. Not used by the paper preset.",
        json_schema_extra={"advanced": True},
    )
    doubtful_below: float = Field(
        0.5,
        ge=0,
        le=1,
        title="Doubtful below",
        description="Objects with a lower confidence are flagged for review.",
        json_schema_extra={"advanced": True},
    )
    preset: Literal["default", "paper"] = Field(
        "default", title="Preset", description="The recommended method, or the published one."
    )
    median_filter: bool = Field(
        True,
        title="Median filter",
        description="Paper preset only: smooth with a median whose radius follows the nuclei's.",
        json_schema_extra={"advanced": True},
    )
