"""A record of a result's corrections, written as each is made, that outlives a crash.

A journal is a folder of numbered entries. The first holds the whole table, and each later one the
rows that changed. Each also holds the run, and the frames whose labels changed.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel

from cellsieve.engine.data.label_movie import LabelMovie
from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.data.runs import Runs
from cellsieve.engine.edit.history import TableChange
from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.links import rebuild_lineage
from cellsieve.io.atomic import atomic_path
from cellsieve.io.results.files import LABELS
from cellsieve.io.results.label_tiff import read_labels
from cellsieve.io.tables import read_table, write_tables
from cellsieve.io.versioned import Format

ENTRY, ROWS = "entry.json", "rows.csv"
JOURNAL_FORMAT = Format("cellsieve journal entry", 1)


class Entry(BaseModel):
    run: Run
    columns: dict[str, str]
    dropped_labels: list[int]
    dropped_columns: list[str]


class Journal:
    """Writes to `folder` how a result has changed.

    Parameters
    ----------
    labels
        The file that the result reads its unchanged frames from, if any. Copying it is far
        quicker than reading each of them.
    """

    def __init__(self, folder: Path, labels: Path | None) -> None:
        self.folder, self._labels = folder, labels
        self._count = 0
        self._table = pd.DataFrame()
        self._frames: dict[int, tuple[Runs, Path]] = {}

    def record(self, result: Result) -> None:
        """Write one entry, whole or not at all. What a failed entry missed goes into the next."""
        if not self.folder.exists():
            self._count, self._frames = 0, {}
        table, place = result.objects, self.folder / f"{self._count:08}"
        change = TableChange(table, np.empty(0), [])
        with atomic_path(place) as draft:
            draft.mkdir()
            if self._count:
                change = TableChange.between(self._table, table)
            elif self._labels is not None and result.movie.has_source:
                shutil.copyfile(self._labels, draft / LABELS)
            else:
                result.movie.detach()
            changed = {
                t: runs
                for t, runs in result.movie.packed_frames().items()
                if t not in self._frames or self._frames[t][0] is not runs
            }
            for t, runs in changed.items():
                np.savez(draft / f"{t}.npz", values=runs.values, lengths=runs.lengths)
            entry = Entry(
                run=result.run,
                columns=write_tables([change.rows], draft / ROWS).types,
                dropped_labels=change.dropped_labels.tolist(),
                dropped_columns=change.dropped_columns,
            )
            (draft / ENTRY).write_text(JOURNAL_FORMAT.dumps(entry), encoding="utf-8")
        self._count, self._table = self._count + 1, table
        for t, runs in changed.items():
            if t in self._frames:
                self._frames[t][1].unlink(missing_ok=True)  # Only a frame's last state is needed.
            self._frames[t] = runs, place / f"{t}.npz"


def entries_of(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9]*"))


def read_journal(folder: Path) -> Result:
    """Return the result as it was at the journal's last entry."""
    if not (places := entries_of(folder)):
        raise InputError(f"{folder} holds no corrections")
    table, frames = pd.DataFrame(), dict[int, Path]()
    for place in places:
        entry = JOURNAL_FORMAT.read(place / ENTRY, Entry)
        rows = read_table(place / ROWS, entry.columns)
        change = TableChange(rows, np.array(entry.dropped_labels), entry.dropped_columns)
        table = rows if place == places[0] else change.apply(table)
        frames |= {int(file.stem): file for file in place.glob("*.npz")}
    geometry, labels = entry.run.geometry, places[0] / LABELS
    movie = read_labels(labels, geometry) if labels.exists() else LabelMovie(geometry)
    for t, file in frames.items():
        with np.load(file) as stored:
            movie.set_frame(t, Runs(stored["values"], stored["lengths"]))
    return Result(entry.run, movie, rebuild_lineage(table, geometry))
