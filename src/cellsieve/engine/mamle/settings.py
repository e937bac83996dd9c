"""MAMLE's settings: each default, unit and help text, once."""

from typing import Literal

from pydantic import BaseModel, Field

from cellsieve.engine.shared_settings import PRESET_HELP, Preset, SharedSettings, doubt_setting

Modality = Literal["fluorescence", "phase", "membrane", "brightfield"]
Denoiser = Literal["auto", "gaussian", "non-local-means", "bm3d"]


class _MainSettings(BaseModel):
    method: Literal["mamle"] = "mamle"
    modality: Literal["auto", Modality] = Field(
        "auto",
        title="Modality",
        description="Paper preset: how the cells were imaged. Automatic takes bright cells for "
        "fluorescence and dark ones for phase contrast. The default needs no modality.",
        json_schema_extra={"advanced": True},
    )
    cell_width: float | None = Field(
        None,
        ge=2,
        le=2000,
        title="Cell width",
        description="Roughly the width of a typical cell in pixels, for when the estimate "
        "settles on other objects.",
        json_schema_extra={"unit": "px"},
    )
    division: float = Field(
        0.5,
        ge=0,
        le=1,
        title="Division point",
        description="How far a cell must constrict to count as two: "
        "0 at the first sign, 1 only when the daughters have parted.",
    )
    polarity: Literal["auto", "bright", "dark"] = Field(
        "auto",
        title="Polarity",
        description="Paper preset: whether cells are brighter or darker than the background. "
        "Automatic follows the modality, or else the image.",
        json_schema_extra={"advanced": True},
    )
    denoise: Denoiser = Field(
        "auto",
        title="Denoising",
        description="Automatic is none, or BM3D with the paper preset.",
        json_schema_extra={"advanced": True},
    )


class MamleSettings(SharedSettings, _MainSettings):
    """How cells are found."""

    # At this, about a tenth of the right outlines are doubted in the benchmarks.
    doubtful_below: float = doubt_setting(0.75)
    preset: Preset = Field(
        "default", title="Preset", description=PRESET_HELP, json_schema_extra={"advanced": True}
    )
    max_cell_area: int | None = Field(
        None,
        ge=4,
        title="Largest cell",
        description="Paper preset: larger regions are cut along weaker edges. "
        "Derived from the image when not given.",
        json_schema_extra={"unit": "px²", "advanced": True},
    )
    edge_scales: int | None = Field(
        None,
        ge=1,
        le=250,
        title="Edge scales",
        description="Paper preset: the largest scale at which edges are sought. "
        "Derived from the cell width when not given.",
        json_schema_extra={"unit": "px", "advanced": True},
    )
    decomposition_levels: int | None = Field(
        None,
        ge=1,
        title="Decomposition levels",
        description="Paper preset: how many edge thresholds are tried, from the strongest down. "
        "Derived from the edge scales when not given.",
        json_schema_extra={"advanced": True},
    )
    threshold_window: int | None = Field(
        None,
        ge=8,
        title="Threshold window",
        description="Paper preset: the side of the blocks in which the foreground is thresholded. "
        "Derived from the cell width when not given.",
        json_schema_extra={"unit": "px", "advanced": True},
    )
