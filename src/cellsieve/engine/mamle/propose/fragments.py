"""Fragments: pieces of foreground too small to span two cells."""

import cv2
import numpy as np

from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.constants import FOREGROUND, RELIEF_BLUR
from cellsieve.engine.mamle.preprocess.maps import Maps

DIAGONAL = np.float32(0.5**0.5)


def make_fragments(maps: Maps) -> Array:
    """Cut the foreground along every valley of depth, however shallow; label the parts from 1."""
    relief = maps.contact - maps.depth
    relief = cv2.GaussianBlur(relief, (3, 3), RELIEF_BLUR)
    # A wall around the foreground and the image spares the kernel all its tests.
    np.putmask(relief, maps.foreground <= FOREGROUND, np.inf)
    return np.ascontiguousarray(_basins(np.pad(relief, 1, constant_values=np.inf))[1:-1, 1:-1])


@compiled
def _basins(walled: Array) -> Array:
    """Label each finite pixel by the minimum that it drains to, from 1."""
    relief, width = walled.ravel(), walled.shape[1]
    # Until it has its label, a pixel holds minus the index of the pixel below it.
    labels = np.zeros(relief.size, np.int32)
    count = 0
    for pixel in range(relief.size):
        here = relief[pixel]
        if here == np.inf:
            continue
        steepest, lower = np.float32(0), 0
        for step in (-width, -1, 1, width):
            drop = here - relief[pixel + step]
            # A plateau drains towards its first pixel.
            if drop > steepest or (drop == steepest and step < 0):
                steepest, lower = drop, pixel + step
        for down in (-width, width):
            for right in (-1, 1):
                drop = (here - relief[pixel + down + right]) * DIAGONAL
                # Not across a corner of the wall, or a fragment would not be connected.
                if drop > steepest and min(relief[pixel + down], relief[pixel + right]) < np.inf:
                    steepest, lower = drop, pixel + down + right
        if not lower:
            count += 1
        labels[pixel] = -lower if lower else count
    for pixel in range(labels.size):
        label = labels[pixel]
        while label < 0:
            label = labels[-label]
        while labels[pixel] < 0:
            lower = -labels[pixel]
            labels[pixel] = label
            pixel = lower
    return labels.reshape(walled.shape)
