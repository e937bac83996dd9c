"""Lengths and times as files spell them, in micrometres and seconds."""

import math

_MICROMETRES = {
    **dict.fromkeys(("å", "angstrom"), 1e-4),
    **dict.fromkeys(("nm", "nanometer", "nanometre"), 1e-3),
    **dict.fromkeys(("um", "\u03bcm", "\\u00b5m", "micron", "micrometer", "micrometre"), 1.0),
    **dict.fromkeys(("mm", "millimeter", "millimetre"), 1e3),
    **dict.fromkeys(("cm", "centimeter", "centimetre"), 1e4),
    **dict.fromkeys(("in", "inch"), 25400.0),
    **dict.fromkeys(("m", "meter", "metre"), 1e6),
}
_SECONDS = {
    **dict.fromkeys(("ns", "nanosecond"), 1e-9),
    **dict.fromkeys(("us", "\u03bcs", "microsecond"), 1e-6),
    **dict.fromkeys(("ms", "msec", "millisecond"), 1e-3),
    **dict.fromkeys(("s", "sec", "second"), 1.0),
    **dict.fromkeys(("m", "min", "minute"), 60.0),
    **dict.fromkeys(("h", "hr", "hour"), 3600.0),
    **dict.fromkeys(("d", "day"), 86400.0),
}


def step(axis: str, value: str | float | None, unit: str | None) -> float | None:
    """Return a step along `axis` in seconds or micrometres; None if it is no calibration."""
    factors = _SECONDS if axis == "T" else _MICROMETRES
    name = str(unit).strip().casefold()
    factor = factors.get(name) or factors.get(name.removesuffix("s"))
    if factor is None or value is None or not 0 < float(value) < math.inf:
        return None
    # Twelve digits drop the noise of the conversion, so that 100 nm is 0.1 um exactly.
    return float(f"{float(value) * factor:.12g}")
