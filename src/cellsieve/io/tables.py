"""CSV tables in which a user's text stays text, also in a spreadsheet."""

from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from cellsieve.engine.errors import InputError
from cellsieve.io.atomic import atomic_path

# A spreadsheet runs a cell that starts like a formula; a leading apostrophe makes it text.
# Apostrophes are escaped too, so that reading can undo exactly what writing did.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


class Written(NamedTuple):
    """A table on disk, with the type of each column."""

    path: Path
    rows: int
    types: dict[str, str]


def escaped(text: str) -> str:
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA_STARTS) else text


def csv_text(table: pd.DataFrame, *, header: bool = True, verbatim: Collection[str] = ()) -> str:
    """Write a table. The `verbatim` columns are those that a user typed into this very file."""
    names = [escaped(str(name)) for name in table.columns]
    safe = _recoded(table, escaped, verbatim)
    return safe.to_csv(index=False, header=header and names, lineterminator="\n")


def write_table(table: pd.DataFrame, path: Path) -> None:
    with atomic_path(path) as draft:
        write_tables([table], draft)


def write_tables(
    tables: Iterable[pd.DataFrame], path: Path, verbatim: Collection[str] = ()
) -> Written:
    """Write tables with the same columns one under the other."""
    rows, types = 0, dict[str, str]()
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        for table in tables:
            file.write(csv_text(table, header=not types, verbatim=verbatim))
            rows += len(table)
            if len(table) or not types:
                text = _text_columns(table)
                types = {
                    str(name): "str" if name in text else str(dtype)
                    for name, dtype in table.dtypes.items()
                }
    return Written(path, rows, types)


def read_table(
    path: Path, types: Mapping[str, str], verbatim: Collection[str] = ()
) -> pd.DataFrame:
    """Read back a table as it was written, whose columns have `types`."""
    try:
        table = pd.read_csv(
            path,
            dtype=dict(types),
            keep_default_na=False,
            na_values={name: [""] for name, kind in types.items() if kind != "str"},
        ).rename(columns=unescaped)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{path} cannot be read as a UTF-8 table: {error}") from error
    return _recoded(table, unescaped, verbatim)


def _text_columns(table: pd.DataFrame) -> list[str]:
    return [str(name) for name, dtype in table.dtypes.items() if dtype.kind in "OU"]


def _recoded(
    table: pd.DataFrame, recode: Callable[[str], str], verbatim: Collection[str]
) -> pd.DataFrame:
    for name in _text_columns(table):
        texts = [] if name in verbatim else table[name].unique()
        if changes := {v: recode(v) for v in texts if isinstance(v, str) and recode(v) != v}:
            table = table.assign(**{name: table[name].astype(str).replace(changes)})
    return table
