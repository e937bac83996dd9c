"""Channel names, and finding a channel by one."""

from collections import Counter
from collections.abc import Sequence

from cellsieve.engine.errors import InputError


def distinct_names(names: Sequence[str | None], count: int) -> tuple[str, ...]:
    """Make a file's names fit to choose by; none if they do not tell `count` channels apart."""
    texts = [" ".join(str(name or "").split()) for name in names]
    uses = Counter(text.casefold() for text in texts)
    if len(texts) != count or not any(texts) or len(uses) == 1 < count:
        return ()
    return tuple(
        text if text and uses[text.casefold()] == 1 else f"{text or 'channel'} {number}"
        for number, text in enumerate(texts)
    )


def channel_number(channel: int | str, names: Sequence[str], count: int) -> int:
    """Return the number of the channel that is given by its number or, in any case, its name."""
    text, known = str(channel).strip().casefold(), [name.casefold() for name in names]
    if text.isdecimal() and int(text) < count:
        return int(text)
    if text in known:
        return known.index(text)
    listed = (
        f": {listing(names)}" if names else ", counted from 0" + " and unnamed" * text.isalpha()
    )
    raise InputError(f"there is no channel {channel}: the image has {count}{listed}")


def listing(names: Sequence[str]) -> str:
    return ", ".join(f"{number} {name}" for number, name in enumerate(names))


def channel_title(names: Sequence[str], number: int) -> str:
    return names[number] if names else f"channel {number}"


def shift_listing(shifts: Sequence[Sequence[float] | None], names: Sequence[str]) -> str:
    """Say how far each channel lay from the segmented one, as in "GFP y +1.20, x -0.40 px"."""

    def spelt(shift: Sequence[float] | None) -> str:
        if shift is None:
            return "not aligned (it shares too little with the segmented channel)"
        sides = zip("zyx"[-len(shift) :], shift, strict=True)
        return ", ".join(f"{axis} {pixels:+.2f}" for axis, pixels in sides) + " px"

    moved = [(n, shift) for n, shift in enumerate(shifts) if shift is None or any(shift)]
    return "; ".join(f"{channel_title(names, n)} {spelt(shift)}" for n, shift in moved) or "none"
