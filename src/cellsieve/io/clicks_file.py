"""The clicks table: ``image,t,z,y,x,class`` and an optional ``size``."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.methods import is_rejection
from cellsieve.engine.training.clicks import Click
from cellsieve.io.cells import plain_text, read_cells
from cellsieve.io.tables import unescaped

REQUIRED = ("image", "y", "x", "class")


def read_clicks(path: Path, open_stack: Callable[[Path], Stack]) -> list[Click]:
    """Read a clicks file, opening each image that it names once."""
    open_once = cache(open_stack)
    clicks, spellings = [], dict[str, str]()
    cells = read_cells(path, set(REQUIRED).issubset, f"the columns {', '.join(REQUIRED)}")
    delimiter = cells.delimiter
    for line, row in cells.records():
        place = f"{path.name}, row {line}"
        try:
            if empty := [name for name in REQUIRED if not row.get(name)]:
                raise InputError(f"{empty[0]} is empty")
            name = plain_text(unescaped(row["class"]))
            first = spellings.setdefault(name.casefold(), name)
            if first != name and not is_rejection(name):
                raise InputError(f"the class {name!r} is spelt {first!r} above: use one spelling")
            stack = open_once(path.parent / unescaped(row["image"]).replace("\\", "/"))
            t, z, y, x = (_index(row, axis, stack, delimiter) for axis in "tzyx")
            size = _number(row, "size", delimiter)
            if size is not None and size <= 0:
                raise InputError(f"size is {row['size']}, but must be above 0 or empty")
        except InputError as error:
            raise InputError(f"{place}: {error}") from error
        point = (z, y, x)[-len(stack.geometry.frame_axes) :]
        clicks.append(Click(stack, t, point, name, size, place))
    if not clicks:
        raise InputError(f"{path.name} has no clicks under its header")
    return clicks


def _number(row: dict[str, str], column: str, delimiter: str) -> float | None:
    text = row.get(column, "")
    if text.casefold() in ("", "na", "n/a", "nan"):
        return None
    # Spreadsheets that separate cells with semicolons write 1.234 for a thousand and more.
    grouping = "[,.]" if delimiter == ";" else ","
    if re.fullmatch(rf"[1-9]\d{{0,2}}{grouping}\d{{3}}", text):
        raise InputError(
            f"{column} is {text}, which may be thousands or a decimal: "
            "write it without a thousands mark, or with other than three decimals"
        )
    if re.fullmatch(r"\d{1,3}(\s\d{3})+([.,]\d+)?|\d{1,3}((,\d{3})+\.|(\.\d{3})+,)\d+", text):
        text = re.sub(r"\s|[.,](?=\d{3}[.,])", "", text)
    if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", text):
        raise InputError(f"{column} is {text!r}, which is not a plain number")
    return float(text.replace(",", "."))


def _index(row: dict[str, str], axis: str, stack: Stack, delimiter: str) -> int:
    value, size = _number(row, axis, delimiter), stack.geometry.size(axis.upper())
    if value is None and size > 1:
        raise InputError(f"{axis} is empty, but {stack.name} has {size} positions along it")
    index = round(value or 0)
    if index and size == 1:
        raise InputError(f"{axis} is {row[axis]}, outside {stack.name}, which has no such axis")
    return index
