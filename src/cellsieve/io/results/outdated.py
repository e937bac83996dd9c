"""Exports, reports and summaries that no longer describe the results that they were made from."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from cellsieve.io.atomic import atomic_path, old_name
from cellsieve.io.experiment.summary_files import FILES
from cellsieve.io.export.formats import EXPORTS
from cellsieve.io.results.paths import JOINED_STAMP, RECORD, is_result

REPORT = "report.html"
_USUAL_NAMES = (REPORT, *FILES.values(), *(export.file_name for export in EXPORTS.values()))
# In a result folder or an output folder: the `_digest` of each output, by its path from there.
_LIST, _LISTED = ".outputs.json", TypeAdapter(dict[str, str])
_NOTICE = ".OUTDATED.txt"


def note_outputs(paths: Iterable[Path], results: Iterable[Path | None] = ()) -> None:
    """Remember files that were just made from these result folders, or from the one they are in."""
    sources = [folder.absolute() for folder in results if folder]
    for path in filter(Path.exists, map(Path.absolute, paths)):
        _notice_of(path).unlink(missing_ok=True)
        digest = _digest(path)
        for folder in sources or filter(is_result, path.parents):
            with suppress(OSError, ValueError):  # It is read-only, or on another drive.
                place = Path(os.path.relpath(path, folder)).as_posix()
                _write_list(folder, _read_list(folder) | {place: digest})


def set_aside(folder: Path, older_than: float = float("inf")) -> None:
    """Give the outputs of a result or of an output folder an `old_name`.

    One that was saved outside the output folder may be in use, so it gets a notice beside it.
    """
    listed, out = _read_list(folder), Path(os.path.normpath(folder.absolute())).parent
    for name in {*_USUAL_NAMES, *listed}:
        path = Path(os.path.normpath(folder.absolute() / name))
        # Most are absent. In an output folder, an image's result may have one of these names.
        with suppress(OSError):
            if path.stat().st_mtime >= older_than or (path / RECORD).exists():
                continue
            if name in _USUAL_NAMES or listed[name] == _digest(path):
                if path.is_relative_to(folder.absolute()) or _is_in_output_folder(path, out):
                    path.rename(old_name(path))
                else:
                    text = f"{folder} has changed since {path.name} was made. Make it again.\n"
                    _notice_of(path).write_text(text, "utf-8", "replace")
    if listed and older_than == float("inf"):
        (folder / _LIST).unlink()


def _is_in_output_folder(path: Path, out: Path) -> bool:
    return path.is_relative_to(out) and (out / JOINED_STAMP).exists()


def _notice_of(path: Path) -> Path:
    return path.with_name(path.name + _NOTICE)


def _digest(path: Path) -> str:
    """Tell an output from whatever has taken its name since, without reading a large folder."""
    if path.is_dir():
        sizes = sorted((f.name, f.stat().st_size) for f in path.rglob("[!.]*") if f.is_file())
        return hashlib.sha256(repr(sizes).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_list(folder: Path) -> dict[str, str]:
    with suppress(OSError, ValueError):
        return _LISTED.validate_json((folder / _LIST).read_bytes())
    return {}


def _write_list(folder: Path, listed: dict[str, str]) -> None:
    with atomic_path(folder / _LIST) as draft:
        draft.write_bytes(_LISTED.dump_json(listed))
