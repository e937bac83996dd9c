"""The OME description of a TIFF: where it is kept, and what it says of each image."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import tifffile

from cellsieve.engine.data.limits import require_within_limits
from cellsieve.io.readers.times import seconds
from cellsieve.io.readers.units import step

COMPANION = ".ome"


def open_described(path: Path) -> Any:
    """Open a TIFF with its description, which may be in a companion file or in another TIFF."""
    if path.suffix.lower() == COMPANION:
        root = ElementTree.parse(path).getroot()
        names = [each.attrib["FileName"] for each in root.iterfind(".//{*}TiffData/{*}UUID")]
        if not (files := [file for name in names if (file := path.parent / name).is_file()]):
            raise ValueError("none of the TIFF files that it lists is beside it")
        return tifffile.TiffFile(files[0], omexml=ElementTree.tostring(root, "unicode"))
    tiff = tifffile.TiffFile(path)
    # Micro-Manager's own index is read instead, which holds even after a crash.
    pointer = None if tiff.is_mmstack else description(tiff).find("{*}BinaryOnly")
    if pointer is None or not (other := path.parent / pointer.get("MetadataFile", "")).is_file():
        return tiff
    tiff.close()
    return open_described(other) if other.suffix.lower() == COMPANION else tifffile.TiffFile(other)


def description(tiff: Any) -> Element:
    """Return a TIFF's OME description, empty if it has none, and refuse absurd sizes."""
    root = Element("OME")
    # Scripts write names with a bare & into it. tifffile then goes by the pages alone.
    with suppress(ElementTree.ParseError):
        root = ElementTree.fromstring(tiff.ome_metadata or "")
    for pixels in root.iterfind("{*}Image/{*}Pixels"):
        require_within_limits((axis, int(pixels.get(f"Size{axis}", 1))) for axis in "TZCYX")
    return root


def image_of(tiff: Any, series: Any) -> Element | None:
    """Return the description of a series. tifffile passes over images whose files are absent."""
    root, folder = description(tiff), Path(tiff.filehandle.dirname)

    def is_here(planes: Element) -> bool:
        file = planes.find("{*}UUID")
        name = "" if file is None else file.get("FileName", "")
        return file is None or file.text == root.get("UUID") or (folder / name).is_file()

    images = root.findall("{*}Image")
    if series.kind != "ome":
        return images[0] if len(images) == 1 else None
    here = [each for each in images if any(map(is_here, each.iterfind("{*}Pixels/{*}TiffData")))]
    if len(here) == len(tiff.series):
        return here[next(n for n, each in enumerate(tiff.series) if each is series)]
    return next((each for each in here if each.get("Name", "") == series.name), None)


def facts(image: Element) -> dict[str, Any]:
    """Return the fields of `Stored` that an image's description gives."""
    pixels = image.findall("{*}Pixels")[0]
    steps = {
        axis: step(axis, pixels.get(size), pixels.get(f"{size}Unit", "um"))
        for axis in "ZYX"
        for size in [f"PhysicalSize{axis}"]
    }
    steps["T"] = step("T", pixels.get("TimeIncrement"), pixels.get("TimeIncrementUnit", "s"))
    channels = pixels.findall("{*}Channel")
    return {
        "steps": steps,
        "stamps": _stamps(image, pixels),
        "channel_names": [channel.get("Name") or channel.get("Fluor") for channel in channels],
    }


def _stamps(image: Element, pixels: Element) -> list[float]:
    """Return when the first plane of each time point was taken; by the calendar for a still."""
    stamps = [math.nan] * int(pixels.get("SizeT", 1))
    planes = pixels.findall("{*}Plane[@DeltaT]")
    first = min(((int(p.get("TheC", 0)), int(p.get("TheZ", 0))) for p in planes), default=None)
    for plane in planes:
        t, place = int(plane.get("TheT", 0)), (int(plane.get("TheC", 0)), int(plane.get("TheZ", 0)))
        if place == first and 0 <= t < len(stamps):
            unit = step("T", 1, plane.get("DeltaTUnit", "s")) or math.nan
            stamps[t] = float(plane.attrib["DeltaT"]) * unit
    if len(stamps) == 1 and (date := image.findtext("{*}AcquisitionDate")):
        stamps[0] += seconds(date)
    return stamps
