import errno
import os
import shutil
import signal
import subprocess
import sys
import time

import cv2
import imagecodecs
import numpy as np
import pandas as pd
import pytest
import tifffile

import cellsieve
from cellsieve.batch import job
from cellsieve.batch.events import Progress
from cellsieve.batch.executors import worker_count
from cellsieve.engine.runner import Runner


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture
def serial(tmp_path, rods_file):
    cellsieve.run_batch("mamle", rods_file, tmp_path / "serial", workers=1)
    return contents(tmp_path / "serial" / "rods")


def test_a_batch_gives_what_the_api_gives_in_memory(tmp_path, rods_file):
    cellsieve.run_batch("mamle", rods_file, tmp_path / "out", track=True)
    stored = cellsieve.read_result(tmp_path / "out" / "rods")
    direct = cellsieve.mamle(rods_file, track=True)
    np.testing.assert_array_equal(stored.labels, direct.labels)
    pd.testing.assert_frame_equal(stored.objects, direct.objects)
    assert stored.objects["label"].tolist() == np.unique(stored.labels)[1:].tolist()
    assert set(contents(tmp_path / "out" / "rods")) == {
        *("labels.tif", "objects.csv", "run.json", "cycles.csv")
    }


def test_a_messy_folder_finishes_and_lists_its_failures(tmp_path, rods, cli):
    folder = tmp_path / "my images"
    folder.mkdir()
    tifffile.imwrite(folder / "puits é 1.tif", rods[0])
    tifffile.imwrite(folder / "twin.tif", rods[0])
    imagecodecs.imwrite(folder / "twin.png", rods[-1])
    tifffile.imwrite(folder / "twin_2.tif", np.zeros_like(rods[0]))
    (folder / "cut.tif").write_bytes((folder / "twin.tif").read_bytes()[:900])
    (folder / "notes.txt").write_text("notes")
    outcome = cli("mamle", folder, "-o", tmp_path / "out")
    assert outcome.status == 1
    assert "1 of 5 images failed" in outcome.err
    assert "cut.tif is damaged" in outcome.err
    sources = {
        result.name: cellsieve.read_result(result).run.source.path
        for result in (tmp_path / "out").iterdir()
        if result.is_dir()
    }
    names = {"puits é 1": "puits é 1.tif", "twin": "twin.png", "twin_2": "twin_2.tif"}
    assert sources == {k: str(folder / v) for k, v in (names | {"twin_3": "twin.tif"}).items()}
    joined = pd.read_csv(tmp_path / "out" / "objects.csv")
    assert set(joined["image"]) == {"puits é 1", "twin", "twin_3"}


def test_a_later_image_of_the_same_name_joins_the_earlier_one(tmp_path, rods_file, rods):
    (tmp_path / "day 2").mkdir()
    tifffile.imwrite(later := tmp_path / "day 2" / "rods.tif", rods[-1])
    for image in (rods_file, later, rods_file):
        assert not cellsieve.run_batch("mamle", image, tmp_path / "out", frames=range(1)).failed
    assert set(pd.read_csv(tmp_path / "out" / "objects.csv")["image"]) == {"rods", "day 2_rods"}


def test_every_scene_gets_a_result(tmp_path, rods):
    with tifffile.TiffWriter(tmp_path / "plate.tif", ome=True) as file:
        file.write(rods[0])
        file.write(rods[5])
    batch = cellsieve.run_batch("mamle", tmp_path / "plate.tif", tmp_path / "out")
    counts = {done.folder.name: done.objects for done in batch.finished}
    assert counts["plate_scene0"] < counts["plate_scene1"]


def test_other_settings_do_not_overwrite_unasked(tmp_path, rods_file, serial):
    out = tmp_path / "serial"
    (failure,) = cellsieve.run_batch("mamle", rods_file, out, cell_width=6).failed
    assert "differs in its settings" in failure.reason
    assert contents(out / "rods") == serial
    assert cellsieve.run_batch("mamle", rods_file, out, cell_width=6, overwrite=True).finished
    assert cellsieve.read_result(out / "rods").run.settings.cell_width == 6


