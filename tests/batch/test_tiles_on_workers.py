from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from time import sleep

import numpy as np
import pandas as pd
import pytest
import tifffile
from engine.agita.scenes import plain, taught_plain

import cellsieve
from cellsieve.batch.executors import Workers
from cellsieve.batch.scheduling import Step, execute
from cellsieve.engine import memory
from cellsieve.engine.agita import constants
from cellsieve.engine.runner import Runner


@pytest.fixture
def movie(tmp_path, monkeypatch):
    """Return two frames of two channels with a filled border, which count as large."""
    pixels = np.array([np.tile(plain(2).frame(t).channels[0], (2, 3)) for t in (1, 2)]) + 100
    pixels[..., :9] = 0
    path = tmp_path / "movie.tif"
    tifffile.imwrite(
        path, np.stack([pixels, 2 * pixels], 1).astype("u2"), metadata={"axes": "TCYX"}
    )
    monkeypatch.setattr(constants, "TILE_VOXELS", 220**2)
    monkeypatch.setattr(memory, "tile_bytes", lambda settings: 1000)
    return path, {"channel": 0, "voxel_um": plain(2).spacing}


@pytest.mark.parametrize("track", [False, True])
def test_tiles_on_any_number_of_workers_give_what_one_call_gives(tmp_path, movie, track):
    (path, reading), model = movie, taught_plain(2)
    whole = cellsieve.agita(cellsieve.open_image(path, **reading), model, track=track)
    cellsieve.write_result(whole, tmp_path / "whole")
    with ThreadPoolExecutor(4) as pool:

        class Cluster:
            def get_executor(self, pure):
                return pool

        for out, how in ("one", {"workers": 1}), ("many", {"scheduler": Cluster()}):
            cellsieve.run_batch("agita", path, tmp_path / out, model, track=track, **how, **reading)
            for name in "objects.csv", "labels.tif":
                made = (tmp_path / out / "movie" / name).read_bytes()
                assert made == (tmp_path / "whole" / name).read_bytes()
    assert len(whole.objects) == 48


def test_a_run_resumes_within_a_frame(tmp_path, movie, monkeypatch):
    (path, reading), claims, seen = movie, Runner.claims, []

    def full_at_the_third(*arguments):
        seen.append(arguments[-1])
        if len(seen) == 3:
            raise OSError("the disk is full")
        return claims(*arguments)

    def run():
        return cellsieve.run_batch(
            "agita", path, tmp_path / "out", taught_plain(2), frames=range(1), workers=1, **reading
        )

    monkeypatch.setattr(Runner, "claims", full_at_the_third)
    assert "the disk is full" in str(run().failed)
    assert not list(tmp_path.rglob("*.npy"))
    assert not run().failed
    assert [seen.count(tile) for tile in seen[:3]] == [1, 1, 2]
    assert len(pd.read_csv(tmp_path / "out" / "objects.csv")) == 24


@pytest.mark.parametrize(("share", "most"), [(0.0, 3), (0.4, 2), (1.5, 1)])
def test_steps_run_side_by_side_only_as_far_as_the_memory_allows(share, most):
    lock, running = Lock(), [0]

    def step():
        for change in 1, -1:
            with lock:
                running.append(running[-1] + change)
            sleep(0.01)

    def work():
        yield [Step(step, share)] * 6

    with ThreadPoolExecutor(6) as pool:
        assert len(list(execute([work()], Workers(pool, 3)))) == 6
    assert max(running) <= most
