"""The command line that repeats a run."""

import os
import re
import shlex
from pathlib import Path

from cellsieve.engine.data.source import Source
from cellsieve.engine.settings import Settings


def option_name(field: str) -> str:
    return "--" + field.replace("_", "-")


def command_line(
    source: Source,
    out: Path,
    settings: Settings,
    *,
    model: Path | None = None,
    model_settings: Settings | None = None,
    frames: range | None = None,
    track: bool = False,
    sequence: bool = False,
) -> str:
    """Write a run as a command for this system's shell.

    A setting is left out where it equals the model's own or, without a model, its default.
    """
    implied = model_settings or type(settings)()
    options = {
        "model": model,
        "axes": source.axes,
        "channel": source.channel,
        "channel_names": source.channel_names and ",".join(source.channel_names),
        "align_channels": source.align_channels or None,
        "scene": source.scene,
        "voxel_size": source.voxel_um and ",".join(map(str, source.voxel_um)),
        "interval": source.interval_s,
        "frames": frames and f"{frames[0]}-{frames[-1]}",
        "track": track or None,
        "sequence": sequence or None,
    } | {name: value for name, value in settings if value != getattr(implied, name)}
    words = ["cellsieve", settings.method, source.path, "-o", str(out)]
    for name, value in options.items():
        if isinstance(value, bool):
            words.append(option_name(name if value else f"no_{name}"))
        elif value is not None:
            words += [option_name(name), str(value)]
    return " ".join(map(_windows_word, words)) if os.name == "nt" else shlex.join(words)


def _windows_word(word: str) -> str:
    """Quote a word for the Command Prompt and PowerShell, which act on & ( ) ^ , ; and more."""
    if re.fullmatch(r"[\w.:\\/+-]+", word):
        return word
    # Backslashes before a quote would escape it.
    return '"' + re.sub(r'(\\*)("|$)', lambda m: m[1] * 2 + m[2] * 2, word) + '"'
