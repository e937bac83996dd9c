"""``OUT/objects.csv``: the tables of all results in a folder, one under the other."""

import csv
import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

from cellsieve.engine.errors import InputError, InputWarning
from cellsieve.io.atomic import atomic_path, keep_copy, require_closed
from cellsieve.io.results.copies import without_copies
from cellsieve.io.results.files import OBJECTS, checksum, find_results, read_record
from cellsieve.io.results.outdated import set_aside
from cellsieve.io.results.paths import JOINED_STAMP
from cellsieve.io.tables import csv_text, escaped, quoted


def join_tables(out: Path) -> None:
    """Write the joined table. A table that a user has changed is kept under another name."""
    joined, stamp, tables = out / OBJECTS, out / JOINED_STAMP, dict(_tables(out))
    if not (tables or stamp.exists()):
        return
    columns = ["image"]
    for opened in tables.values():
        with opened() as table:
            columns = list(dict.fromkeys([*columns, *next(csv.reader(table), ())]))
    earlier = stamp.read_text("ascii", "replace") if stamp.exists() else ""
    with atomic_path(joined) as draft:
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
            writer.writeheader()
            for folder, opened in tables.items():
                image = escaped(folder.name)
                with opened() as table:
                    header = next(csv.reader(table), [])
                    if ["image", *header] == columns:
                        file.writelines(_prefixed(table, quoted(image) + ","))
                    else:
                        rows = csv.DictReader(table, header)
                        writer.writerows(row | {"image": image} for row in rows)
        written = checksum(draft)
        if written != earlier:
            set_aside(out)
        try:
            require_closed([joined])
        except InputError as error:
            raise InputError(f"the results are saved, but not joined: {error}") from error
        if joined.exists() and checksum(joined) not in (written, earlier):
            keep_copy(joined)
    stamp.write_text(written)


def rejoin_tables(out: Path) -> None:
    """Bring the joined table up to date, if `out` has one."""
    if (out / JOINED_STAMP).exists():
        join_tables(out)


def _prefixed(lines: Iterable[str], prefix: str) -> Iterator[str]:
    """Put `prefix` before each row of a CSV file, without taking the rows apart."""
    in_quotes = False
    for line in lines:
        yield line if in_quotes else prefix + line
        in_quotes ^= '"' in line and line.count('"') % 2 == 1


def _tables(out: Path) -> Iterator[tuple[Path, Callable[[], TextIO]]]:
    """Yield each result with a way to open its table as cellsieve writes it, whoever saved it."""
    for folder in without_copies(find_results(out)):
        path = folder / OBJECTS
        try:
            record = read_record(folder)
            if checksum(path) == record.checksums.get(OBJECTS):
                yield folder, partial(path.open, encoding="utf-8", newline="")
            else:
                table, added = record.touched_table(folder)
                yield folder, partial(io.StringIO, csv_text(table, verbatim=added), "")
        except (InputError, OSError) as error:
            note = f"{folder.name} is left out of {out / OBJECTS}: {error}"
            warnings.warn(note, InputWarning, stacklevel=1)
