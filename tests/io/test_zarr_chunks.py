import shutil

import numpy as np
import pytest
import zarr

import cellsieve
from cellsieve.engine.data.source import Source
from cellsieve.io.fingerprint import fingerprint


def written(path, pixels, levels=1, version=3):
    datasets = [{"path": str(level)} for level in range(levels)]
    pyramid = {"multiscales": [{"axes": list("tyx"), "datasets": datasets}]}
    group = zarr.create_group(path, attributes=pyramid, zarr_format=version)
    for level in range(levels):
        shrunk = pixels[:, :: 2**level, :: 2**level]
        group.create_array(str(level), data=shrunk, chunks=(1, 32, 32))
    return path


def noise(mean=100):
    return np.random.default_rng(0).poisson(mean, (3, 64, 64)).astype("u2")


@pytest.mark.parametrize(("version", "chunk"), [(2, "0/1.0.1"), (3, "0/c/1/0/1")])
@pytest.mark.parametrize("levels", [1, 2])
@pytest.mark.parametrize("mean", [1, 100])
def test_a_lost_chunk_is_refused(tmp_path, version, chunk, levels, mean):
    path = written(tmp_path / "a.zarr", noise(mean), levels, version)
    (path / chunk).unlink()
    with pytest.raises(cellsieve.InputError, match="lacks 1 of its 12 chunks"):
        cellsieve.open_image(path)


def test_a_copy_that_stopped_before_the_coarser_levels_is_refused(tmp_path):
    path = written(tmp_path / "a.zarr", noise(), 2)
    for part in "0/c/2", "1":
        shutil.rmtree(path / part)
    with pytest.raises(cellsieve.InputError, match="copy it again"):
        cellsieve.open_image(path)


@pytest.mark.parametrize(("levels", "edge"), [(1, 40), (2, 40), (2, 32)])
def test_empty_chunks_that_were_left_out_are_read_as_empty(tmp_path, levels, edge):
    pixels = noise()
    pixels[..., :edge] = 0
    stack = cellsieve.open_image(written(tmp_path / "a.zarr", pixels, levels))
    np.testing.assert_array_equal(stack.data[...], pixels)


def test_a_time_point_with_no_chunk_is_a_missing_frame(tmp_path):
    path = written(tmp_path / "a.zarr", noise())
    shutil.rmtree(path / "0/c/1")
    assert cellsieve.open_image(path).missing == (1,)


def test_a_folder_without_any_chunk_is_no_image_but_may_be_labels(tmp_path):
    path = written(tmp_path / "a.zarr", 0 * noise())
    with pytest.raises(cellsieve.InputError, match="none of its chunks"):
        cellsieve.open_image(path).frame(0)
    assert cellsieve.measure(cellsieve.Stack(noise(), "TYX"), path).objects.empty


def test_a_well_of_a_plate_is_known_by_its_own_pixels(tmp_path):
    zarr.create_group(plate := tmp_path / "plate.zarr")
    written(plate / "1", noise())
    known = fingerprint(first := Source(path=str(plate), scene=0))
    written(plate / "2", noise(5))
    assert cellsieve.open_image(plate, scene=1).data[...].mean() < 6
    assert fingerprint(first) == known != fingerprint(Source(path=str(plate), scene=1))
