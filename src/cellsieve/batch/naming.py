"""A distinct result folder for each image."""

import itertools
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from cellsieve.engine.data.source import Source
from cellsieve.engine.errors import InputError
from cellsieve.io.images import image_name
from cellsieve.io.result_files import OBJECTS, is_result, read_record


def result_folders(sources: Sequence[Source], out: Path) -> list[Path]:
    """Name each folder after its image, with _2, _3 and so on where that name is another's."""
    scenes = Counter(source.path for source in sources)
    taken, folders = {OBJECTS}, []
    stems = [
        image_name(Path(source.path)).lstrip(".")
        + (f"_scene{source.scene}" if scenes[source.path] > 1 else "")
        for source in sources
    ]
    plain = {stem.casefold() for stem in stems}
    for source, stem in zip(sources, stems, strict=True):
        numbered = (f"{stem}_{number}" for number in itertools.count(2))
        # Names are compared without case, as the file systems of macOS and Windows do.
        names = itertools.chain([stem], (n for n in numbered if n.casefold() not in plain))
        name = next(n for n in names if n.casefold() not in taken and _is_for(out / n, source))
        taken.add(name.casefold())
        folders.append(out / name)
    return folders


def _is_for(folder: Path, source: Source) -> bool:
    """Tell whether `folder` is free, or holds a result of this very image."""
    if not is_result(folder):
        return not folder.is_file() and folder != Path(source.path)
    try:
        earlier = read_record(folder).run(folder).source
    except InputError:
        return True  # The error is reported when the image is run.
    return (
        earlier is not None
        and Path(earlier.path).resolve() == Path(source.path).resolve()
        and (earlier.scene or 0) == (source.scene or 0)
    )
