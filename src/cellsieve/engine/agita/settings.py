"""AGITA's settings: each default, unit and help text, once."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class AgitaSettings(BaseModel):
    """How nuclei are found."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    method: Literal["agita"] = "agita"
    preset: Literal["default", "paper"] = Field(
        "default", title="Preset", description="The recommended method, or the published one."
    )
