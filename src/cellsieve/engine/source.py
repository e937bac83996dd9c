"""Where an image is stored, and what the user said about it."""

from pydantic import BaseModel, ConfigDict, NonNegativeInt


class Source(BaseModel):
    """A file, folder or pattern, with the values that override its metadata."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    path: str
    axes: str | None = None
    channel: NonNegativeInt | None = None
    scene: NonNegativeInt | None = None
    voxel_um: tuple[float, ...] | None = None
    interval_s: float | None = None
