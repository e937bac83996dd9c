"""The voxel size and frame interval in each kind of TIFF."""

from typing import Any
from xml.etree import ElementTree

import numpy as np

from cellsieve.io.readers.units import step

Steps = dict[str, float | None]

_TAG_UNITS = {2: "inch", 3: "cm", 4: "mm", 5: "um"}
# In um. Coarser pixels are a print or screen resolution (1200 dpi is 21 um), not a microscope's.
COARSEST_PIXEL = 20.0


def tiff_steps(tiff: Any, page: Any, scene: int) -> Steps:
    if tiff.is_lsm:
        return _lsm_steps(tiff.lsm_metadata)
    if tiff.is_ome:
        return _ome_steps(tiff.ome_metadata, scene)
    if tiff.is_imagej:
        # ImageJ leaves out a slice spacing of 1.
        implied = {"spacing": 1.0} if "slices" in tiff.imagej_metadata else {}
        return _imagej_steps(implied | tiff.imagej_metadata, page)
    return _imagej_steps((tiff.shaped_metadata or [{}])[0], page)


def _lsm_steps(info: dict[str, Any]) -> Steps:
    steps = {axis: step(axis, info.get(f"VoxelSize{axis}"), "m") for axis in "ZYX"}
    return steps | {"T": step("T", info.get("TimeIntervall"), "s")}


def _ome_steps(xml: str, scene: int) -> Steps:
    pixels = ElementTree.fromstring(xml).findall("{*}Image/{*}Pixels")[scene]
    steps = {
        axis: step(
            axis, pixels.get(f"PhysicalSize{axis}"), pixels.get(f"PhysicalSize{axis}Unit", "um")
        )
        for axis in "ZYX"
    }
    interval = step("T", pixels.get("TimeIncrement"), pixels.get("TimeIncrementUnit", "s"))
    starts = pixels.findall("{*}Plane[@DeltaT][@TheZ='0'][@TheC='0']")
    if interval is None and len(starts) > 1:
        gaps = np.diff(sorted(float(plane.attrib["DeltaT"]) for plane in starts))
        interval = step("T", float(np.median(gaps)), starts[0].get("DeltaTUnit", "s"))
    return steps | {"T": interval}


def _imagej_steps(metadata: dict[str, Any], page: Any) -> Steps:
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
