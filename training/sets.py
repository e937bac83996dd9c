"""Folders of images and masks that the weights may learn from."""

import json
import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tifffile

from cellsieve.engine.data.invalid.faults import faults_of
from cellsieve.engine.data.invalid.filling import prepared
from cellsieve.engine.mamle.regions import cell_widths, edge_distance

SOURCES = Path(__file__).with_name("sources.toml")


@dataclass(frozen=True, eq=False)
class Example:
    """A 2D image and its cells. Negative labels are not judged.

    `division` is a simulated specimen's; it is unknown in a real image.
    """

    image: np.ndarray
    labels: np.ndarray
    width: float
    division: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class ImageSet:
    name: str
    facts: dict
    examples: list[Example]
    cells: int

    @property
    def weight(self):
        """A large set counts for more than a small one, but far less than in proportion."""
        return self.cells**0.25


def read_set(folder: Path) -> ImageSet:
    """Read images/NAME.tif with masks/NAME.tif or truth/NAME.tif, if set.json allows it."""
    facts = json.loads((folder / "set.json").read_text(encoding="utf-8"))
    if facts.get("may_train") is not True:
        raise SystemExit(f'{folder} is not marked "may_train": true in its set.json')
    facts = tomllib.loads(SOURCES.read_text(encoding="utf-8")).get(folder.name, {}) | facts
    if not (facts.get("credit") and facts.get("licence")):
        raise SystemExit(f'the model card needs a "credit" and a "licence" in {folder}/set.json')
    masks = folder / ("masks" if (folder / "masks").is_dir() else "truth")
    examples, cells = [], 0
    for path in sorted((folder / "images").glob("*.tif")):
        images, truths = tifffile.imread(path), tifffile.imread(masks / path.name)
        if images.shape != truths.shape:
            raise SystemExit(f"{path} has the shape {images.shape}, and its mask {truths.shape}")
        planes = (array.reshape(-1, *array.shape[-2:]) for array in (images, truths))
        for image, truth in zip(*planes, strict=True):
            judged = np.maximum(truth, 0).astype(np.int32)
            widths = cell_widths(judged, edge_distance(judged))
            if widths.any():
                width = float(np.median(widths[widths > 0]))
                examples.append(
                    Example(prepared(image, faults_of(image)), truth.astype(np.int32), width)
                )
                cells += int(np.count_nonzero(widths))
    if not examples:
        raise SystemExit(f"{folder} holds no TIFF image with cells in its mask")
    return ImageSet(folder.name, facts, examples, cells)
