"""MAMLE's settings: each default, unit and help text, once."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Modality = Literal["fluorescence", "phase", "membrane", "brightfield"]


class MamleSettings(BaseModel):
    """How cells are found."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    method: Literal["mamle"] = "mamle"
    modality: Modality = Field(
        "fluorescence", title="Modality", description="How the cells were imaged."
    )
    cell_width: float | None = Field(
        None,
        gt=0,
        title="Cell width",
        description="The width of a typical cell in pixels. Estimated when not given.",
        json_schema_extra={"unit": "px"},
    )
    preset: Literal["default", "paper"] = Field(
        "default",
        title="Preset",
        description="The recommended method, or the published one.",
        json_schema_extra={"advanced": True},
    )
