"""Whether an image's voxel size can be true, given the nuclei that a model has seen."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.calibration import REMEDY, spelt
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.predictions import Segmentation


def require_agreement(
    stack: Stack, spacing: Array, width_um: float, segment: Callable[[Frame], Segmentation]
) -> None:
    """Refuse a voxel size at which a model cannot find the nuclei that are there.

    Parameters
    ----------
    spacing, width_um
        The voxel size of the model's samples, and the width of their nuclei.
    """
    geometry = stack.geometry
    if np.abs(np.log(geometry.spacing / spacing)).max() < np.log(c.SUSPECT_RATIO):
        return
    across = width_um / np.array(geometry.spacing)
    if not c.FEWEST_PIXELS_ACROSS < across[-1] < max(geometry.frame_shape[-2:]):
        fault = f"its nuclei would be {across[-1]:.3g} pixels wide here"
    else:
        present = geometry.present_frames
        trial = _middle(stack.frame(present[len(present) // 2]), c.TRIAL_NUCLEI * across)
        at_its_own = _cover(segment(replace(trial, spacing=tuple(spacing))))
        if at_its_own < c.LEAST_COVER or at_its_own < c.MORE_COVER * _cover(segment(trial)):
            return
        fault = "it finds the nuclei here only at its own"
    raise InputError(
        f"the image's voxel size is {spelt(geometry.spacing)} and the model's "
        f"{spelt(tuple(spacing))}, and {fault}: one of the two is wrong. {REMEDY}"
    )


def _middle(frame: Frame, least: Array) -> Frame:
    sizes = np.maximum(c.TRIAL_SHAPE[-frame.ndim :], least).astype(int)
    starts = np.maximum((frame.shape - sizes) // 2, 0)
    box = tuple(map(slice, starts, starts + sizes))
    return replace(frame, channels=tuple(channel[box] for channel in frame.channels))


def _cover(found: Segmentation) -> float:
    """Return the share of a frame that lies in objects, each weighted by its confidence."""
    labels, predictions = found
    return float(np.append(0, predictions["confidence"])[labels].mean())
