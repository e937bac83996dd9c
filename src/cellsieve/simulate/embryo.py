"""A cleaving embryo with labelled histones, under a confocal microscope."""

import math

import numpy as np

from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.errors import InputError
from cellsieve.simulate.chromatin import PHASE_ENDS, looks, phase_index
from cellsieve.simulate.cleavage import grow_pedigree, move_cells, spindles
from cellsieve.simulate.histones import HistoneMovie
from cellsieve.simulate.simulation import (
    Simulation,
    assemble,
    movie_geometry,
    stage_path,
    truth_table,
)

# The field's depth and longer side in micrometres, which hold an embryo of C. elegans.
_FIELD_UM = (31.0, 56.0)
# The shell's semi-axes as shares of the field; along Y it is at most this share of its length.
_SHELL, _SHELL_WIDTH = 0.46, 0.72
# A nucleus's radius follows its cell's to this power, so nuclei shrink more slowly than cells.
_NUCLEAR_SCALING = 0.6
# The first cell cycle in seconds.
_CYCLE_S = 1800.0
# The point spread function's sigma along Z and across, in micrometres; and its least, in voxels.
_BLUR_UM, _LEAST_BLUR = (0.55, 0.17), 0.5


def simulate_embryo(
    seed: int = 0,
    *,
    shape: tuple[int, ...] = (31, 512, 512),
    frames: int = 160,
    cells: tuple[int, int] = (4, 90),
    voxel_um: tuple[float, ...] | None = None,
    crowding: float = 0.45,
    fading: float = 0.5,
    depth_loss: float = 0.45,
    noise: float = 1.0,
    drift: float = 0.0,
) -> Simulation:
    """Simulate an embryo whose nuclei pass through all five phases.

    Parameters
    ----------
    seed
        Fixes everything that is random.
    shape
        A frame's ZYX or YX size in voxels. The embryo fills it.
    frames, cells
        The movie's length, and its first and last number of cells. One frame gives a still of
        the last moment. Each phase is seen in every cycle at a dozen frames per doubling.
    voxel_um
        The voxel's micrometres along each axis. By default the field is 56 micrometres long and
        31 deep, whatever its `shape`.
    crowding
        A nucleus's radius over its cell's at the end. Nuclei start to touch at about 0.7.
    fading, depth_loss
        The share of the signal lost by the last frame, and by the last slice.
    noise
        Scales the shot and read noise; 0 for none.
    drift
        The stage's random step between frames, in pixels.

    Returns
    -------
    Simulation
        The image as `stack`, its labels and table as `truth`, and `clicks` to train on.

    Examples
    --------
    >>> import cellsieve
    >>> embryo = cellsieve.simulate_embryo(seed=1, shape=(16, 96, 96), frames=24, cells=(2, 8))
    >>> embryo.truth.objects.groupby("t").size().iloc[[0, -1]].tolist()
    [2, 8]
    >>> clicks = embryo.clicks(per_class=5)
    """
    ndim, (first, last) = len(shape), cells
    if ndim not in (2, 3) or min(shape) < 2 or frames < 1 or not 1 <= first <= last:
        raise InputError(
            "an embryo needs a YX or ZYX shape of 2 or more voxels a side, at least one frame, "
            f"and cells that rise from 1 or more: got {shape}, {frames} and {cells}"
        )
    pixel = _FIELD_UM[1] / max(shape[-2:])
    voxel_um = voxel_um or (_FIELD_UM[0] / shape[0], pixel, pixel)[-ndim:]
    if len(voxel_um) != ndim or min(*voxel_um, crowding) <= 0:
        raise InputError("crowding, and the voxel's size along each axis, must be above 0")
    if not (0 <= fading <= 1 and 0 <= depth_loss <= 1):
        raise InputError("fading and depth_loss are shares of the signal, from 0 to 1")
    spacing, rng = np.array(voxel_um), np.random.default_rng(seed)
    shell = _SHELL * spacing * shape
    shell[-2] = min(shell[-2], _SHELL_WIDTH * shell[-1])

    pedigree = grow_pedigree(first, last, rng)
    moments = np.linspace(0, pedigree.end, frames) if frames > 1 else np.array([pedigree.end])
    radii = (shell.prod() / first / 2.0**pedigree.generation) ** (1 / ndim)
    axes = spindles(len(radii), ndim, rng)
    centres = move_cells(pedigree, radii, axes, shell, moments, rng)
    alive = [pedigree.alive(moment) for moment in moments]
    times, cell = np.repeat(np.arange(frames), [len(a) for a in alive]), np.concatenate(alive)
    ages = (moments[times] - pedigree.birth[cell]) / (pedigree.division - pedigree.birth)[cell]

    last_radius = (shell.prod() / last) ** (1 / ndim)
    sizes = crowding * last_radius * (radii / last_radius) ** _NUCLEAR_SCALING
    sizes = np.minimum(sizes * rng.lognormal(0, 0.04, len(radii)), 0.6 * shell.min())
    middles = np.tile((np.array(shape) - 1) / 2, (frames, 1))
    middles[:, -2:] += stage_path(frames, drift, rng)
    centres = np.clip(centres / spacing + middles[times], 0, np.array(shape) - 1)
    # Until its envelope has formed, a nucleus lies across its mother's spindle.
    facing = np.where(ages < PHASE_ENDS["telophase"], pedigree.mother[cell], cell)
    look = looks(ages)
    look[:, 2] *= rng.lognormal(0, 0.1, len(radii))[cell]
    drawing = HistoneMovie(
        seed=seed,
        shape=tuple(shape),
        spacing=spacing,
        blur=np.maximum(np.repeat(_BLUR_UM, (1, 2))[-ndim:] / spacing, _LEAST_BLUR),
        shell=shell,
        middles=middles,
        signal=1 - fading * moments / pedigree.end,
        depth_loss=depth_loss,
        noise=noise,
        times=times,
        cells=cell,
        centres=centres,
        axes=axes[facing],
        radii=sizes[cell],
        looks=look,
    )
    extent = sizes[cell] ** ndim * look[:, 0] * look[:, 1] ** (ndim - 1) * math.pi
    measures = {"volume_um3": extent * 4 / 3} if ndim == 3 else {"area_um2": extent}
    phases = np.array(list(PHASE_ENDS))[phase_index(ages)]
    objects = truth_table(times, centres, phases, measures, cell, pedigree.mother)
    interval_s = round(_CYCLE_S * pedigree.end / max(frames - 1, 1), 1)
    geometry = movie_geometry(frames, tuple(shape), tuple(voxel_um), interval_s)
    return assemble("embryo", AgitaSettings(), geometry, objects, drawing.labels, drawing.render)
