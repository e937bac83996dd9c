"""What the names in a series of files say: time point, channel, slice and position."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

from natsort import natsorted

from cellsieve.engine.errors import InputError

# Words that mean a channel. Any other word that varies may as well be a strain or a well.
_DYES = (
    r"[a-z]{0,2}[bcgyr]fp|dapi|hoechst|fitc|tritc|cy\d(?:\.5)?|(?:alexa|af)\d{3}|draq5|txred"
    r"|m?(?:cherry|scarlet|venus|turquoise2?|kate2?|ruby\d?|neongreen|orange)|tdtomato|dsred"
    r"|phase|phc?|bf|bright[ -]?field|dic|trans|fluo|fluor|fluorescence|red|green|blue"
)
# MetaMorph puts a channel's name after its number: _w1GFP, _w2Conf_561_t1.
_WAVELENGTH = r"(?<=_)w\d(?!t\d)(?:[a-z].*?(?=_[stz]\d)|[^_/]*)"
_FIELD = re.compile(rf"({_WAVELENGTH}|(?<![a-z])(?:{_DYES})(?![a-z])|\d+)", re.IGNORECASE)
# The words before a number that say what it counts. P is the stage position.
_COUNTS = {
    "C": "c|ch|chan|channel|w",
    "Z": "z|slice|plane",
    "P": "[a-z]*xy|s|p|pos|position|site|series|scene|field|fov",
}
# A number with this many digits, not padded with zeros, is a date or a time of day.
_DATE_DIGITS = 6
# Numbers at irregular steps are no counter if they would fill less than this share of the frames.
_LEAST_FILLED = 0.1


class Series(NamedTuple):
    """Files arranged along axes.

    Attributes
    ----------
    sizes
        The length of each axis that the names count, in the order PTZC.
    files
        The file at each place. A place may have none.
    """

    sizes: dict[str, int]
    files: dict[tuple[int, ...], Path]
    channel_names: list[str]


def arranged(files: Sequence[Path]) -> Series:
    """Place files by their names, refusing a mixture that would be shuffled into time."""
    parts = [_parts(file) for file in files]
    for file, own in zip(files, parts, strict=True):
        if [text.casefold() for text in own[::2]] != [text.casefold() for text in parts[0][::2]]:
            raise _mixture(files[0], file)
    varying = [n for n in range(1, len(parts[0]), 2) if len({own[n] for own in parts}) > 1]
    fields: dict[str, list[int]] = defaultdict(list)
    for n in varying:
        fields[_axis(parts[0][n - 1], [own[n] for own in parts], len(varying) == 1)].append(n)
    sizes, places, names = {}, [], []
    for axis in sorted(fields or "T", key="PTZC".index):
        values = [tuple(own[n] for n in fields[axis]) for own in parts]
        # Several fields may count one axis, as in c1_GFP, but only if they change together.
        if any(len(set(column)) < len(set(values)) for column in zip(*values, strict=True)):
            raise _mixture(files[0], files[-1])
        order = natsorted(set(values), key=lambda value: " ".join(value).casefold())
        counted = axis in "TZ" and fields[axis]
        numbers = _numbered([value[0] for value in order]) if counted else range(len(order))
        place_of = dict(zip(order, numbers, strict=True))
        sizes[axis] = numbers[-1] + 1
        places.append([place_of[value] for value in values])
        if axis == "C":
            names = [_channel_name(value) for value in order]
    placed: dict[tuple[int, ...], Path] = {}
    for place, file in zip(zip(*places, strict=True), files, strict=True):
        if (other := placed.setdefault(place, file)) != file:
            raise InputError(f"{other.name} and {file.name} have the same number: keep one")
    return Series(sizes, placed, names)


def channel_patterns(files: Sequence[Path]) -> dict[Path, list[Path]]:
    """Group the files whose names differ only in their channel, each under a pattern for them.

    Unless every name has a channel, none is grouped: C01 beside B01 is a well.
    """
    groups: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for file in files:
        parts = _FIELD.split(file.stem)
        axes = {n: _axis(parts[n - 1], [parts[n]], alone=True) for n in range(1, len(parts), 2)}
        # An earlier word may be the strain's, as in H2B-GFP_t1_DAPI.
        if not (last := max((n for n, axis in axes.items() if axis == "C"), default=0)):
            return {file: [file] for file in files}
        groups["".join(parts[:last]), "".join(parts[last + 1 :]), file.suffix].append(file)
    patterns = {}
    for (before, after, suffix), group in groups.items():
        widths = {len(file.stem) - len(before + after) for file in group}
        wildcard = "?" * widths.pop() if len(widths) == 1 else "*"
        patterns[group[0].with_name(before + wildcard + after + suffix)] = group
    return patterns


def _parts(file: Path) -> list[str]:
    """Split a path into text and fields, by turns. Its folders may count too."""
    return _FIELD.split(file.with_suffix("").as_posix())


def _axis(before: str, values: list[str], alone: bool) -> str:
    """Say what a field counts, from its values and the text before it."""
    if not all(value.isdecimal() for value in values):
        return "C"
    for axis, words in _COUNTS.items():
        # A lone counter, as in s001, is time unless it plainly counts channels or slices.
        if alone and axis == "P":
            break
        if re.search(rf"(?<![a-z])(?:{words})[ _=-]?$", before, re.IGNORECASE):
            return axis
    return "T"


def _numbered(texts: list[str]) -> Sequence[int]:
    """Return the place of each of rising numbers, leaving room for those that the series lacks."""
    numbers = [int(text) for text in texts]
    steps = [after - before for before, after in pairwise(numbers)]
    step = math.gcd(*steps) or 1
    places = [(number - numbers[0]) // step for number in numbers]
    dates = len(texts[0]) >= _DATE_DIGITS and not texts[0].startswith("00")
    irregular = median(steps) > step and len(places) < _LEAST_FILLED * places[-1]
    return range(len(numbers)) if dates or irregular else places


def _channel_name(fields: tuple[str, ...]) -> str:
    words = (
        re.sub(r"^w\d", "", field, flags=re.IGNORECASE) for field in fields if not field.isdecimal()
    )
    return " ".join(filter(None, words))


def _mixture(first: Path, other: Path) -> InputError:
    return InputError(
        f"{first.name} and {other.name} are not time points of one movie, whose names differ only "
        "in a number and a channel, as in t001c1.tif: choose the files with a pattern such as "
        "'a_t*.tif'"
    )
