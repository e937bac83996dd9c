"""Counts, sizes, durations and errors as the docks word them."""

import logging

from cellsieve.engine.errors import InputError, is_out_of_memory


def explain(error: Exception) -> str:
    """Word an error for a dock; one that is not the input's fault is also logged in full."""
    if isinstance(error, InputError | OSError):
        return str(error)[:1].upper() + str(error)[1:]
    if is_out_of_memory(error):
        return "The memory ran out: close other programs, or crop or bin the image"
    logging.getLogger("cellsieve").error("A job failed", exc_info=error)
    return f"{type(error).__name__}: {error}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def examples_text(samples: int, boxes: int) -> str:
    """Word what a model holds, such as "3 samples and 1 box"."""
    parts = [count(samples, "sample")] if samples or not boxes else []
    if boxes:
        parts.append(f"{boxes:,} {'box' if boxes == 1 else 'boxes'}")
    return " and ".join(parts)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


def size_unit(unit: str, ndim: int) -> str:
    return unit.replace("um", "µm") + ("³" if ndim == 3 else "²")


def size_text(size: float, unit: str, ndim: int) -> str:
    return f"{size:{',.0f' if size >= 100 else '.3g'}} {size_unit(unit, ndim)}"
