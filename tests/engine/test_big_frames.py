import tracemalloc
from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from engine.agita.scenes import Scene, plain, taught_plain
from scipy.ndimage import find_objects

from cellsieve.engine import memory
from cellsieve.engine.agita import constants
from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.runs import PackedLabels, Runs
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.joint.settle import settled
from cellsieve.engine.lineage.joint.window import Decision
from cellsieve.engine.runner import Runner
from cellsieve.engine.score import score
from cellsieve.engine.tiles import tiles_within


def crowd(ndim, repeats):
    """Return touching nuclei all over a frame, but for an empty end behind a zero-filled border."""
    scene = Scene(ndim)
    for y, x in np.mgrid[6:60:12, 5:60:10].reshape(2, -1).T:
        scene.nucleus(y + x % 3, x, brightness=60 + 2 * x)
    pixels = np.tile(scene.frame(offset=100).channels[0], repeats).astype("u2")
    pixels[..., -70:] = np.random.default_rng(0).poisson(10, pixels[..., -70:].shape) + 100
    pixels[..., -8:] = 0
    return Frame((pixels,), scene.spacing, "um")


@pytest.mark.parametrize(("ndim", "repeats"), [(2, (3, 3)), (3, (1, 2))])
def test_tiles_give_the_objects_and_measurements_of_the_whole(monkeypatch, ndim, repeats):
    model, frame = taught_plain(ndim), crowd(ndim, repeats)
    runner = Runner(model.settings, model)
    whole = runner.process(frame, {})
    monkeypatch.setattr(constants, "TILE_VOXELS", frame.channels[0].size // 4)
    assert len(runner.cut(frame, {})[1]) >= 3
    tiled = runner.process(replace(frame), {})
    labels, table = tiled.labels.unpack(frame.shape), tiled.objects
    assert len(table) == len(whole.objects) > 30
    assert score(whole.labels.unpack(frame.shape), labels, 0.85).f1 > 0.98
    assert list(table) == list(whole.objects)
    assert table["label"].tolist() == list(range(1, labels.max() + 1))
    assert table["touches_border"].sum() == pytest.approx(
        whole.objects["touches_border"].sum(), 0.1
    )
    sizes = np.bincount(labels.ravel())[1:]
    for column, values in ("x", np.indices(frame.shape)[-1]), ("raw_mean_c0", frame.channels[0]):
        means = np.bincount(labels.ravel(), values.ravel())[1:] / sizes
        np.testing.assert_allclose(table[column], means)


def test_samples_come_out_as_taught_in_tiles(monkeypatch):
    model, frame = taught_plain(2), plain(2).frame()
    pixels = np.tile(plain(2).frame(1).channels[0], (5, 5))
    pixels[:120, :120] = frame.channels[0]
    monkeypatch.setattr(constants, "TILE_VOXELS", 100**2)
    own, *runners_up = Runner(model.settings, model).alternatives(
        replace(frame, channels=(pixels,)), {}
    )
    assert len(own.objects) == 100
    assert (own.objects["confidence"] == 1).sum() == 3
    assert runners_up


def test_memory_follows_the_tile_and_not_the_frame(monkeypatch):
    model = taught_plain(2)
    runner, light = Runner(model.settings, model), np.pad(plain(2).light, (0, 380))
    monkeypatch.setattr(constants, "TILE_VOXELS", 400**2)

    def peak(repeats):
        pixels = np.random.default_rng(0).poisson(10 + np.tile(light, repeats)).astype("u2")
        tracemalloc.start()
        runner.process(Frame((pixels,), plain(2).spacing, "um"), {})
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    peak((1, 1))
    # The image and the labels of a whole frame would alone take 8 bytes a pixel.
    assert peak((4, 4)) - peak((2, 2)) < 6 * 12 * light.size


@pytest.mark.parametrize("seed", range(5))
def test_windows_stay_small_and_shares_cover_the_frame_once(seed):
    shape = tuple(np.random.default_rng(seed).integers(1, 120, 3).tolist())
    covered = np.zeros(shape, int)
    for tile in tiles_within(shape, 30_000, np.array([2, 4, 4])):
        covered[tile.share] += 1
        assert covered[tile.window].size <= 30_000
    assert (covered == 1).all()


@pytest.mark.parametrize(
    "index", [(), 2, np.s_[3:5], np.s_[1:, 1], np.s_[:, 1:3, 2:5], np.s_[::2, ::3, 1::2], (5, 0, 6)]
)
def test_a_part_of_packed_labels_is_unpacked_alone(index):
    labels = np.random.default_rng(0).integers(0, 2, (6, 4, 7)).astype(np.uint32)
    labels[2:4] = 0
    part = PackedLabels(Runs.pack(labels), labels.shape)[index]
    np.testing.assert_array_equal(part, labels[index], strict=True)


def test_boxes_hold_objects_that_run_on_from_row_to_row():
    labels = np.zeros((3, 4, 5), np.uint32)
    labels[0, 1:3, 1:3], labels[1, 1:3], labels[2, 3, 4] = 1, 2, 3
    packed = PackedLabels(Runs.pack(labels), labels.shape)
    assert dict(packed.boxes(np.array([1, 2, 9]))) == dict(enumerate(find_objects(labels, 2), 1))


def test_a_decision_drawn_in_tiles_is_the_one_drawn_whole(monkeypatch):
    model, frame = taught_plain(2), crowd(2, (3, 3))
    stack = Stack(frame.channels[0], "YX", frame.spacing)
    runner = Runner(model.settings, model)
    run, layers = runner.start(stack), runner.alternatives(frame, {})
    chosen = [np.arange(len(layer.objects)) % 3 > 0 for layer in layers]
    chosen[2][:] = False
    decision = Decision(layers, chosen, [])
    monkeypatch.setattr(constants, "TILE_VOXELS", frame.channels[0].size // 4)
    whole = settled(decision, stack, run)
    tiled = settled(decision, stack, run, tiles_of=lambda each: runner.cut(each, {})[1])
    assert score(*(each.labels.unpack(frame.shape) for each in (whole, tiled)), 0.999).f1 == 1
    assert tiled.objects["label"].tolist() == list(range(1, len(whole.objects) + 1))
    columns = ["raw_mean_c0", "area_um2", "y", "x", "confidence"]
    np.testing.assert_allclose(*(np.sort(each.objects[columns], 0) for each in (whole, tiled)))


@pytest.mark.parametrize(("gigabytes", "fits"), [(7.5, True), (4, False)])
def test_a_light_sheet_frame_fits_a_job_of_8_gb(tmp_path, monkeypatch, gigabytes, fits):
    (tmp_path / "job" / "step").mkdir(parents=True)
    (tmp_path / "job" / "step" / "memory.max").write_text("max")
    (tmp_path / "job" / "memory.max").write_text(str(int(gigabytes * 1e9)))
    (tmp_path / "own").write_text("0::/job/step")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    monkeypatch.setattr(memory, "_job_limit", memory._job_limit.__wrapped__)
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: SimpleNamespace(total=2**38))
    stack = Stack(np.broadcast_to(np.uint16(0), (500, 2048, 2048)), "ZYX")
    with nullcontext() if fits else pytest.raises(InputError, match="this machine has 4"):
        memory.require_memory(stack, AgitaSettings())
