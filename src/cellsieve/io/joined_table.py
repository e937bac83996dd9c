"""``OUT/objects.csv``: the tables of all results in a folder, one under the other."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cellsieve.io.atomic import atomic_path, keep_copy
from cellsieve.io.result_files import OBJECTS, checksum, find_results
from cellsieve.io.tables import escaped

# Holds the joined table's checksum, to tell our own file from one that a user has changed.
_STAMP = ".objects.sha256"


def join_tables(out: Path) -> None:
    """Write the joined table. A table that a user has changed is kept under another name."""
    tables = [folder / OBJECTS for folder in find_results(out) if (folder / OBJECTS).is_file()]
    if not tables:
        return
    columns = {"image": None}
    for table in tables:
        with _rows(table) as rows:
            columns |= dict.fromkeys(rows.fieldnames or ())
    joined, stamp = out / OBJECTS, out / _STAMP
    with atomic_path(joined) as draft:
        with draft.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(columns), extrasaction="ignore", lineterminator="\n")
            writer.writeheader()
            for table in tables:
                image = {"image": escaped(table.parent.name)}
                with _rows(table) as rows:
                    writer.writerows(row | image for row in rows)
        written = checksum(draft)
        ours = {written, stamp.read_text() if stamp.exists() else ""}
        if joined.exists() and checksum(joined) not in ours:
            keep_copy(joined)
    stamp.write_text(written)


def rejoin_tables(out: Path) -> None:
    """Bring the joined table up to date, if `out` has one."""
    if (out / _STAMP).exists():
        join_tables(out)


@contextmanager
def _rows(table: Path) -> Iterator["csv.DictReader[str]"]:
    with table.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        yield csv.DictReader(file)
