"""From the paths that a user names to the images in them."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from cellsieve.engine.errors import InputError
from cellsieve.engine.settings import validated
from cellsieve.engine.source import Source
from cellsieve.io.images import image_files, is_sequence, scene_count


def find_sources(paths: Iterable[Path], *, sequence: bool = False, **reading: Any) -> list[Source]:
    """List every image: each file of a folder, and each scene of a file unless one is chosen.

    Parameters
    ----------
    sequence
        A folder is one movie with a file per time point, as a pattern always is.
    **reading
        The fields of `Source` that override what the files say.
    """
    sources = []
    for path in map(Path.absolute, paths):
        separate = path.is_dir() and is_sequence(path) and not sequence
        for file in image_files(path) if separate else [path]:
            source = validated(Source, {"path": str(file), **reading})
            count = 1
            # A file that cannot be opened fails later, alone, and is listed then.
            with suppress(InputError):
                count = scene_count(file) if source.scene is None else 1
            scenes = [source.model_copy(update={"scene": scene}) for scene in range(count)]
            sources += scenes if count > 1 else [source]
    return list(dict.fromkeys(sources))
