"""The sample sheet: a row for each image or folder, with its condition and its replicate."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from cellsieve.engine.data.result import Run
from cellsieve.engine.data.source import Source
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.groups import CONDITION, FACTORS, REPLICATE, require_free
from cellsieve.io.cells import plain_text, read_cells
from cellsieve.io.image_paths import IMAGE_SUFFIXES
from cellsieve.io.tables import unescaped

# What people call each column, the likeliest first.
_IMAGE = ("image", "file", "filename", "file_name", "image_name", "image_file", "path", "folder")
_REPLICATE = (REPLICATE, "biological_replicate", "bio_rep", "rep", "repeat", "experiment")
_SCENE = "scene"
_BLANKS = ("", "na", "n/a", "nan")


class Sample(NamedTuple):
    """An image as a sheet may know it: by the name of its result, or by its file."""

    name: str
    source: Source | None

    @classmethod
    def of(cls, run: Run, folder: Path | None = None) -> "Sample":
        return cls(folder.absolute().name if folder else run.name, run.source)

    def __str__(self) -> str:
        return self.source.path if self.source else self.name


class _Row(NamedTuple):
    line: int
    image: str
    scene: str
    groups: dict[str, str]


def read_sample_sheet(path: Path, samples: Sequence[Sample]) -> list[dict[str, str]]:
    """Return each sample's groups. Every sample needs a row; rows for others are passed over."""
    by_name = defaultdict[str, list[_Row]](list)
    for row in filter(lambda row: row.image, _rows(path)):
        by_name[_plain(row.image)].append(row)
    patterns = [name for name in by_name if re.search(r"[*?]", name)]
    files, used = dict[int, str](), []
    for sample in samples:
        own, folders = _names(sample)
        fitting = [p for p in patterns if any(fnmatchcase(n, p.replace("[", "[[]")) for n in own)]
        # A row that names the image itself overrules one for its pattern or its folder.
        for names in (*([name] for name in own), fitting, *([name] for name in folders)):
            rows = [row for name in names for row in by_name.get(name, ()) if _is_for(row, sample)]
            if rows:
                break
        else:
            raise InputError(f"{path.name} has no row for {sample}: add one, or mend its name")
        first = rows[0]
        if other := next((row for row in rows if row.groups != first.groups), None):
            raise InputError(
                f"{path.name}, rows {first.line} and {other.line} both fit {sample}: "
                "tell them apart by their folders, as in WT/field1.tif, or by a column “scene”"
            )
        if names[0] in own and files.setdefault(first.line, str(sample)) != str(sample):
            raise InputError(
                f"{path.name}, row {first.line}: “{first.image}” fits both {files[first.line]} "
                f"and {sample}: give each a row with its folder, as in WT/field1.tif"
            )
        used.append(first)
    _check(used, path.name)
    return [row.groups for row in used]


def _is_for(row: _Row, sample: Sample) -> bool:
    return row.scene in ("", str((sample.source and sample.source.scene) or 0))


def _plain(name: str) -> str:
    """Write a path in one way, whatever system it was typed on."""
    return re.sub(r"^(\.{0,2}/)+", "", plain_text(name).replace("\\", "/").casefold()).rstrip("/")


def _names(sample: Sample) -> tuple[list[str], list[str]]:
    """List what a row may call an image, and then its folders; the most exact first."""
    parts = _plain(sample.source.path).split("/") if sample.source else [_plain(sample.name)]
    endings = "|".join(map(re.escape, IMAGE_SUFFIXES))
    own = []
    for start in range(len(parts)):
        name = "/".join(parts[start:])
        own += [name, re.sub(f"({endings})$", "", name), re.sub(rf"(\.ome)?({endings})$", "", name)]
    if (name := _plain(sample.name)) not in own:
        own.insert(0, name)
    ends = range(len(parts) - 1, 0, -1)
    return own, ["/".join(parts[start:end]) for end in ends for start in range(end)]


def _rows(path: Path) -> Iterator[_Row]:
    wanted = f"the columns image, and {CONDITION} or {REPLICATE}"
    for line, typed in read_cells(path, _is_header, wanted).records():
        cells = {_column(name): plain_text(unescaped(text)) for name, text in typed.items()}
        cells.pop("", None)
        image, scene = _image(cells), _whole(cells.pop(_SCENE, ""))
        yield _Row(line, image, scene.lstrip("0") or scene[:1], _groups(cells))


def _check(rows: Sequence[_Row], sheet: str) -> None:
    """Look for slips in the rows that are used. Others may be notes or totals."""
    spellings = dict[tuple[str, str], str]()
    for row in sorted(rows, key=lambda row: row.line):
        try:
            require_free(row.groups)
            for column in filter(row.groups.__contains__, (CONDITION, REPLICATE)):
                if (text := row.groups[column]).casefold() in _BLANKS:
                    raise InputError(f"the {column} is empty: fill it in every row")
                first = spellings.setdefault((column, re.sub(r"[ _]", "", text.casefold())), text)
                if first != text:
                    raise InputError(f"the {column} “{text}” is spelt “{first}” above: use one")
        except InputError as error:
            raise InputError(f"{sheet}, row {row.line}: {error}") from error


def _column(name: str) -> str:
    return re.sub(r"\W+", "_", name.casefold()).strip("_")


def _is_header(cells: set[str]) -> bool:
    names = set(map(_column, cells))
    return bool(names & set(_IMAGE)) and bool(names & {CONDITION, *FACTORS, *_REPLICATE})


def _image(cells: dict[str, str]) -> str:
    """Take out the image's name, with its folder if that has a column too."""
    found = {name: cells.pop(name) for name in _IMAGE if name in cells}
    folder = found.pop("folder", "")
    return "/".join(filter(None, [folder, next(iter(found.values()), "")]))


def _groups(cells: dict[str, str]) -> dict[str, str]:
    groups = {}
    if CONDITION in cells:
        groups[CONDITION] = cells.pop(CONDITION)
    elif factors := [cells[name] for name in cells if name in FACTORS]:
        groups[CONDITION] = " ".join(filter(None, factors))
    if column := next((name for name in _REPLICATE if name in cells), None):
        groups[REPLICATE] = _whole(cells.pop(column))
    return groups | {name: text for name, text in cells.items() if text}


def _whole(text: str) -> str:
    """Undo what a spreadsheet's number format does to a whole number: 2.0 and 2,00 are 2."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text)
