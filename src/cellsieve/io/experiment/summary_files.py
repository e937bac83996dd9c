"""The folder of an experiment's summary tables."""

from pathlib import Path
from typing import TYPE_CHECKING

from cellsieve.engine.errors import InputError
from cellsieve.io.tables import write_table

if TYPE_CHECKING:
    from cellsieve.engine.experiment.summaries import Summaries

# No name here is one that a result folder or an output folder uses.
FILES = {
    "objects": "per_object.csv",
    "cycles": "per_cycle.csv",
    "foci": "per_focus.csv",
    "images": "per_image.csv",
    "replicates": "per_replicate.csv",
    "conditions": "per_condition.csv",
    "prism": "for_prism.csv",
}


def write_summaries(summaries: "Summaries", folder: Path) -> None:
    if folder.is_file():
        raise InputError(f"{folder} is a file, but the summary is a folder of tables")
    for name, file in FILES.items():
        table = getattr(summaries, name)
        if name in ("cycles", "foci") and table.empty:
            (folder / file).unlink(missing_ok=True)  # It would describe another gate's objects.
        else:
            write_table(table, folder / file)
