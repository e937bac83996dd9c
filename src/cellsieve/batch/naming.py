"""A distinct result folder for each image, which follows it when it is moved or renamed."""

import itertools
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cellsieve.engine.data.display.names import legible
from cellsieve.engine.data.source import Source
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.groups import MOST_LEVELS, telling_folders
from cellsieve.io.atomic import old_name
from cellsieve.io.fingerprint import CONTENT, has_content
from cellsieve.io.image_paths import image_name
from cellsieve.io.results.copies import precedence
from cellsieve.io.results.files import LABELS, OBJECTS, RECORD, find_results, read_record
from cellsieve.io.results.outdated import REPORT


class _Image(NamedTuple):
    """An image of this run or of an earlier one. Format version 1 recorded no `content`."""

    source: Source
    content: str

    @property
    def place(self) -> tuple[Path, int]:
        return Path(self.source.path).resolve(), self.source.scene or 0

    @property
    def name(self) -> str:
        return image_name(Path(self.source.path))

    @property
    def is_gone(self) -> bool:
        return not has_content(self.source, self.content)


def result_folders(contents: Mapping[Source, str], out: Path) -> dict[Source, Path]:
    """Give each image, known by its fingerprint, the folder of its earlier result or a new one.

    Where images of one name lie in different folders, those go in front: ``WT_field1``.
    A name that is still another's gets _2, _3 and so on.
    """
    earlier = _earlier_images(out)
    folders = _own_results({source: _Image(source, c) for source, c in contents.items()}, earlier)
    others = earlier.keys() - folders.values()
    stems = _stems(list(contents), [image.source for f in others if (image := earlier[f])])
    for source, folder in folders.items():
        before, stem = earlier[folder], stems[source]
        renamed = before is not None and _misnames(folder, before, _Image(source, ""))
        if renamed or ("_scene" in stem and "_scene" not in folder.name):
            # By way of another name, since two images may have swapped theirs.
            folders[source] = _moved(folder, old_name(folder))
    # Names are compared without case, as the file systems of macOS and Windows do.
    taken = {OBJECTS, LABELS, RECORD, REPORT}
    taken |= {folder.name.casefold() for folder in earlier if folder.exists()}
    plain = {stem.casefold() for stem in stems.values()}
    for source, stem in stems.items():
        if folders.get(source) not in earlier:
            numbered = (f"{stem}_{number}" for number in itertools.count(2))
            names = itertools.chain([stem], (n for n in numbered if n.casefold() not in plain))
            free = (out / name for name in names if name.casefold() not in taken)
            new = next(f for f in free if not f.is_file() and f != Path(source.path))
            taken.add(new.name.casefold())
            folders[source] = _moved(folders[source], new) if source in folders else new
    return folders


def _misnames(folder: Path, before: _Image, now: _Image) -> bool:
    """Tell whether the image has another name now, or has left a folder that its result names."""
    front = folder.name.rpartition(f"_{before.name}")[0]
    was, still = (f"_{front}_" in "_".join(["", *Path(i.source.path).parts]) for i in (before, now))
    return before.name != now.name or bool(front and was and not still)


def _stems(sources: list[Source], others: list[Source]) -> dict[Source, str]:
    """Name each of the `sources`, telling them apart from the `others` too."""
    scenes, every = Counter(source.path for source in sources), [*sources, *others]
    paths = [os.path.realpath(source.path) for source in every]
    names = [legible(image_name(Path(source.path))) for source in every]
    places = {(name.casefold(), Path(path).parent) for name, path in zip(names, paths, strict=True)}
    if len(places) > len({name for name, _ in places}):
        above = (folders[-MOST_LEVELS:] for folders in telling_folders(paths))
        joined = ("_".join([*folders, name]) for folders, name in zip(above, names, strict=True))
        # The first of a path's folders may be a drive.
        names = [re.sub(r"[:/\\]", "", name).lstrip("_") for name in joined]
    return {
        # Windows drops the dots and spaces that end a folder's name.
        source: (name.strip(". ") or "image") + f"_scene{source.scene}" * (scenes[source.path] > 1)
        for source, name in zip(sources, names, strict=False)
    }


def _earlier_images(out: Path) -> dict[Path, _Image | None]:
    """Return the image of each result in `out`; None for an array."""
    runs = {}
    for folder in find_results(out):
        with suppress(InputError):  # A damaged record is reported by the image of its name.
            runs[folder] = read_record(folder).run(folder)
    return {
        folder: _Image(run.source, run.recipe.get(CONTENT, "")) if run.source else None
        for folder, run in sorted(runs.items(), key=lambda item: precedence(*item))
    }


def _own_results(
    images: Mapping[Source, _Image], earlier: Mapping[Path, _Image | None]
) -> dict[Source, Path]:
    """Pair images with earlier results, by the surest signs first."""
    left = {folder: image for folder, image in earlier.items() if image is not None}
    own: dict[Source, Path] = {}

    def pair(
        key: Callable[[_Image], Hashable], only: Callable[[_Image], bool] = lambda _: True
    ) -> None:
        by_key = defaultdict(list)
        for folder, before in left.items():
            by_key[key(before)].append(folder)
        for source in [source for source in images if source not in own and left]:
            alike = (f for f in by_key[key(images[source])] if f in left and only(left[f]))
            if found := next(alike, None):
                own[source] = found
                del left[found]

    pair(lambda image: (image.content, image.place))
    pair(lambda image: (image.content, image.name))  # Moved, or copied.
    pair(lambda image: image.content, lambda before: before.is_gone)  # Renamed.
    pair(lambda image: image.place)  # Written over.
    pair(lambda image: (image.name, image.place[1]), lambda b: not b.content and b.is_gone)
    return own


def _moved(folder: Path, target: Path) -> Path:
    """Rename a result, or leave it where a file in it is open or the target holds other files."""
    try:
        return folder.rename(target)
    except OSError:
        return folder
