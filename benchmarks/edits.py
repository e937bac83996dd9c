"""The CPU time of tracking, each correction and a rerun, on ten times the frames or the cells."""

import time
from functools import partial

import numpy as np
import pandas as pd

import cellsieve
from cellsieve.engine.edit.corrections import Corrections
from cellsieve.engine.edit.masks import outlines

# Frames, and copies of a lawn of about 250 rods along X.
SIZES = (10, 1), (100, 1), (10, 10)


def lawn(frames, copies):
    """Return a movie of still rods with foci, and its untracked result."""
    rods = cellsieve.simulate_colony(1, shape=(300, 300), modality="phase", layout="lawn")
    tile, labels = cellsieve.simulate_foci(rods).stack, np.asarray(rods.truth.labels)
    row = np.hstack([(labels + n * labels.max()) * (labels > 0) for n in range(copies)])
    pixels = np.tile(np.asarray(tile.data), (frames, 1, 1, copies))
    stack = cellsieve.open_image(pixels, axes="TCYX", channel=0)
    return stack, cellsieve.measure(stack, np.tile(row, (frames, 1, 1)))


def costs(stack, result):
    """Return the CPU milliseconds of each step."""
    spent = {}

    def clocked(name, work, *arguments, **keywords):
        start = time.process_time()
        value = work(*arguments, **keywords)
        spent[name] = round(1000 * (time.process_time() - start))
        return value

    clocked("Track", cellsieve.track, result)
    editor, geometry = cellsieve.Editor(result, stack), result.run.geometry
    cells = result.objects.query("t == 5 and not touches_border").nlargest(8, "area_px2")
    a, b, c, d, e, f, g, h = cells["label"].tolist()
    clocked("Merge", editor.merge, clocked("Split", editor.split, a))
    ((_, outline),) = outlines(result.movie.frame(5), np.array([b]))
    clocked("Delete", editor.delete, [b])
    clocked("Add", editor.add, 5, outline)
    clocked("Paint", editor.painted, 5, 0, np.argwhere(result.movie.frame(5) == c)[:9].T)
    clocked("Check", editor.check, [d])
    clocked("Unlink", lambda: editor.replace_objects(cellsieve.unlink(result.objects, geometry, e)))
    clocked("Undo", editor.undo)
    clocked("Redo", editor.redo)
    clocked("Split a track", editor.split, f, along_track=True)
    clocked("Undo that", editor.undo)
    clocked("Delete a track", editor.delete, [g], along_track=True)
    clocked("Review queue", cellsieve.review_queue, result.objects)
    clocked("Cell cycles", cellsieve.cell_cycles, result)
    clocked("Corrections, for a rerun", partial(lay_corrections_over, stack, result))
    clocked("Foci and profiles", cellsieve.analyse, result, stack, foci=1, profiles=True)
    clocked("Split, with those", editor.split, h)
    return spent


def lay_corrections_over(stack, result):
    """Do what a rerun adds to a run, with the result's own frames standing in for new ones."""
    corrections = Corrections.of(result, stack, result.run.settings)
    for kept in corrections.kept.values():
        labels, rows = result.movie.frame(kept.t), result.objects[result.objects["t"] == kept.t]
        numbered = np.searchsorted(rows["label"], labels, side="right").astype(np.uint32)
        found = kept._replace(labels=kept.labels.pack(numbered), objects=rows)
        corrections.lay_over(found, stack, result.run)


if __name__ == "__main__":
    costs(*lawn(*SIZES[0]))
    columns = {}
    for frames, copies in SIZES:
        stack, result = lawn(frames, copies)
        columns[f"{frames} frames of {len(result.objects) // frames:,}"] = costs(stack, result)
    print("| CPU ms |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for name, row in pd.DataFrame(columns).iterrows():
        print(f"| {name} |", " | ".join(f"{value:,}" for value in row), "|")