def test_a_changed_image_is_not_taken_as_done(tmp_path, rods_file, rods, serial):
    tifffile.imwrite(rods_file, rods[0])
    (failure,) = cellsieve.run_batch("mamle", rods_file, tmp_path / "serial").failed
    assert "differs in its image" in failure.reason


def test_edits_survive_the_same_command(tmp_path, rods_file, serial):
    out = tmp_path / "serial"
    for table in (out / "rods" / "objects.csv", out / "objects.csv"):
        pd.read_csv(table).assign(note=table.parent.name).to_csv(table, index=False)
    (again,) = cellsieve.run_batch("mamle", rods_file, out).finished
    assert again.kept
    assert set(cellsieve.read_result(out / "rods").objects["note"]) == {"rods"}
    assert set(pd.read_csv(out / "objects.old1.csv")["note"]) == {"serial"}
    cellsieve.run_batch("mamle", rods_file, out, overwrite=True)
    assert set(cellsieve.read_result(out / "rods" / "old1").objects["note"]) == {"rods"}
    shutil.rmtree(out / "rods" / "old1")
    assert contents(out / "rods") == serial


def test_saving_a_correction_updates_the_joined_table(tmp_path, serial):
    result = cellsieve.read_result(tmp_path / "serial" / "rods")
    result.objects = result.objects.assign(confidence=0.25)
    cellsieve.write_result(result, tmp_path / "serial" / "rods", overwrite=True)
    assert set(pd.read_csv(tmp_path / "serial" / "objects.csv")["confidence"]) == {0.25}


@pytest.mark.parametrize(("step", "redone"), [("write_part", 3), ("write_files", 0)])
def test_after_a_full_disk_the_same_call_resumes(
    tmp_path, rods_file, serial, monkeypatch, step, redone
):
    real, processed, process = getattr(job, step), [], Runner.process

    def write_until_full(*given):
        if step == "write_files" or given[1].t >= 3:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(*given)

    with monkeypatch.context() as patch:
        patch.setattr(job, step, write_until_full)
        (failure,) = cellsieve.run_batch("mamle", rods_file, tmp_path / "out", workers=1).failed
    assert "No space left" in failure.reason
    assert not (tmp_path / "out" / "rods").exists()
    monkeypatch.setattr(Runner, "process", lambda *a: processed.append(a) or process(*a))
    cellsieve.run_batch("mamle", rods_file, tmp_path / "out")
    assert len(processed) == redone
    assert contents(tmp_path / "out" / "rods") == serial
    assert not (tmp_path / "out" / ".unfinished").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="no SIGKILL")
def test_after_kill_9_the_same_command_resumes(tmp_path, rods, cli):
    tifffile.imwrite(tmp_path / "a.tif", np.tile(rods, (20, 1, 1)), metadata={"axes": "TYX"})
    words = ["mamle", tmp_path / "a.tif", "-o", tmp_path / "out"]
    with subprocess.Popen([sys.executable, "-m", "cellsieve", *words]) as process:
        while process.poll() is None and not any(tmp_path.glob("out/.unfinished/*/*/3.npz")):
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert not (tmp_path / "out" / "a").exists()
    assert cli(*words).status == 0
    assert cli(*words[:-1], tmp_path / "whole").status == 0
    assert contents(tmp_path / "out" / "a") == contents(tmp_path / "whole" / "a")


def test_two_runs_cannot_share_a_folder(tmp_path, rods_file):
    def start_another(_event):
        cellsieve.run_batch("mamle", rods_file, tmp_path / "out")

    with pytest.raises(cellsieve.InputError, match="another run"):
        cellsieve.run_batch("mamle", rods_file, tmp_path / "out", on_event=start_another)
    assert cellsieve.run_batch("mamle", rods_file, tmp_path / "out").finished


