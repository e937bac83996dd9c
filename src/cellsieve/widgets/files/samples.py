"""File > Open Sample: simulated images, so that there is always something to try."""

from dataclasses import replace
from typing import Any

import napari
import numpy as np

from cellsieve.engine.data.stack import Stack
from cellsieve.simulate.colony import simulate_colony
from cellsieve.simulate.embryo import simulate_embryo
from cellsieve.simulate.field import simulate_field
from cellsieve.simulate.simulation import Simulation
from cellsieve.widgets.images.shared_units import share_units
from cellsieve.widgets.layers.axis_layout import calibration

LayerData = list[tuple[Any, dict[str, Any], str]]


def embryo() -> LayerData:
    """A 3D movie of dividing nuclei."""
    simulation = simulate_embryo(shape=(20, 160, 160), frames=40, cells=(4, 16))
    return _layer_data(simulation.stack, "embryo")


def phase_colony() -> LayerData:
    """A movie of growing rods in phase contrast."""
    simulation = simulate_colony(shape=(320, 320), modality="phase", cells=80, frames=40)
    return _layer_data(simulation.stack, "phase-contrast colony")


def fluorescent_colony() -> LayerData:
    """One picture of densely packed fluorescent rods."""
    return _layer_data(simulate_colony(shape=(512, 512)).stack, "fluorescent colony")


def cultured_field() -> Simulation:
    """Return the sample of cultured cells with its truth."""
    return simulate_field(24, kind="flat", optics="brightfield", shape=(512, 512), cell_width=32)


def cultured_cells() -> LayerData:
    """One picture of faint, flat cells in bright field, to try teaching on."""
    return _layer_data(replace(cultured_field().stack, voxel_um=(0.65, 0.65)), "cultured cells")


def _layer_data(stack: Stack, name: str) -> LayerData:
    share_units(napari.current_viewer())
    return [(np.asarray(stack.data), {"name": name, **calibration(stack.geometry)}, "image")]
