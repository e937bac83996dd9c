"""Where an image is stored, and what the user said about it."""

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat


class Source(BaseModel):
    """A file, folder or pattern, with the values that override its metadata."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    path: str
    axes: str | None = None
    channel: NonNegativeInt | None = None
    scene: NonNegativeInt | None = None
    voxel_um: tuple[PositiveFloat, ...] | None = Field(None, min_length=1, max_length=3)
    interval_s: PositiveFloat | None = None
