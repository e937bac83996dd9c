"""Cells pushing each other apart. Each is a stiff chain of overlapping discs."""

import math

import numpy as np

from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array

# The greatest distance between a cell's discs in widths: its sides then ripple by 3%.
_DISC_STEP = 0.5
# The share of a round's move that carries into the next, which spreads a push through a crowd.
_MOMENTUM = 0.7


def axis_points(cells: Array) -> tuple[Array, Array]:
    """Return points along the cells' axes: each one's cell, and its distance from the middle."""
    body = cells["length"] - cells["width"]
    counts = np.ceil(body / (_DISC_STEP * cells["width"])).astype(int) + 1
    owners = np.repeat(np.arange(len(cells)), counts)
    rank = np.arange(len(owners)) - (np.cumsum(counts) - (counts + 1) / 2)[owners]
    return owners, rank * (body / np.maximum(counts - 1, 1))[owners]


def axis_offsets(along: Array, curvature: Array) -> Array:
    """Return points of an arc from its middle, as x + iy with the arc's heading along X."""
    turn = along * curvature
    return np.asarray(along * np.sinc(turn / (2 * np.pi)) * np.exp(0.5j * turn))


def push_apart(cells: Array, gap: float, rounds: int) -> None:
    """Move and turn `cells` in place, towards lying at least `gap` apart."""
    owners, along = axis_points(cells)
    offsets = axis_offsets(along, cells["curvature"][owners])
    centres, angles = cells["x"] + 1j * cells["y"], cells["angle"].copy()
    inertia = (cells["length"] ** 2 + cells["width"] ** 2) / 12
    radii = (cells["width"][owners] + gap) / 2
    moves, turns = np.zeros_like(centres), np.zeros_like(angles)
    for _ in range(rounds):
        arms = offsets * np.exp(1j * angles)[owners]
        discs = centres[owners] + arms
        discs -= complex(discs.real.min(), discs.imag.min())
        side = 2 * radii.max()
        rows, columns = int(discs.imag.max() / side) + 3, int(discs.real.max() / side) + 3
        forces, torques = np.zeros_like(centres), np.zeros_like(angles)
        contacts, heads = np.ones(len(cells)), np.full((rows, columns), -1)
        _collide(discs, arms, radii, owners, side, heads, forces, torques, contacts)
        moves = _MOMENTUM * moves + 0.6 * forces / contacts
        turns = _MOMENTUM * turns + 0.6 * torques / contacts / inertia
        centres, angles = centres + moves, angles + turns
    cells["y"], cells["x"], cells["angle"] = centres.imag, centres.real, angles


@compiled
def _collide(
    discs: Array,
    arms: Array,
    radii: Array,
    owners: Array,
    side: float,
    heads: Array,
    forces: Array,
    torques: Array,
    contacts: Array,
) -> None:
    """Add up each cell's overlaps, finding near discs through linked lists on a grid."""
    following = owners.copy()
    for one in range(len(discs)):
        row, column = int(discs[one].imag / side) + 1, int(discs[one].real / side) + 1
        for near in range(9):
            other = heads[row + near // 3 - 1, column + near % 3 - 1]
            while other >= 0:
                apart, touch = discs[one] - discs[other], radii[one] + radii[other]
                squared = apart.real**2 + apart.imag**2
                if 0 < squared < touch**2 and owners[one] != owners[other]:
                    push = apart * (touch / math.sqrt(squared) - 1)
                    for disc, force in ((one, push), (other, -push)):
                        forces[owners[disc]] += force
                        torques[owners[disc]] += (arms[disc].conjugate() * force).imag
                        contacts[owners[disc]] += 1
                other = following[other]
        following[one], heads[row, column] = heads[row, column], one
