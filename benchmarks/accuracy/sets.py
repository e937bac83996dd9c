"""A folder of images with its truth, and what is known about it."""

import json
import tomllib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage

import cellsieve
from cellsieve.engine.data.source import Source
from cellsieve.engine.training.masks import MaskedImage
from cellsieve.io.image_paths import find_images
from cellsieve.io.images import open_labels

PUBLIC_SETS = tomllib.loads(Path(__file__).with_name("public_sets.toml").read_text("utf-8"))
# The tables that a set may have in place of masks.
TRUTH_TABLES = ("points", "classes", "counts")
# In a partly labelled set, pixels further than this from every true object are not judged.
JUDGED_REACH_PX = 4


@dataclass
class ImageSet:
    """A set's folder. `reading` holds keywords of `open_image`, and `given` overrides set.json."""

    folder: Path
    reading: dict = field(default_factory=dict)
    given: dict = field(default_factory=dict)

    @cached_property
    def facts(self):
        file = self.folder / "set.json"
        own = json.loads(file.read_text("utf-8")) if file.exists() else {}
        return (
            {"title": self.folder.name} | PUBLIC_SETS.get(self.folder.name, {}) | own | self.given
        )

    @cached_property
    def images(self):
        """The image files by name."""
        if images := self._files("images"):
            return images
        raise cellsieve.InputError(f"{self.folder} has no images in a folder named images")

    @cached_property
    def masks(self):
        masks = self._files("masks") or self._files("truth")
        if alone := [name for name in masks if name not in self.images]:
            raise cellsieve.InputError(f"the mask {masks[alone[0]]} has no image of its name")
        return masks

    @cached_property
    def truth(self):
        """Which kind of truth the set has; "continuity" for a movie with none."""
        if self.masks:
            return "masks"
        for kind in TRUTH_TABLES:
            if (self.folder / f"{kind}.csv").exists():
                return kind
        if self.geometry.frame_count == 1:
            raise cellsieve.InputError(f"{self.folder} has no masks in a folder named masks")
        return "continuity"

    @cached_property
    def table(self):
        """The truth of a set that has no masks."""
        return pd.read_csv(self.folder / f"{self.truth}.csv", dtype={"image": str, "class": str})

    @cached_property
    def judged(self):
        """The names of the images that have a truth and are not set aside for teaching."""
        known = self.table["image"].unique() if self.truth in TRUTH_TABLES else self.masks
        names = known if len(known) else self.images
        return [name for name in names if name not in self.facts.get("clicked", [])]

    @cached_property
    def geometry(self):
        return self.open(next(iter(self.images))).geometry

    @property
    def method(self):
        return self.facts.get("method", "agita" if "Z" in self.geometry.frame_axes else "mamle")

    def open(self, name):
        return cellsieve.open_image(self.images[name], **self.reading)

    def mask(self, name):
        """Return an image's true labels, in its shape. They are negative where not judged."""
        path, stack = str(self.masks[name]), self.open(name)
        stored = MaskedImage(stack, open_labels(Source(path=path), guess_axes=True).data, path)
        geometry = stack.geometry
        mask = np.zeros(geometry.shape, np.int32)
        for t in range(geometry.frame_count):
            mask[geometry.frame_index(t)] = stored.values(t)
        is_binary = not ((mask > 0) & (mask < mask.max())).any()
        for t in range(geometry.frame_count):
            frame = mask[geometry.frame_index(t)]
            if is_binary:
                frame[frame > 0] = ndimage.label(frame > 0)[0][frame > 0]
            if self.facts.get("partly_labelled"):
                frame[ndimage.distance_transform_edt(frame <= 0) > JUDGED_REACH_PX] = -1
        return mask

    def _files(self, subfolder):
        folder = self.folder / subfolder
        return {name_of(path): path for path in (find_images(folder) if folder.is_dir() else [])}


def name_of(path):
    return Path(path).stem.removesuffix(".ome")
