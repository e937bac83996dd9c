"""Which analyses a result has. This module loads no numerical library."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, StrictInt, field_validator

from cellsieve.engine.settings import validated

Channels: TypeAlias = int | str | Sequence[int | str]


class Analysis(BaseModel):
    """What is measured besides shapes and intensities; by default, nothing."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    foci: tuple[Annotated[StrictInt, Field(ge=0)] | str, ...] = Field(
        (), description="Find the foci in this channel, given by its number or name."
    )
    ring: bool = Field(
        False,
        description="Measure a ring of cytoplasm around each nucleus, and their ratio.",
    )
    ring_width: float | None = Field(
        None,
        gt=0,
        description="The ring's width in micrometres, or in pixels without calibration. "
        "By default, a third of the nucleus's radius.",
    )
    profiles: bool = Field(
        False, description="Measure each cell's midline, and the intensities along it."
    )

    @field_validator("foci", mode="before")
    @classmethod
    def _one_channel_is_a_list(cls, foci: object) -> object:
        return () if foci is False else (foci,) if isinstance(foci, int | str) else foci

    @classmethod
    def asked(cls, **options: object) -> "Analysis":
        """Check a user's options. Those that are None say nothing; see `with_changes`."""
        return validated(cls, {name: value for name, value in options.items() if value is not None})

    def with_changes(self, asked: "Analysis") -> "Analysis":
        """Return these analyses, but for what `asked` says itself. A ring's width asks for one."""
        changes = {name: getattr(asked, name) for name in asked.model_fields_set}
        return self.model_copy(update=({"ring": True} if asked.ring_width else {}) | changes)

    def __bool__(self) -> bool:
        return bool(self.foci or self.ring or self.profiles)
