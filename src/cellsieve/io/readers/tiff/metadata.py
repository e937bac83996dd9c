"""The calibration, time stamps and channel names in each kind of TIFF."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from cellsieve.io.readers.tiff import ndtiff, ome
from cellsieve.io.readers.times import seconds
from cellsieve.io.readers.units import step

Facts = dict[str, Any]

_TAG_UNITS = {2: "inch", 3: "cm", 4: "mm", 5: "um"}
# In um. Coarser pixels in inches or centimetres are a print size (1200 dpi is 21 um).
COARSEST_PIXEL = 20.0


def tiff_facts(tiff: Any, series: Any, firsts: list[Any]) -> Facts:
    """Return the fields of `Stored` that describe a series.

    `firsts` holds the first page of each time point, for formats that stamp their pages.
    """
    page = series.keyframe
    if tiff.is_lsm:
        return _lsm(tiff.lsm_metadata)
    if series.kind in ("mmstack", "ndtiff"):
        summary = tiff.micromanager_metadata.get("Summary", {})
        if series.kind == "mmstack":
            return _micromanager(summary, [_tags(page) for page in firsts])
        notes, names = ndtiff.notes(Path(tiff.filehandle.dirname), firsts)
        return _micromanager(summary | ({"ChNames": names} if names else {}), notes)
    if (image := ome.image_of(tiff, series)) is not None:
        return ome.facts(image)
    if tiff.is_metaseries:
        return _metamorph(tiff.metaseries_metadata.get("PlaneInfo", {}))
    if series.kind == "stk":
        return _metamorph_stack(tiff.stk_metadata)
    if tiff.is_imagej:
        # ImageJ leaves out a slice spacing of 1.
        metadata = (
            {"spacing": 1.0} if "slices" in tiff.imagej_metadata else {}
        ) | tiff.imagej_metadata
        return {"steps": _imagej_steps(metadata, page), "channel_names": _imagej_names(metadata)}
    return {"steps": _imagej_steps((tiff.shaped_metadata or [{}])[0], page)}


def _lsm(info: dict[str, Any]) -> Facts:
    steps = {axis: step(axis, info.get(f"VoxelSize{axis}"), "m") for axis in "ZYX"}
    return {
        "steps": steps | {"T": step("T", info.get("TimeIntervall"), "s")},
        "stamps": list(info.get("TimeStamps", ())),
        "channel_names": info.get("ChannelColors", {}).get("ColorNames", ()),
    }


def _tags(page: Any) -> dict[str, Any]:
    tags = page.aspage().tags.valueof("MicroManagerMetadata") if page and page.offset else None
    return tags if isinstance(tags, dict) else {}


def _micromanager(summary: dict[str, Any], notes: list[dict[str, Any]]) -> Facts:
    """Return the facts in a summary, and in the notes on the first plane of each time point."""
    noted = next(filter(None, (note.get("PixelSizeUm") for note in notes)), None)
    pixel = step("X", summary.get("PixelSize_um") or noted, "um")
    depth = step("Z", abs(summary.get("z-step_um") or 0), "um")
    interval = step("T", summary.get("Interval_ms"), "ms")
    return {
        "steps": {"X": pixel, "Y": pixel, "Z": depth, "T": interval},
        "stamps": list(np.array([note.get("ElapsedTime-ms") for note in notes], float) / 1000),
        "channel_names": summary.get("ChNames") or (),
    }


def _metamorph(plane: dict[str, Any]) -> Facts:
    unit = (
        plane.get("spatial-calibration-units") if plane.get("spatial-calibration-state") else None
    )
    return {
        "steps": {a: step(a, plane.get(f"spatial-calibration-{a.lower()}"), unit) for a in "YX"},
        "stamps": [seconds(plane.get("acquisition-time-local")) if plane else math.nan],
    }


def _metamorph_stack(tags: dict[str, Any]) -> Facts:
    unit = tags.get("CalibrationUnits") if tags.get("SpatialCalibration") else None
    steps = {axis: step(axis, tags.get(f"{axis}Calibration"), unit) for axis in "YX"}
    taken = np.asarray(tags.get("DatetimeCreated", ()), "datetime64[ms]").ravel()
    if depth := step("Z", abs(tags.get("ZDistance", [0])[0]), "um"):
        steps["Z"], taken = depth, taken[:1]
    return {
        "steps": steps,
        "stamps": list((taken - np.datetime64(0, "s")) / np.timedelta64(1, "s")),
    }


def _imagej_steps(metadata: dict[str, Any], page: Any) -> dict[str, float | None]:
    unit = metadata.get("unit") or _TAG_UNITS.get(page.resolutionunit)
    per_x, per_y = page.resolution
    steps = {
        "T": step("T", metadata.get("finterval"), metadata.get("tunit", "s")),
        "Z": step("Z", metadata.get("spacing"), metadata.get("zunit", unit)),
        "Y": step("Y", per_y and 1 / per_y, metadata.get("yunit", unit)),
        "X": step("X", per_x and 1 / per_x, unit),
    }
    if unit in ("inch", "cm") and (steps["X"] or 0) > COARSEST_PIXEL:
        return {"T": steps["T"]}
    return steps


def _imagej_names(metadata: dict[str, Any]) -> list[str]:
    """Return the slice labels, if they tell the channels apart and nothing else."""
    labels, count = metadata.get("Labels"), metadata.get("channels", 1)
    if not isinstance(labels, list) or labels != labels[:count] * (len(labels) // count):
        return []
    # Bio-Formats labels a plane with its place, as in "c:1/2 - name of the file".
    names = [label.partition("\n")[0] for label in labels[:count]]
    return [] if any(re.match(r"c:\d+/", name) for name in names) else names
