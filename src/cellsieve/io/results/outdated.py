"""Exports, reports and summaries that no longer describe the results beside them."""

from contextlib import suppress
from pathlib import Path

from cellsieve.io.atomic import old_name
from cellsieve.io.experiment.summary_files import FILES
from cellsieve.io.export.formats import EXPORTS

REPORT = "report.html"
_OUTPUTS = (REPORT, *FILES.values(), *(export.file_name for export in EXPORTS.values()))


def set_aside(folder: Path, older_than: float = float("inf")) -> None:
    """Give those that have their usual names in `folder` an `old_name`."""
    for name in _OUTPUTS:
        path = folder / name
        # Most are absent. In an output folder, an image's result may have one of these names.
        with suppress(OSError):
            if path.stat().st_mtime < older_than and not (path / "run.json").exists():
                path.rename(old_name(path))
