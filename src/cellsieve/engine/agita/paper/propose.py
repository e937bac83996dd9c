"""Propose: every object of a possible size, at every threshold."""

import math

import numpy as np

from cellsieve.engine.agita.paper.hierarchy import Hierarchy
from cellsieve.engine.agita.paper.preprocess import FilteredFrame


def propose(frame: FilteredFrame) -> Hierarchy:
    """Return the objects between the smallest and the largest size of any class."""
    smallest, largest = np.nanmin(frame.size_ranges), np.nanmax(frame.size_ranges)
    voxel = math.prod(frame.spacing)
    return Hierarchy.of(frame.levels, smallest / voxel, largest / voxel)
