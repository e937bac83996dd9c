"""Finding each image's labels, as Cellpose, Omnipose and StarDist users name them."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from cellsieve.engine.data.source import Source
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.given.stack import LabelledStack
from cellsieve.io.image_paths import find_images, image_name, is_sequence
from cellsieve.io.images import open_image, open_labels, scene_count
from cellsieve.io.results.files import LABELS, is_result

_ENDINGS = ("_cp_masks", "_masks", "_mask", "_labels", "_label", "_seg")
# What Cellpose and Omnipose save beside an image, besides its masks.
_BY_PRODUCTS = ("_cp_outlines", "_outlines", "_cp_output", "_flows", "_cp_flows", "_dp")
# The images of a batch whose objects' shapes choose the measurements for all.
_IMAGES_JUDGED = 8


def labelled(stack: Stack, labels: Source, *, classify: bool) -> LabelledStack:
    """Open an image's labels, which take its axes. A frame with no file of them is missing."""
    masks = open_labels(labels, guess_axes=True)
    both = LabelledStack.of(stack, masks.data, Path(labels.path).name, classify=classify)
    lost = masks.missing if masks.geometry.frame_count == stack.geometry.frame_count else ()
    return replace(both, missing=tuple(sorted({*stack.missing, *lost})))


def labels_of(image: Source | None, labels: Path) -> Source:
    """Return the labels of one image, which is None for an array."""
    if image is None:
        return _label_source(labels, None)
    return LabelFinder(labels.absolute()).labels_of(image, alone=True)


def match_labels(
    sources: Sequence[Source], labels: Path
) -> tuple[dict[Source, Source], dict[Source, str]]:
    """Return the images' labels, and why others have none. Masks among the images are left out."""
    labels = labels.absolute()
    if not (labels.exists() or is_sequence(labels)):
        raise InputError(f"{labels}: no such file or folder of labels")
    images, finder = _without_masks(sources, labels), LabelFinder(labels)
    if not images:
        raise InputError(f"{labels.name} cannot be both the image and its labels")
    matches, unmatched = dict[Source, Source](), dict[Source, str]()
    for image in images:
        try:
            matches[image] = finder.labels_of(image, alone=len(images) == 1)
        except InputError as error:
            unmatched[image] = str(error)
    uses = Counter(matches.values())
    for image, found in matches.items():
        if uses[found] > 1:
            unmatched[image] = (
                f"{found.path} would be the labels of {uses[found]} images: give --labels a folder "
                "with a file for each, named as the image is and in the same subfolders"
            )
    return {image: found for image, found in matches.items() if image not in unmatched}, unmatched


def some_labelled(matches: Mapping[Source, Source]) -> Iterator[LabelledStack]:
    """Open a few images from all over a batch. One that fails is reported when it is run."""
    for image in list(matches)[:: math.ceil(len(matches) / _IMAGES_JUDGED) or 1]:
        with suppress(InputError, OSError):
            yield labelled(open_image(image), matches[image], classify=False)


def _without_masks(sources: Sequence[Source], labels: Path) -> list[Source]:
    """Leave out the files that are named as the masks, outlines or flows of another."""
    paths = {source: Path(source.path) for source in sources}
    derived = {
        (path.parent, _name(path) + ending)
        for path in paths.values()
        for ending in (*_ENDINGS, *_BY_PRODUCTS)
    }
    return [
        source
        for source, path in paths.items()
        if (path.parent, _name(path)) not in derived and (path != labels or path.is_dir())
    ]


class LabelFinder:
    """Looks up labels under one path, listing each folder once."""

    def __init__(self, root: Path) -> None:
        self._root, self._listing = root, cache(_by_name)

    def labels_of(self, image: Source, *, alone: bool) -> Source:
        root, path = self._root, Path(image.path)
        if not (root.is_dir() and is_sequence(root)) or is_result(root):
            return _label_source(root, image.scene)
        name = _name(path)
        for stem in [f"{name}_scene{image.scene}"] * (image.scene is not None) + [name]:
            for folder in self._folders(path):
                files = self._listing(folder)
                # Beside the image, a file of its very name is more likely a copy than a mask.
                for endings in (_ENDINGS, [""] * (folder != path.parent)):
                    found = [file for end in endings for file in files.get(stem + end, ())]
                    if len(found) > 1:
                        raise InputError(f"{found[0]} and {found[1].name} both fit: keep one")
                    if found:
                        return _label_source(found[0], image.scene)
        if alone and is_sequence(path) and root != path:
            return Source(path=str(root))  # A file for each time point, as the image has.
        stem = image_name(path)
        raise InputError(
            f"{root} has no labels for it: they may be named {stem}.tif, {stem}_masks.tif or "
            f"{stem}_cp_masks.png"
        )

    def _folders(self, image: Path) -> Iterator[Path]:
        """Yield where to look: first in subfolders named as the image's own, such as WT."""
        parts = image.parent.parts[1:]
        for first in range(len(parts) + 1):
            folder = self._root.joinpath(*parts[first:])
            yield from (folder, folder / "masks")


def _by_name(folder: Path) -> dict[str, list[Path]]:
    """List a folder's images and subfolders, which may be results or movies."""
    files: dict[str, list[Path]] = {}
    if folder.is_dir():
        for path in dict.fromkeys([*find_images(folder), *filter(Path.is_dir, folder.iterdir())]):
            files.setdefault(_name(path), []).append(path)
    return files


def _name(path: Path) -> str:
    return image_name(path).casefold().replace(".ome", "")


def _label_source(file: Path, scene: int | None) -> Source:
    """Return a result folder's labels, or a file's: those of `scene` if it has several."""
    if is_result(file):
        return Source(path=str(file / LABELS))
    with suppress(InputError):  # A file that cannot be opened is reported when it is run.
        if scene is not None and scene_count(file) > 1:
            return Source(path=str(file), scene=scene)
    return Source(path=str(file))
