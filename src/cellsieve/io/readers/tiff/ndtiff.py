"""What the index of Micro-Manager's NDTiff holds beside the pixels, which tifffile leaves out."""

import json
from pathlib import Path
from typing import Any

from tifffile.tifffile import read_ndtiff_index


def notes(folder: Path, pages: list[Any]) -> tuple[list[dict[str, Any]], list[str]]:
    """Return the notes on some pages, and the channels' names in the order that tifffile gives."""
    index = list(read_ndtiff_index(folder / "NDTiff.index"))
    places = {(name, pixels): (start, size) for _, name, pixels, *_, start, size, _ in index}

    def read(page: Any) -> dict[str, Any]:
        if page is None or (key := (page.parent.filename, page.dataoffsets[0])) not in places:
            return {}
        start, size = places[key]
        with (folder / key[0]).open("rb") as file:
            file.seek(start)
            try:
                return dict(json.loads(file.read(size)))
            except ValueError:
                return {}

    channels = dict.fromkeys(axes.get("channel") for axes, *_ in index)
    return list(map(read, pages)), [name for name in channels if isinstance(name, str)]
