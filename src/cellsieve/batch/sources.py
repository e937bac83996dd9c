"""From the paths that a user names to the images in them."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from cellsieve.engine.data.source import Source
from cellsieve.engine.errors import InputError
from cellsieve.engine.settings import validated
from cellsieve.io.images import image_files, is_sequence, open_image, scene_count


def find_sources(
    paths: Iterable[Path], *, sequence: bool = False, track: bool = False, **reading: Any
) -> list[Source]:
    """List every image: each file of a folder, and each scene of a file unless one is chosen.

    Parameters
    ----------
    sequence
        A folder is one movie with a file per time point, as a pattern always is.
    track
        The images are to be tracked, which a folder of single frames cannot be as it is.
    **reading
        The fields of `Source` that override what the files say.
    """
    sources = []
    for path in map(Path.absolute, paths):
        separate = path.is_dir() and is_sequence(path) and not sequence
        files = image_files(path) if separate else [path]
        found = [validated(Source, {"path": str(file), **reading}) for file in files]
        if track and len(found) > 1 and all(map(_is_still, found)):
            raise InputError(
                f"the images in {path} have one frame each, so there is nothing to track: "
                "pass --sequence if they are the time points of one movie"
            )
        for source in found:
            count = 1
            # A file that cannot be opened is reported when it is run, and stops no other.
            with suppress(InputError):
                count = scene_count(Path(source.path)) if source.scene is None else 1
            scenes = [source.model_copy(update={"scene": scene}) for scene in range(count)]
            sources += scenes if count > 1 else [source]
    return list(dict.fromkeys(sources))


def _is_still(source: Source) -> bool:
    try:
        return open_image(source).geometry.frame_count == 1
    except InputError:
        return False
