"""The Cell Tracking Challenge layout: ``mask000.tif`` and so on, and ``res_track.txt``."""

from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.result import Result
from cellsieve.engine.data.runs import PackedLabels, Runs
from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.columns import require_lineage, rows_by_frame
from cellsieve.engine.lineage.family_trees import NO_PARENT, child_counts, parent_rows, track_ids
from cellsieve.io.atomic import atomic_path

MOST_TRACKS = int(np.iinfo(np.uint16).max)


def write_ctc(result: Result, path: str | PathLike[str]) -> None:
    """Write a tracked result into a new folder, with each pixel's value naming its track."""
    objects, geometry = result.objects, result.run.geometry
    require_lineage(objects)
    numbers, tracks = ctc_tracks(objects)
    if len(tracks) > MOST_TRACKS:
        raise InputError(
            f"the Cell Tracking Challenge's 16-bit masks hold {MOST_TRACKS:,} tracks, "
            f"and this result has {len(tracks):,}: export it as GEFF"
        )
    digits, frames = max(3, len(str(geometry.frame_count - 1))), rows_by_frame(objects)
    labels = objects["label"].to_numpy(np.uint32)
    with atomic_path(Path(path)) as folder:
        folder.mkdir()
        np.savetxt(folder / "res_track.txt", tracks, fmt="%d")
        for t in range(geometry.frame_count):
            rows, runs = frames.get(t, np.empty(0, int)), result.movie.runs(t)
            places = pd.Index(labels[rows]).get_indexer(pd.Index(runs.values))
            values, shape = np.append(numbers[rows], 0).astype(np.uint32), geometry.frame_shape
            mask = PackedLabels(Runs(values[places], runs.lengths), shape)
            tifffile.imwrite(
                folder / f"mask{t:0{digits}}.tif",
                (mask[at].astype(np.uint16) for at in np.ndindex(shape[:-2])),
                shape=shape,
                dtype=np.uint16,
                photometric="minisblack",
                compression="zlib",
            )


def ctc_tracks(objects: pd.DataFrame) -> tuple[Array, Array]:
    """Return each object's track, and a row per track: number, first frame, last frame, parent.

    These tracks have no gaps: after one, the cell goes on as the only child of its former track.
    """
    parents, times = parent_rows(objects), objects["t"].to_numpy(np.int64)
    continues = (child_counts(parents)[parents] == 1) & (times - times[parents] == 1)
    numbers = track_ids(objects, np.where(continues, parents, NO_PARENT))
    inherited = np.where((parents >= 0) & ~continues, numbers[parents], 0)
    table = pd.DataFrame({"t": times, "parent": inherited}).groupby(numbers)
    tracks = table.agg(first=("t", "min"), last=("t", "max"), parent=("parent", "max"))
    return numbers, tracks.reset_index().to_numpy(np.int64)
