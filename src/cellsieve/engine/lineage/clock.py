"""Frame numbers as times."""

from typing import NamedTuple

from cellsieve.engine.data.geometry import Geometry


class Clock(NamedTuple):
    """Frame `t` was taken at ``t * step``, in `unit`."""

    step: float
    unit: str

    @classmethod
    def of(cls, geometry: Geometry) -> "Clock":
        """Count in minutes where the interval is known, so that all tables share their columns."""
        if geometry.interval_s:
            return cls(geometry.interval_s / 60, "min")
        return cls(1.0, "frames")
