"""Results against each kind of truth. Each function takes a set and its results by image name."""

from collections import Counter

import numpy as np
import pandas as pd
from scipy import ndimage

# A cell's successors have kept its mass if their growth over the colony's lies in this range.
GROWTH_RANGE = (0.75, 1.33)
# Tracks may start and end this near the image's edge, where cells come and go.
EDGE_PX = 15


def against_masks(images, results):
    counts, kept = Counter(), []
    for name, result in results.items():
        geometry, mask, objects = result.run.geometry, images.mask(name), result.objects
        truths = [mask[geometry.frame_index(t)] for t in range(geometry.frame_count)]
        doubtful = objects.loc[objects["doubtful"].astype(bool), "label"]
        for t, truth in enumerate(truths):
            counts.update(frame_counts(truth, result.movie.frame(t), doubtful))
        if "parent_label" in objects:
            kept += _mass_kept(truths, result)
    both, wrong = counts["true"] + counts["found"], counts["found"] - counts["right"]
    return {
        "f1": _share(2 * counts["right"], both),
        "centres": _share(2 * counts["centres"], both),
        "wrong_doubtful": _share(counts["wrong_doubtful"], wrong),
        "right_doubtful": _share(counts["right_doubtful"], counts["right"]),
        "wrong": wrong,
        "right": counts["right"],
    } | ({"mass_kept": float(np.mean(kept))} if kept else {})


def matches(truth, found):
    """Return the true and the found labels of the pairs whose IoU is over 0.5."""
    both = (truth > 0) & (found > 0)
    true_sizes, found_sizes = (np.bincount(labels[labels > 0]) for labels in (truth, found))
    pairs = truth[both].astype(np.int64) * len(found_sizes) + found[both]
    pairs, shared = np.unique(pairs, return_counts=True)
    one, other = np.divmod(pairs, max(len(found_sizes), 1))
    matched = shared > (true_sizes[one] + found_sizes[other] - shared) / 2
    return one[matched], other[matched]


def frame_counts(truth, found, doubtful=()):
    """Count one frame's objects, less the wrong ones that lie mostly where `truth` is negative."""
    filled = found > 0
    labels, which, sizes = np.unique(found[filled], return_inverse=True, return_counts=True)
    right = np.isin(labels, matches(truth, found)[1])
    counted = right | (np.bincount(which, truth[filled] >= 0, len(labels)) > sizes / 2)
    centres = np.rint([np.bincount(which, along) / sizes for along in np.nonzero(filled)])
    hit = truth[tuple(centres.astype(int)[:, counted])]
    doubted = np.isin(labels, doubtful) & counted
    return {
        "true": len(np.unique(truth[truth > 0])),
        "found": int(counted.sum()),
        "right": int(right.sum()),
        "centres": len(np.unique(hit[hit > 0])),
        "right_doubtful": int((doubted & right).sum()),
        "wrong_doubtful": int((doubted & ~right).sum()),
    }


def _mass_kept(truths, result):
    """Yield, for each found cell of the true colony, whether its successors grow as that does."""
    parents = result.objects.set_index("label")["parent_label"]
    for t in range(len(truths) - 1):
        colony, now, later = truths[t] > 0, result.movie.frame(t), result.movie.frame(t + 1)
        growth = np.count_nonzero(truths[t + 1] > 0) / max(colony.sum(), 1)
        areas, later_areas = (pd.Series(f[f > 0]).value_counts() for f in (now, later))
        areas = areas[ndimage.sum_labels(colony, now, areas.index) > areas / 2]
        passed_on = later_areas.groupby(parents[later_areas.index].array).sum()
        ratio = passed_on.reindex(areas.index, fill_value=0) / areas / growth
        yield from ratio.between(*GROWTH_RANGE, inclusive="neither")


def against_points(images, results):
    """An object is right if it holds exactly one point, and a link if both its ends are."""
    right, links = 0, []
    for name, result in results.items():
        points = _located(images.table, name, result).set_index("id")
        labels = points["label"][(points["label"] > 0) & ~points["label"].duplicated(keep=False)]
        right += len(labels)
        if "parent_label" in result.objects:
            found = result.objects.set_index("label")["parent_label"].dropna()
            links += [
                child in labels and parent in labels and found.get(labels[child]) == labels[parent]
                for child, parent in points["parent"].dropna().astype(int).items()
            ]
    true = int(images.table["image"].isin(results).sum())
    both = true + sum(len(result.objects) for result in results.values())
    return {"points": _share(2 * right, both)} | ({"links": float(np.mean(links))} if links else {})


def against_classes(images, results):
    """A point's class is right if the object there has it. No object there counts as wrong."""
    tables = []
    for name, result in results.items():
        points = _located(images.table, name, result)
        found = points["label"].map(result.objects.set_index("label")["class"])
        tables.append(points.assign(right=found == points["class"], found=points["label"] > 0))
    points = pd.concat(tables)
    return {
        "classes": float(points["right"].mean()),
        "least_found": float(points.groupby("class")["found"].mean().min()),
    }


def against_counts(images, results):
    """The mean relative error against the mean of the columns whose names start with "count"."""
    true = images.table.set_index("image").filter(regex="^count").mean(axis=1)
    errors = [len(result.objects) / true[name] - 1 for name, result in results.items()]
    return {"count_error": float(np.abs(errors).mean())}


def against_continuity(images, results):
    """Count the tracks that start, end or skip a frame in mid-movie, away from the edge."""
    breaks = 0
    for result in results.values():
        objects, geometry = result.objects, result.run.geometry
        when = objects.set_index("label")["t"]
        direct = (objects["parent_label"].map(when) == objects["t"] - 1).fillna(False)
        continued = objects["label"].isin(objects["parent_label"][direct])
        place = objects[["y", "x"]]
        inner = ((place > EDGE_PX) & (place < np.subtract(geometry.shape[-2:], EDGE_PX))).all(
            axis=1
        )
        breaks += (inner & (objects["t"] > 0) & ~direct).sum()
        breaks += (inner & (objects["t"] < geometry.frame_count - 1) & ~continued).sum()
    return {"breaks": int(breaks)}


SCORERS = {
    "masks": against_masks,
    "points": against_points,
    "classes": against_classes,
    "counts": against_counts,
    "continuity": against_continuity,
}


def _located(table, name, result):
    """Return an image's rows, each with the label that the result has at its point."""
    points, axes = table[table["image"] == name], list(result.run.geometry.axes.lower())
    places = points.reindex(columns=axes).fillna(0).round().astype(int)
    return points.assign(label=result.labels[tuple(places.to_numpy().T)].astype(int))


def _share(part, whole):
    return part / whole if whole else None