def test_processes_are_taken_unasked_only_for_many_images():
    assert worker_count("auto", 3) is None
    assert 1 <= worker_count("auto", 1000) <= 8
    assert worker_count(None, 1000) is None


def test_local_processes_give_the_serial_result(tmp_path, rods_file, serial):
    cellsieve.run_batch("mamle", rods_file, tmp_path / "out", workers=2)
    assert contents(tmp_path / "out" / "rods") == serial


def test_a_cluster_that_loses_a_worker_gives_the_serial_result(tmp_path, rods, cli):
    distributed = pytest.importorskip("distributed")
    psutil = pytest.importorskip("psutil")
    tifffile.imwrite(tmp_path / "a.tif", np.tile(rods, (8, 1, 1)), metadata={"axes": "TYX"})
    cellsieve.run_batch("mamle", tmp_path / "a.tif", tmp_path / "serial", workers=1)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        distributed.Client(cluster) as client,
    ):
        victim = psutil.Process(cluster.workers[0].pid)

        def kill_a_worker(event):
            if isinstance(event, Progress) and event.done == 3:
                victim.kill()

        batch = cellsieve.run_batch(
            "mamle", tmp_path / "a.tif", tmp_path / "out", scheduler=client, on_event=kill_a_worker
        )
        address = cluster.scheduler_address
        outcome = cli("mamle", tmp_path / "a.tif", "-o", tmp_path / "cli", "--scheduler", address)
        assert not victim.is_running()
    assert (batch.failed, outcome.status) == ([], 0)
    for out in ("out", "cli"):
        assert contents(tmp_path / out / "a") == contents(tmp_path / "serial" / "a")


@pytest.mark.skipif(sys.platform == "win32", reason="no process groups")
@pytest.mark.parametrize("moment", ["*/*/run.json", "*/*/1.npz"], ids=["starting", "working"])
def test_ctrl_c_stops_the_workers_without_a_traceback(tmp_path, rods, moment):
    tifffile.imwrite(tmp_path / "a.tif", np.tile(rods, (50, 1, 1)), metadata={"axes": "TYX"})
    words = ["-m", "cellsieve", "mamle", tmp_path / "a.tif", "-o", tmp_path / "out", "--workers=2"]
    with subprocess.Popen(
        [sys.executable, *words],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell makes whatever it runs in the background ignore Ctrl-C, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any(tmp_path.glob(f"out/.unfinished/{moment}")):
            time.sleep(0.005)
        os.killpg(process.pid, signal.SIGINT)
        error = process.communicate(timeout=60)[1]
    assert (process.returncode, error.strip()) == (130, "Stopped. The same command resumes.")


def test_opencv_running_out_of_memory_is_said_in_plain_words(rods_file, tmp_path, cli, monkeypatch):
    def process(*_):
        raise cv2.error("(-4:Insufficient memory) Failed to allocate 9 bytes in function 'Out'")

    monkeypatch.setattr(Runner, "process", process)
    outcome = cli("mamle", rods_file, "-o", tmp_path / "out")
    assert outcome.status == 1
    assert "the memory ran out" in outcome.err


def test_images_that_are_planned_together_finish_or_fail_alone(tmp_path, rods, monkeypatch):
    monkeypatch.setattr("cellsieve.batch.work._GROUPS_PER_WORKER", 1)
    (images := tmp_path / "images").mkdir()
    tifffile.imwrite(images / "a.tif", rods[0])
    (images / "b.tif").write_bytes(b"no picture")
    tifffile.imwrite(images / "c.tif", rods[:2], metadata={"axes": "TYX"})
    tifffile.imwrite(images / "d.tif", rods[1])
    batch = cellsieve.run_batch("mamle", images, tmp_path / "out", workers=1)
    assert sorted(image.folder.name for image in batch.finished) == ["a", "c", "d"]
    assert [failure.source.path for failure in batch.failed] == [str(images / "b.tif")]
    assert set(pd.read_csv(tmp_path / "out" / "c" / "objects.csv")["t"]) == {0, 1}
