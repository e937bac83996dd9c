"""Exports and reports that no longer describe the results beside them."""

from contextlib import suppress
from pathlib import Path

from cellsieve.io.atomic import old_name
from cellsieve.io.export.formats import EXPORTS

REPORT = "report.html"


def set_aside(folder: Path, older_than: float = float("inf")) -> None:
    """Give the report and the exports that have their usual names in `folder` an `old_name`."""
    for name in (REPORT, *(export.file_name for export in EXPORTS.values())):
        path = folder / name
        # Most are absent. In an output folder, an image's result may have one of these names.
        with suppress(OSError):
            if path.stat().st_mtime < older_than and not (path / "run.json").exists():
                path.rename(old_name(path))
