"""Which folders are results. napari asks this of every drop, so it loads no large library."""

from pathlib import Path

from natsort import natsorted

RECORD = "run.json"
# The subfolder that holds a complete set of new files until they have been moved into place.
SAVED = ".saved"
# In an output folder: the joined table's checksum, to tell our own file from a changed one.
JOINED_STAMP = ".objects.sha256"


def is_result(folder: Path) -> bool:
    return (folder / RECORD).is_file() or (folder / SAVED).is_dir()


def find_results(folder: Path) -> list[Path]:
    """Return `folder` if it is a result, or else the results directly in it."""
    if is_result(folder):
        return [folder]
    return natsorted(filter(is_result, folder.glob("[!.]*")), key=str)
