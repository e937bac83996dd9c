"""The largest image that is opened. A header that claims more is damaged, or no experiment's."""

import math
from collections.abc import Iterable

from cellsieve.engine.errors import InputError

# Eleven days at one frame a second.
MOST_FRAMES = 1_000_000
# Spectral detectors have a few hundred.
MOST_CHANNELS = 10_000
# Pixels in a plane: a mosaic of 65,536 x 65,536.
MOST_PIXELS = 2**32
# Voxels in a frame: 32 times a light-sheet frame of 512 x 2048 x 2048.
MOST_VOXELS = 2**36
# Planes in an image: 500 slices in 4 channels at 25,000 time points.
MOST_PLANES = 50_000_000


def require_within_limits(sizes: Iterable[tuple[str, int]]) -> None:
    """Refuse an image by the letter and length of each axis, before anything is made of it."""
    axes = list(sizes)

    def count(letters: str) -> int:
        return math.prod(int(size) for axis, size in axes if axis in letters)

    planes = math.prod(int(size) for axis, size in axes if axis not in "YX")
    for found, most, what in (
        (count("T"), MOST_FRAMES, "frames"),
        (count("C"), MOST_CHANNELS, "channels"),
        (count("YX"), MOST_PIXELS, "pixels in a plane"),
        (count("ZYX"), MOST_VOXELS, "voxels in a frame"),
        (planes, MOST_PLANES, "planes"),
    ):
        if found > most:
            raise InputError(
                f"the image claims {found:,} {what}, and the limit is {most:,}: "
                "unless its header is damaged, split it into smaller images"
            )
