"""A distinct result folder for each image."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cellsieve.engine.data.source import Source
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.groups import MOST_LEVELS, telling_folders
from cellsieve.io.images import image_name
from cellsieve.io.result_files import OBJECTS, find_results, read_record


def result_folders(sources: Sequence[Source], out: Path) -> list[Path]:
    """Name each folder after its image. An image that has a result in `out` keeps that folder.

    Where images of one name lie in different folders, those go in front: ``WT_field1``.
    A name that is still another's gets _2, _3 and so on.
    """
    earlier = _earlier_sources(out)
    homes = {_identity(source): name for name, source in reversed(earlier.items())}
    stems = _stems([*sources, *earlier.values()], Counter(source.path for source in sources))
    # Names are compared without case, as the file systems of macOS and Windows do.
    plain = {stem.casefold() for stem in stems[: len(sources)]}
    taken, folders = {OBJECTS, *map(str.casefold, earlier)}, []
    for source, stem in zip(sources, stems, strict=False):
        numbered = (f"{stem}_{number}" for number in itertools.count(2))
        names = itertools.chain([stem], (n for n in numbered if n.casefold() not in plain))
        free = (n for n in names if n.casefold() not in taken and _is_free(out / n, source))
        name = homes.pop(_identity(source), None) or next(free)
        taken.add(name.casefold())
        folders.append(out / name)
    return folders


def _stems(sources: Sequence[Source], scenes: Counter[str]) -> list[str]:
    paths = [os.path.realpath(source.path) for source in sources]
    names = [image_name(Path(source.path)).lstrip(".") for source in sources]
    places = {(name.casefold(), Path(path).parent) for name, path in zip(names, paths, strict=True)}
    if len(places) > len({name for name, _ in places}):
        above = (folders[-MOST_LEVELS:] for folders in telling_folders(paths))
        joined = ("_".join([*folders, name]) for folders, name in zip(above, names, strict=True))
        # The first of a path's folders may be a drive.
        names = [re.sub(r"[:/\\]", "", name).lstrip("._") for name in joined]
    return [
        name + (f"_scene{source.scene}" if scenes[source.path] > 1 else "")
        for name, source in zip(names, sources, strict=True)
    ]


def _earlier_sources(out: Path) -> dict[str, Source]:
    """Return the image of each result in `out`, by the name of its folder."""
    sources = {}
    for folder in find_results(out):
        with suppress(InputError):  # A damaged result is reported when its image is run.
            source = read_record(folder).run(folder).source
            sources[folder.name] = source or Source(path=str(folder))
    return sources


def _identity(source: Source) -> tuple[Path, int]:
    return Path(source.path).resolve(), source.scene or 0


def _is_free(folder: Path, source: Source) -> bool:
    return not folder.is_file() and folder != Path(source.path)
