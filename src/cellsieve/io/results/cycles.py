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
        earlier = read_touched(path, dict.fromkeys(map(str, cycles.columns), "str"), _KEYS)
        # Other rows, such as one of means, belong to no track.
        keys = {key: earlier[key].str.extract(r"^\s*(\d{1,15})(?:[.,]0*)?\s*$")[0] for key in _KEYS}
        earlier = earlier.assign(**keys).dropna(subset=_KEYS).astype(dict.fromkeys(_KEYS, int))
        earlier = earlier.drop_duplicates(_KEYS).set_index(_KEYS)
        notes = earlier.drop(columns=cycles.columns, errors="ignore")
        return notes.reindex(pd.MultiIndex.from_frame(cycles[_KEYS])).set_axis(cycles.index)
    return cycles[[]]
