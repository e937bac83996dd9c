"""Images with masks, as people save them, turned into finished boxes."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cellsieve.engine.data.arrays import Array, LazyArray
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError, InputWarning
from cellsieve.engine.pipeline import Method
from cellsieve.engine.training.finished_box import NOT_JUDGED, FinishedBox

# A piece is a slip of the brush, and is not judged, below this share of a typical object's size.
SPECK = 0.01
# The same for a piece whose value also has a larger piece, from which it probably broke off.
STRAY_PIECE = 0.05


@dataclass(frozen=True, eq=False)
class MaskedImage:
    """An image and its mask: 0 for background, positive for objects, negative where not judged.

    Attributes
    ----------
    mask
        Of the image's shape less its channels. Axes of length 1 may be present or not.
    place
        How an error message refers to the mask, such as "masks/a.png".
    """

    stack: Stack
    mask: LazyArray
    place: str

    def __post_init__(self) -> None:
        shape = tuple(self.mask.shape)
        if np.dtype(self.mask.dtype).kind not in "buif":
            raise InputError(f"{self.place} holds {self.mask.dtype} values, which are no labels")
        wanted = _squeezed(self.stack.geometry.shape)
        if _squeezed(shape) not in (wanted, (*wanted, 3), (*wanted, 4)):
            raise InputError(
                f"{self.place} has the shape {shape}, but its image has "
                f"{self.stack.geometry.shape} without its channels: they must be the same"
            )

    def boxes(self, method: Method) -> Iterator[FinishedBox]:
        """Yield a box for each frame that is judged, or each slice if `method` works by slices."""
        for t in range(self.stack.geometry.frame_count):
            values = self.values(t)
            if not (values >= 0).any():
                continue
            flat = method.slice_by_slice and values.ndim == 3
            labels = np.stack(list(map(_objects, values))) if flat else _objects(values)
            classes = dict.fromkeys(range(1, int(labels.max()) + 1), method.noun)
            yield from FinishedBox.all_of(self.stack.frame(t), labels, classes, slice_by_slice=flat)

    def values(self, t: int) -> Array:
        """Read a frame of the mask."""
        geometry = self.stack.geometry
        index: list[int | slice] = [slice(None)] * len(self.mask.shape)
        if geometry.frame_count > 1:
            long_axes = [axis for axis, size in enumerate(self.mask.shape) if size > 1]
            index[long_axes[len(_squeezed(geometry.shape[: geometry.axes.index("T")]))]] = t
        samples = np.asarray(self.mask[tuple(index)]).reshape(*geometry.frame_shape, -1)
        values = grey_values(samples, self.place)
        if values.dtype.kind == "f":
            values = np.where(np.isfinite(values), values, NOT_JUDGED)
            found = np.unique(values[values > 0])
            if len(found) > 1 and (found % 1).any():
                raise InputError(
                    f"{self.place} has fractions such as {found[found % 1 > 0][0]:.4g}, as a "
                    "probability map or a resized mask has: labels must be whole numbers"
                )
        return values


def grey_values(samples: Array, place: str) -> Array:
    """Return the labels in a grey picture that a paint program saved as red, green and blue."""
    if (samples[..., 1:3] != samples[..., :1]).any():
        raise InputError(
            f"{place} is a colour picture: save it as a label image, with one number for each pixel"
        )
    return samples[..., 0]


def boxes_of(
    masked: Sequence[MaskedImage], method: Method, advance: Callable[[], None]
) -> tuple[FinishedBox, ...]:
    """Return the boxes of all the images, calling `advance` after each image."""
    by_image = []
    for image in masked:
        by_image.append(list(image.boxes(method)))
        advance()
    boxes = tuple(box for some in by_image for box in some)
    if masked and not any(box.class_names for box in boxes):
        raise InputError("no mask holds an object: objects are positive, and the background is 0")
    if not method.slice_by_slice:
        _require_alike(masked)
    for image, some in zip(masked, by_image, strict=True):
        if empty := sum(not box.class_names for box in some):
            part = f" in {empty} of its frames or slices" if len(some) > 1 else ""
            warnings.warn(
                f"{image.place} has no object{part}, which teaches that all there is background: "
                "fill what was not outlined with -1",
                InputWarning,
                stacklevel=3,
            )
    return boxes


def _require_alike(masked: Sequence[MaskedImage]) -> None:
    """Refuse images whose objects' sizes cannot be compared."""
    for first, second in pairwise(masked):
        one, other = first.stack.geometry, second.stack.geometry
        both = f"the images of {first.place} and {second.place}"
        if one.frame_axes != other.frame_axes:
            raise InputError(f"only one of {both} is 3D: a model is for 2D or for 3D images")
        if one.unit != other.unit:
            raise InputError(f"only one of {both} has a voxel size: give it with --voxel-size")


def _objects(values: Array) -> Array:
    """Give each connected piece of one positive value a label of its own."""
    from skimage.measure import label

    labels, filled = np.where(values < 0, NOT_JUDGED, 0).astype(np.int32), values > 0
    if not filled.any():
        return labels
    kinds, places = np.unique(values[filled], return_inverse=True)
    numbered = np.zeros(values.shape, np.int32)
    numbered[filled] = places + 1
    # In a binary mask, the thin line that parts two objects leaves them touching at corners.
    pieces = label(numbered, connectivity=1 if len(kinds) == 1 else values.ndim)[filled]
    sizes = np.bincount(pieces)[pieces]
    largest = np.zeros(len(kinds), int)
    np.maximum.at(largest, places, sizes)
    # The median over pixels, so that any number of specks cannot make a speck typical.
    least = np.median(sizes) * np.where(sizes < largest[places], STRAY_PIECE, SPECK)
    labels[filled] = np.where(sizes < least, NOT_JUDGED, pieces)
    return labels


def _squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(size for size in shape if size > 1)
