"""The cells of a table that a person typed or a spreadsheet saved, all as text."""

import csv
import io
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from cellsieve.engine.errors import InputError


class Cells(NamedTuple):
    """A table without its title rows, empty rows and repeated headers.

    Attributes
    ----------
    header
        The columns' names as typed, less the spaces around them. A column without one has "".
    rows
        The cells of each row by its line number, one for each column and exactly as typed.
    cut_off
        The file ends in the middle of a row.
    """

    header: list[str]
    rows: dict[int, list[str]]
    delimiter: str
    cut_off: bool = False

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Yield each line number with its cells, stripped, by their columns' lower-case names."""
        names = [name.casefold() for name in self.header]
        for line, cells in self.rows.items():
            yield line, dict(zip(names, map(str.strip, cells), strict=True))


def plain_text(text: str) -> str:
    """Make text that looks alike equal: macOS parts accents from letters, and spaces differ."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def read_cells(path: Path, is_header: Callable[[set[str]], bool], wanted: str) -> Cells:
    """Read a UTF-8 table that is separated by commas, semicolons or tabs.

    Parameters
    ----------
    is_header
        Tells the header from the title rows above it, given a row's cells in lower case.
    wanted
        What the header must have, for an error message: "the columns a, b".
    """
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f'{path.name} is not UTF-8 text: save it as "CSV UTF-8"') from error
    for delimiter in ",;\t":
        # In a table that was typed with a space after each delimiter, a quote may follow one.
        for spaced in (False, True):
            rows = _rows(text, delimiter, spaced, path.name)
            header = next((row for _, row in rows if is_header(set(_names(row)))), None)
            if header is not None and (spaced or not all(c[:1] == " " for c in header[1:] or "x")):
                cells = _under(header, rows, delimiter, path.name)
                return cells._replace(cut_off=cells.cut_off and text[-1] not in "\r\n")
    raise InputError(
        f"{path.name} has no header row with {wanted}, separated by commas, semicolons or tabs"
    )


def _rows(text: str, delimiter: str, spaced: bool, name: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, ""), delimiter=delimiter, skipinitialspace=spaced)
    try:
        yield from ((reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))
    except csv.Error as error:
        raise InputError(f"{name}, row {reader.line_num}: {error}") from error


def _under(
    header: list[str], rows: Iterator[tuple[int, list[str]]], delimiter: str, name: str
) -> Cells:
    header, names, width = [cell.strip() for cell in header], _names(header), len(header)
    if twice := [each for each in names if each and names.count(each) > 1]:
        raise InputError(f"{name} has two columns named {twice[0]!r}")
    filled, cells = {}, header
    for line, cells in rows:
        if any(map(str.strip, cells[width:])):
            raise InputError(f"{name}, row {line}: more cells than columns")
        if cells[0].strip().casefold() != names[0] or _names(cells[:width]) != names:
            filled[line] = cells[:width] + [""] * (width - len(cells))
    return Cells(header, filled, delimiter, len(cells) < width)


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().casefold() for cell in cells]
