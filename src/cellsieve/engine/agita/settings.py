"""AGITA's settings: each default, unit and help text, once."""

from typing import Literal

from pydantic import BaseModel, Field

from cellsieve.engine.shared_settings import SharedSettings, doubt_setting


class _MainSettings(BaseModel):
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


class AgitaSettings(SharedSettings, _MainSettings):
    """How nuclei are found."""

    # The highest at which under a tenth of the right outlines are doubted in each benchmark.
    doubtful_below: float = doubt_setting(0.8)
    median_filter: bool = Field(
        True,
        title="Median filter",
        description="Paper preset only: smooth with a median whose radius follows the nuclei's.",
        json_schema_extra={"advanced": True},
    )
