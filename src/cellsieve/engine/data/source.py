"""Where an image is stored, and what the user said about it."""

from numbers import Real

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat, field_validator


class Source(BaseModel):
    """A file, folder or pattern, with the values that override its metadata."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    path: str
    axes: str | None = Field(None, description="The axes in the image's order, such as TZYX.")
    channel: NonNegativeInt | str | None = Field(
        None, description="The channel to segment: its name, or its number counted from 0."
    )
    channel_names: tuple[str, ...] | None = Field(
        None, description="A name for each channel, in place of the file's own."
    )
    align_channels: bool | None = Field(
        None, description="Measure each channel's shift from the segmented one, and undo it."
    )
    scene: NonNegativeInt | None = Field(None, description="The scene or position, counted from 0.")
    voxel_um: tuple[PositiveFloat, ...] | None = Field(
        None,
        min_length=1,
        max_length=3,
        description="The voxel's size in micrometres along Z, Y and X, or along Y and X; "
        "one number for a square pixel.",
    )
    interval_s: PositiveFloat | None = Field(None, description="Seconds between frames.")

    @field_validator("channel", mode="before")
    @classmethod
    def _digits_are_a_number(cls, channel: object) -> object:
        return int(channel) if isinstance(channel, str) and channel.isdecimal() else channel

    @field_validator("channel_names", mode="before")
    @classmethod
    def _text_is_a_list(cls, names: object) -> object:
        return tuple(name.strip() for name in names.split(",")) if isinstance(names, str) else names

    @field_validator("voxel_um", mode="before")
    @classmethod
    def _one_number_is_a_square_pixel(cls, size: object) -> object:
        return (size,) if isinstance(size, Real) else size
