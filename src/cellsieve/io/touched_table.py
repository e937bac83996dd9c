"""One of cellsieve's tables after a spreadsheet or a script has saved it again."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from cellsieve.engine.errors import InputError
from cellsieve.io.cells import read_cells
from cellsieve.io.tables import unescaped

# Spreadsheets save a truth value in their own language.
_TRUE = "true 1 yes wahr vrai verdadero verdadeiro vero waar sant sand sann tosi prawda pravda igaz"
_FALSE = "false 0 no falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda hamis"
_TRUTHS = dict.fromkeys([*_TRUE.split(), "doğru", "истина", "1.0"], True)
_TRUTHS |= dict.fromkeys([*_FALSE.split(), "yanliş", "yanlış", "ложь", "0.0", ""], False)  # noqa: RUF001
_MISSING = ("", "na", "n/a", "#n/a", "nan", "<na>", "inf", "-inf")
_IN_THOUSANDS = r"-?[1-9]\d{0,2}(?:%s\d{3})+"


def read_touched(path: Path, types: Mapping[str, str], keys: Sequence[str]) -> pd.DataFrame:
    """Read the columns that are in `types` as they were written, and any others as typed.

    The header is the first row that holds all the `keys`.
    """
    cells = read_cells(path, lambda row: set(keys) <= row, f"the columns {', '.join(keys)}")
    if cells.cut_off:
        raise InputError(f"{path.name} is cut off in row {max(cells.rows)}")
    known = {name.casefold(): name for name in types}
    names = [known.get(unescaped(name).casefold(), unescaped(name)) for name in cells.header]
    text = pd.DataFrame(list(cells.rows.values()), list(cells.rows), range(len(names)), str)
    for place, name in enumerate(names):
        # pandas and R put row numbers first, in a column without a name.
        row_numbers = place == 0 and text[place].str.isdigit().all()
        if not (name or row_numbers or (text[place] == "").all()):
            names[place] = f"column {place + 1}"
    text = text.set_axis(names, axis=1).drop(columns="", errors="ignore")
    numeric = [name for name in text if types.get(str(name), "str") not in ("str", "bool")]
    comma = _has_decimal_commas(text[numeric], cells.delimiter)
    try:
        columns = {name: _column(text[name], types.get(str(name)), comma) for name in text}
    except InputError as error:
        raise InputError(f"{path.name}, {error}") from error
    return pd.DataFrame(columns).reset_index(drop=True)


def _has_decimal_commas(numbers: pd.DataFrame, delimiter: str) -> bool:
    """Tell whether commas mark decimals in this file, and not thousands."""
    cells = [cell for cell in numbers.to_numpy().flat if "," in cell]
    grouped = re.compile(_IN_THOUSANDS % "," + r"(\.\d+)?")
    return any(
        not grouped.fullmatch(cell) or (delimiter == ";" and "." not in cell) for cell in cells
    )


def _column(text: "pd.Series[str]", kind: str | None, comma: bool) -> "pd.Series[Any]":
    if kind is None:
        return _as_typed(text)
    if kind == "str":
        return text.map(unescaped).astype(str)
    plain = text.str.strip().str.casefold()
    plain = plain.mask(plain.isin(_MISSING), "")
    values: pd.Series[Any]
    if kind in ("bool", "boolean"):
        values, what = plain.map(_TRUTHS), "True or False"
        wrong = values.isna()
    else:
        values, what = _numbers(plain, comma), "a number"
        wrong = values.isna() & (plain != "")
        if "int" in kind.lower():
            wrong |= (values % 1 != 0) & ((plain != "") | kind.islower()) | (values.abs() > 2**53)
            what = "a whole number"
    if wrong.any():
        line = int(wrong.index[wrong][0])
        raise InputError(f"row {line}: {text.name} is {text[line]!r}, which is not {what}")
    return values.astype(pd.api.types.pandas_dtype(kind))


def _numbers(plain: "pd.Series[str]", comma: bool) -> "pd.Series[float]":
    """Return NaN for what is no number. Python's own parser loses no digit."""
    thousands, decimal = (".", ",") if comma else (",", ".")
    grouped = re.compile(_IN_THOUSANDS % re.escape(thousands) + rf"({re.escape(decimal)}\d+)?")

    def number(cell: str) -> float:
        cell = cell.replace(thousands, "") if grouped.fullmatch(cell) else cell
        with suppress(ValueError):
            return float("".join(cell.split()).replace(decimal, ".").replace("\N{MINUS SIGN}", "-"))
        return float("nan")

    return plain.map(number).astype(float)


def _as_typed(text: "pd.Series[str]") -> "pd.Series[Any]":
    """Make numbers of a user's column only if they would be written just as they were typed."""
    for kind, parse in (("Int64", int), ("float64", float)):
        with suppress(ValueError, OverflowError, TypeError):
            if (text != "").any() and all(str(parse(c)) == c != "nan" for c in text.unique() if c):
                values = [parse(cell) if cell else None for cell in text]
                return pd.Series(values, text.index, pd.api.types.pandas_dtype(kind))
    return text
