"""The constants of each modality.

Every image is first resampled so that its cells are `WIDTH` pixels wide. Lengths in this package
are in those working pixels unless they say otherwise.
"""

from typing import NamedTuple

from cellsieve.engine.mamle.settings import Modality

WIDTH = 10.0  # px: the coarsest sampling at which a septum is still a clear valley
NARROWEST = 4.0  # px of the image: a thinner cell cannot be told from noise


class Optics(NamedTuple):
    """How cells look in one modality.

    Attributes
    ----------
    sign
        1 where cells are bright, -1 where they are dark, 0 where it depends on the focus.
    background
        The side of the opening that removes the background, in pixels; in bright field, the
        sigma of the blur that is subtracted instead.
    level
        Foreground is above this share of the local contrast...
    trough
        ...and no further than this share below its blurred surroundings.
    detail
        The sigma at which valleys between cells are sought, in pixels.
    core
        The foreground's width over the cell's.
    edge
        The outline lies near this share of the cell's mean contrast...
    pull
        ...which moves it by this many pixels for each unit of difference...
    margin
        ...from this many pixels outside the foreground.
    maze
        Clusters that typically fill less of their moment ellipse than this are not a lawn.
        0 where a lawn's own clusters are as ragged as that.
    septum
        The reach of the division setting; short where septa and contacts between cells look alike.
    """

    sign: int
    background: float
    level: float
    trough: float
    detail: float
    core: float
    edge: float
    pull: float
    margin: float
    maze: float = 0.89
    septum: float = 1.0


OPTICS: dict[Modality, Optics] = {
    "fluorescence": Optics(
        1, 40, 0.4, 0.1, 1.3, core=0.81, edge=0.65, pull=6, margin=0.55, maze=0.8
    ),
    "phase": Optics(-1, 25, 0.25, 0.1, 1.5, core=0.8, edge=0.4, pull=2, margin=0.45),
    "membrane": Optics(1, 40, 0, 0, 1.2, core=0.9, edge=0.8, pull=2, margin=0, maze=0, septum=0.3),
    "brightfield": Optics(0, 4, 0, 0, 1.9, core=0.7, edge=0, pull=0, margin=0.7),
}
