import logging
import sys
from typing import NamedTuple

import numpy as np
import pytest
import tifffile
from hypothesis import settings

from cellsieve.cli.app import main
from cellsieve.simulate.colony import simulate_colony

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Give a file's tests to one process, since they share costly fixtures.

    The viewer's tests stay together: two viewers on one screen take each other's key presses.
    """
    for item in items:
        group = "widgets" if "widgets" in item.path.parts else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command line in this process."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["cellsieve", *map(str, words)])
        monkeypatch.setattr(logging.getLogger("tifffile"), "disabled", False)
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def rods():
    """Six frames of a small growing colony, as TYX."""
    colony = simulate_colony(1, shape=(128, 128), modality="fluorescence", cells=8, frames=6)
    return np.asarray(colony.stack.data)


@pytest.fixture
def rods_file(tmp_path, rods):
    """That colony at 0.1 um and 60 s."""
    path = tmp_path / "rods.tif"
    metadata = {"axes": "TYX", "unit": "um", "finterval": 60}
    tifffile.imwrite(path, rods, imagej=True, resolution=(10, 10), metadata=metadata)
    return path
