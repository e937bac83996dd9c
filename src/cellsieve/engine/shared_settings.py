"""The settings that every method has."""

from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, model_validator

Preset: TypeAlias = Literal["default", "paper"]
PRESET_HELP = "The recommended method, or the published one."


def doubt_setting(default: float) -> Any:
    """Return the field `doubtful_below`, whose default follows how sure each method is."""
    return Field(
        default,
        ge=0,
        le=1,
        title="Doubtful below",
        description="Objects with a lower confidence are flagged for review. "
        "The paper preset's default is 0.5.",
        json_schema_extra={"advanced": True},
    )


class SharedSettings(BaseModel):
    """The base of each method's settings.

    Forms, options and files list fields from the last base class to the first, then the class's
    own. So ``class Settings(SharedSettings, _Main)`` has the method's main settings first, then
    these, then those of its paper preset.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    doubtful_below: float = doubt_setting(0.5)
    preset: Preset = Field("default", title="Preset", description=PRESET_HELP)

    @model_validator(mode="before")
    @classmethod
    def _paper_doubts_below_half(cls, values: Any) -> Any:
        """The papers' confidences are not calibrated, so the methods' defaults do not suit them."""
        paper = isinstance(values, dict) and values.get("preset") == "paper"
        return {"doubtful_below": 0.5} | values if paper else values
