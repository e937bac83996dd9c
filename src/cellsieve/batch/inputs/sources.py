"""From the paths that a user names to the images in them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from natsort import natsorted

from cellsieve.engine.data.source import Source
from cellsieve.engine.errors import InputError
from cellsieve.engine.settings import validated
from cellsieve.io.image_paths import find_images, image_files, is_sequence
from cellsieve.io.images import open_image, scene_files
from cellsieve.io.readers.file_names import channel_patterns
from cellsieve.io.results.files import is_result

# Subfolders whose images were made from others.
_NOT_RAW = ("masks", "labels", "regions")


def find_sources(
    paths: Iterable[Path], *, sequence: bool = False, track: bool = False, **reading: Any
) -> list[Source]:
    """List every image: each file of a folder, and each scene of a file unless one is chosen.

    A folder with no images of its own stands for all the folders under it that have some.

    Parameters
    ----------
    sequence
        A folder is one movie with a file per time point, as a pattern always is.
    track
        The images are to be tracked, which a folder of single frames cannot be as it is.
    **reading
        The fields of `Source` that override what the files say. With a `channel`, the files of a
        folder whose names differ only in their channel are one image.
    """
    sources: dict[object, Source] = {}
    listed: set[Path] = set()
    for path in (inner for given in paths for inner in _image_folders(given.absolute())):
        separate = path.is_dir() and is_sequence(path) and not sequence
        files = image_files(path) if separate else [path]
        if separate and reading.get("channel") is not None:
            files = _channels_together(files)
        found = [validated(Source, {"path": str(file), **reading}) for file in files]
        if track and len(found) > 1 and all(map(_is_still, found)):
            raise InputError(
                f"the images in {path} have one frame each, so there is nothing to track: "
                "pass --sequence if they are the time points of one movie"
            )
        for source in found:
            if Path(source.path).resolve() not in listed:
                for scene, holders in _scenes(source):
                    sources.setdefault((holders[0], scene.scene), scene)
                    listed.update(holders)
    return list(sources.values())


def _scenes(source: Source) -> Iterator[tuple[Source, list[Path]]]:
    """Yield each scene with the files that hold it. In a set of files it is named after its own."""
    path = Path(source.path)
    scenes = [[path]]
    # A file that cannot be opened is reported when it is run, and stops no other.
    with suppress(InputError):
        scenes = scene_files(path)
    for number in range(len(scenes)) if source.scene is None else [source.scene]:
        files = scenes[number] if number < len(scenes) else scenes[0]
        own = path if is_sequence(path) or {path, path.resolve()} & set(files) else files[0]
        scene = number if len(scenes) > 1 else source.scene
        yield source.model_copy(update={"path": str(own), "scene": scene}), files


def _channels_together(files: list[Path]) -> list[Path]:
    """Put a pattern in the place of files that are the channels of one image."""
    images = []
    for pattern, group in channel_patterns(files).items():
        try:
            first = Source(path=str(group[0]))
            whole = len(group) == 1 or open_image(first, guess_axes=True).channel_count > 1
        except InputError:
            whole = False
        images += group if whole else [pattern]
    return images


def _image_folders(path: Path) -> list[Path]:
    if not (path.is_dir() and is_sequence(path)) or find_images(path):
        return [path]
    found = []
    for folder, inner, _ in os.walk(path):
        kept = (name for name in inner if not name.startswith(".") and name.lower() not in _NOT_RAW)
        within = (Path(folder, name) for name in natsorted(kept))
        inner[:] = [each.name for each in within if is_sequence(each) and not is_result(each)]
        found += [Path(folder)] * bool(find_images(Path(folder)))
    return found or [path]


def _is_still(source: Source) -> bool:
    try:
        return open_image(source).geometry.frame_count == 1
    except InputError:
        return False
