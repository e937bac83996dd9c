"""``cycles.csv``, which is worked out anew on each save, with the columns that a user added."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from cellsieve.engine.errors import InputError
from cellsieve.io.touched_table import read_touched

# A note stays with a track whose number and span are the same.
_KEYS = ["track_id", "first_t", "last_t"]


def earlier_notes(path: Path, cycles: pd.DataFrame) -> pd.DataFrame:
    """Return for each of the `cycles` its cells in the other columns of the file at `path`."""
    with suppress(InputError):  # A file that cannot be read is kept whole when it is replaced.
        own = dict.fromkeys(map(str, cycles.columns), "str") | dict.fromkeys(_KEYS, "Int64")
        earlier = read_touched(path, own, _KEYS).drop_duplicates(_KEYS).set_index(_KEYS)
        notes = earlier.drop(columns=cycles.columns, errors="ignore")
        return notes.reindex(pd.MultiIndex.from_frame(cycles[_KEYS])).set_axis(cycles.index)
    return cycles[[]]
