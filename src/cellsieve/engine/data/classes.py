"""The classes that objects are sorted into."""

from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, field_validator

PHASES = ("interphase", "prophase", "metaphase", "anaphase", "telophase")
UNCLASSIFIED = "cell"
# Okabe and Ito's palette first: it stays distinct under the common kinds of colour blindness.
PALETTE = (
    *("#56b4e9", "#009e73", "#e69f00", "#d55e00", "#cc79a7", "#f0e442", "#0072b2"),
    *("#999999", "#9467bd", "#8c564b"),
)

SizeRange = tuple[PositiveFloat, PositiveFloat]


class ObjectClass(BaseModel):
    """One class, with what the user knows about it.

    Attributes
    ----------
    name
        The class's name, as the clicks spell it.
    colour
        Its colour in the viewer and in figures, as ``#rrggbb``.
    size_first, size_last
        The smallest and largest volume (area in 2D) at the first and last time point, in µm³ or
        µm², or in pixels without calibration. Learnt from the samples where they are None.
    may_not_contain
        Classes that cannot lie inside an object of this class.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str = Field(min_length=1)
    colour: str = Field(PALETTE[0], pattern="^#[0-9a-fA-F]{6}$")
    size_first: SizeRange | None = None
    size_last: SizeRange | None = None
    may_not_contain: tuple[str, ...] = ()

    @field_validator("size_first", "size_last")
    @classmethod
    def _smallest_first(cls, sizes: SizeRange | None) -> SizeRange | None:
        if sizes is not None and sizes[0] >= sizes[1]:
            raise ValueError("the smallest size must come first")
        return sizes


def named_classes(names: Iterable[str]) -> tuple[ObjectClass, ...]:
    """Make one class per distinct name, phases first and in the order of the cell cycle."""
    rank = {phase: place for place, phase in enumerate(PHASES)}
    ordered = sorted(dict.fromkeys(names), key=lambda name: rank.get(name.lower(), len(PHASES)))
    # The paper's inclusion rule: condensed chromosomes are part of their prophase nucleus.
    condensed = tuple(name for name in ordered if name.lower() in ("prophase", "metaphase"))
    return tuple(
        ObjectClass(
            name=name,
            colour=PALETTE[place % len(PALETTE)],
            may_not_contain=condensed if name.lower() == "prophase" else (),
        )
        for place, name in enumerate(ordered)
    )
