"""CSV tables in which a user's text stays text, also in a spreadsheet."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.errors import InputError
from cellsieve.io.atomic import atomic_path

# A spreadsheet runs a cell that starts like a formula; a leading apostrophe makes it text.
# Apostrophes are escaped too, so that reading can undo exactly what writing did.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_JSON = TypeAdapter[Any](Any)  # spells a list of numbers far sooner than `repr` does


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
    """Write a table. The `verbatim` columns are those that a user typed into this very file.

    The text is that of `DataFrame.to_csv`, which takes five times as long over the numbers.
    """
    columns = [_cells(column, name in verbatim) for name, column in table.items()]
    names = [quoted(escaped(str(name))) for name in table.columns]
    rows = chain([names] * header, zip(*columns, strict=True))
    # A lone empty cell is quoted, or its row would be taken for a blank line.
    return "".join([(",".join(row) or '""') + "\n" for row in rows])


def _cells(column: "pd.Series[Any]", verbatim: bool) -> list[str]:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        return _numbers(column.to_numpy())

    @cache
    def text(value: str) -> str:
        return quoted(value if verbatim else escaped(value))

    values = column.to_numpy(object, na_value="")
    return [text(value) if isinstance(value, str) else quoted(str(value)) for value in values]


def _numbers(values: Array) -> list[str]:
    """Spell each number with the fewest digits that give it back, and NaN as nothing."""
    if values.dtype.kind == "f" and values.dtype != np.float64:
        return list(np.where(np.isnan(values), "", values.astype(str)).tolist())
    numbers = values.tolist()
    cells = _JSON.dump_json(numbers)[1:-1].decode().split(",")[: len(numbers)]
    if values.dtype.kind == "f":
        # JSON spells exponents, infinities and NaN in another way than Python.
        size = np.abs(values)
        for row in np.flatnonzero(~((size >= 1e-4) & (size < 1e16)) & (size != 0)).tolist():
            cells[row] = "" if math.isnan(numbers[row]) else repr(numbers[row])
    return cells


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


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
                types = {str(name): _type_name(dtype) for name, dtype in table.dtypes.items()}
    return Written(path, rows, types)


def read_table(
    path: Path, types: Mapping[str, str], verbatim: Collection[str] = ()
) -> pd.DataFrame:
    """Read back a table as it was written, whose columns have `types`."""
    try:
        table = pd.read_csv(
            path,
            dtype={name: _dtype(kind) for name, kind in types.items()},
            keep_default_na=False,
            na_values={name: [""] for name, kind in types.items() if kind != "str"},
        )
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{path} cannot be read as a UTF-8 table: {error}") from error
    table.columns = pd.Index([unescaped(name) for name in table.columns.tolist()])
    for name, dtype in table.dtypes.items():
        if _type_name(dtype) == "str" and name not in verbatim:
            texts = table[name].dropna().unique()
            if changes := {text: unescaped(text) for text in texts if unescaped(text) != text}:
                table[name] = table[name].replace(changes)
    return table


# Looking a type up by its name takes pandas longer than reading a short column.
_dtype = cache(pd.api.types.pandas_dtype)


@cache
def _type_name(dtype: Any) -> str:
    return "str" if dtype.kind in "OU" else str(dtype)
