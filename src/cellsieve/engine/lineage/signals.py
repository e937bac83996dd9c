"""Intensities, ratios and counts of foci along each track, and summed up per cell cycle."""

import numpy as np
import pandas as pd

from cellsieve.engine.data.result import Result
from cellsieve.engine.lineage.clock import Clock
from cellsieve.engine.lineage.columns import require_lineage
from cellsieve.engine.lineage.family_trees import track_table

_SIGNALS = r"^(corrected_mean|corrected_total|nc_ratio|foci)_c\d+$"


def track_signals(result: Result) -> pd.DataFrame:
    """List each track's signals in order of time, with the cell's age.

    Parameters
    ----------
    result
        A tracked result.

    Returns
    -------
    pandas.DataFrame
        A row per object: its track, its time, its age since birth, the ``cycle_fraction`` from 0 at
        birth towards 1 at division, and its corrected intensities, ratios and counts of foci. The
        age is empty for a founder, and the fraction for a cycle that the movie does not show whole.

    Examples
    --------
    >>> import cellsieve
    >>> result = cellsieve.mamle("sample_data/colony.tif", frames=range(3), track=True)
    >>> signals = cellsieve.track_signals(result)
    >>> curves = signals.pivot(index="time_min", columns="track_id", values="corrected_mean_c0")
    >>> len(curves)
    3
    """
    objects, clock = result.objects, Clock.of(result.run.geometry)
    require_lineage(objects)
    tracks = track_table(objects)
    divisions = tracks.groupby("parent_track")["first_t"].min().reindex(objects["track_id"])
    own, time = tracks.loc[objects["track_id"]], clock.at(objects["t"].to_numpy(float))
    birth = np.where(own["parent_track"] > 0, clock.at(own["first_t"].to_numpy(float)), np.nan)
    table = objects[["track_id", "label", "t"]].assign(
        **{f"time_{clock.unit}": time, f"age_{clock.unit}": time - birth},
        cycle_fraction=(time - birth) / (clock.at(divisions.to_numpy(float)) - birth),
    )
    table = pd.concat([table, objects.filter(regex=_SIGNALS)], axis=1)
    return table.sort_values(["track_id", "t"], ignore_index=True)


def signals_per_track(objects: pd.DataFrame, tracks: pd.DataFrame) -> pd.DataFrame:
    """Return each signal's mean over a track, and its value at birth and at division."""
    signals = objects.filter(regex=_SIGNALS).astype(float)
    means = signals.groupby(objects["track_id"].to_numpy(np.int64)).mean()
    ends = {
        "birth": (tracks["first_row"], tracks["parent_track"] > 0),
        "division": (tracks["last_row"], tracks["daughters"] > 1),
    }
    columns = {}
    for name in signals:
        columns[f"cycle_{name}"] = means[name].reindex(tracks.index).to_numpy()
        for moment, (rows, seen) in ends.items():
            columns[f"{moment}_{name}"] = np.where(seen, signals[name].to_numpy()[rows], np.nan)
    if "old_pole_age" in objects:
        columns["old_pole_age"] = objects["old_pole_age"].array[tracks["last_row"].to_numpy()]
    return pd.DataFrame(columns, tracks.index)
