"""Tables as people type them: with title rows, empty rows and any usual delimiter."""

import csv
import io
from collections.abc import Callable, Iterator
from pathlib import Path

from cellsieve.engine.errors import InputError


def typed_rows(
    path: Path, is_header: Callable[[list[str]], bool], wanted: str
) -> Iterator[tuple[int, dict[str, str], str]]:
    """Yield the line number, cells and delimiter of each filled row under the header.

    Column names are in lower case. `wanted` names the columns that `is_header` looks for.
    """
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f'{path.name} is not UTF-8 text: save it as "CSV UTF-8"') from error
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error as error:
            raise InputError(f"{path.name}, row {reader.line_num}: {error}") from error
        for start, (_, cells) in enumerate(rows):
            header = [cell.casefold() for cell in cells]
            if is_header(header):
                if twice := [name for name in header if name and header.count(name) > 1]:
                    raise InputError(f"{path.name} has two columns named {twice[0]!r}")
                for line, cells in rows[start + 1 :]:
                    if any(cells[len(header) :]):
                        raise InputError(f"{path.name}, row {line}: more cells than columns")
                    if any(cells) and [cell.casefold() for cell in cells] != header:
                        cells += [""] * (len(header) - len(cells))
                        yield line, dict(zip(header, cells, strict=False)), delimiter
                return
    raise InputError(
        f"{path.name} has no header row with the columns {wanted}, "
        "separated by commas, semicolons or tabs"
    )
