"""One row per cell cycle: who divided when, how long each phase lasted, how fast cells grew."""

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.result import Result
from cellsieve.engine.lineage.clock import Clock
from cellsieve.engine.lineage.columns import marked, require_lineage, size_column
from cellsieve.engine.lineage.family_trees import (
    NO_PARENT,
    child_counts,
    parent_rows,
    roots,
    track_table,
)
from cellsieve.engine.lineage.growth import growth_fits
from cellsieve.engine.lineage.phase_order import ANAPHASE, phase_ranks, phases_among
from cellsieve.engine.lineage.signals import signals_per_track
from cellsieve.engine.methods import method_of


def cell_cycles(result: Result) -> pd.DataFrame:
    """Describe each track of a tracked result.

    A cell is born in its first frame and divides in its daughters' first frame. What the movie
    does not show is left empty: a founder has no birth, and only a ``complete`` cycle, seen from
    birth to division, has a duration and times in each phase. A cycle is ``sound`` if it never
    touches the border and holds no flagged object that a user has not checked.

    Parameters
    ----------
    result
        A tracked result.

    Returns
    -------
    pandas.DataFrame
        A row per track, with its mother, its times, its sizes at birth and at division, and its
        signals.

    Examples
    --------
    >>> import cellsieve
    >>> result = cellsieve.simulate_colony(shape=(128, 128), cells=8, frames=12).truth
    >>> cycles = cellsieve.cell_cycles(result)
    >>> int(cycles["parent_track"].isna().sum())  # The founders.
    2
    >>> minutes = cycles.query("complete")["duration_min"]
    """
    objects, geometry = result.objects, result.run.geometry
    require_lineage(objects)
    tracks, clock = track_table(objects), Clock.of(geometry)
    ids, unit = objects["track_id"].to_numpy(np.int64), clock.unit
    starts, ends = clock.at(objects["t"].to_numpy(float)), clock.at(_next_frames(objects))
    born, divides = tracks["parent_track"] > 0, tracks["daughters"] > 1
    birth = pd.Series(starts[tracks["first_row"]], tracks.index).where(born)
    division = pd.Series(ends[tracks["last_row"]], tracks.index).where(divides)
    cut = marked(objects, "touches_border")
    flagged = objects.reindex(columns=["flag"], fill_value="")["flag"].fillna("").to_numpy() != ""
    faults = {"touches_border": cut, "flagged": flagged & ~marked(objects, "checked")}
    faulty = pd.DataFrame(faults).groupby(ids).any()
    cycles = pd.DataFrame(
        {
            "parent_track": tracks["parent_track"].astype("Int64").where(born),
            "lineage": tracks["lineage"],
            "generation": tracks["generation"],
            "first_t": tracks["first_t"],
            "last_t": tracks["last_t"],
            "complete": born & divides,
            f"birth_{unit}": birth,
            f"division_{unit}": division,
            f"duration_{unit}": division - birth,
        }
    )
    for phase in phases_among(kind.name for kind in result.run.classes):
        stays = pd.Series((ends - starts) * (objects["class"] == phase).to_numpy())
        cycles[f"{phase}_{unit}"] = stays.groupby(ids).sum().where(born & divides)
    size = size_column(geometry, objects)
    grows = method_of(result.run.settings).measurements == "rod"
    for column in [f"length_{geometry.unit}", size] if grows else [size]:
        values = objects.reindex(columns=[column])[column].to_numpy(float)
        cycles[f"birth_{column}"] = np.where(born, values[tracks["first_row"]], np.nan)
        cycles[f"division_{column}"] = np.where(divides, values[tracks["last_row"]], np.nan)
    if grows:
        sizes = objects.reindex(columns=[size])[size].to_numpy(float)
        fits = growth_fits(starts[~cut], sizes[~cut], ids[~cut])
        cycles[f"growth_rate_per_{unit.removesuffix('s')}"] = fits["rate"]
        cycles["growth_frames"] = fits["frames"].reindex(cycles.index, fill_value=0)
        cycles["growth_r2"] = fits["r2"]
    cycles = cycles.join(signals_per_track(objects, tracks))
    cycles = cycles.join(faulty).assign(sound=~faulty.any(axis=1))
    return cycles.round(9).rename_axis("track_id").reset_index()


def phase_spells(result: Result) -> pd.DataFrame:
    """List each stay in a phase whose start and end were seen, with its class, duration and track.

    Unlike whole cycles, these need no long movie. A phase that goes on through a division, as
    anaphase may, is counted once for each daughter, from its start in the mother.
    """
    objects = result.objects
    parents, classes = parent_rows(objects), objects["class"].to_numpy(object)
    times = objects["t"].to_numpy(np.int64)
    # Only the last two phases can outlast a division: otherwise the ones between were missed.
    reborn = (child_counts(parents)[parents] > 1) & (phase_ranks(objects["class"]) < ANAPHASE)
    changes = (parents >= 0) & ((classes[parents] != classes) | reborn)
    starts, _ = roots(np.where(changes, NO_PARENT, parents))
    ends = pd.DataFrame({"last": parents[changes], "t": times[changes]}).groupby("last")["t"].min()
    first = starts[ends.index]
    clock = Clock.of(result.run.geometry)
    durations = clock.at(ends.to_numpy()) - clock.at(times[first])
    spells = pd.DataFrame({"class": classes[first], "duration": durations})
    spells = spells.assign(track_id=objects["track_id"].to_numpy()[ends.index])[changes[first]]
    return pd.DataFrame(spells[np.isfinite(phase_ranks(spells["class"]))])


def _next_frames(objects: pd.DataFrame) -> Array:
    """Return the frame of each object's first successor, so that gaps count as time."""
    parents, times = parent_rows(objects), objects["t"].to_numpy(np.int64)
    linked = parents >= 0
    following = pd.Series(times[linked]).groupby(parents[linked]).min()
    frames = times + 1
    frames[following.index] = following.to_numpy()
    return frames
