import shlex
import threading

import dask.array as da
import numpy as np
import pytest
import tifffile
import zarr
from qtpy.QtWidgets import QApplication

from cellsieve.engine.lineage.links import unlink
from cellsieve.engine.runner import Runner
from cellsieve.engine.settings import SETTINGS
from cellsieve.engine.training.outline import Outline
from cellsieve.io.model_file import model_fingerprint, read_model, write_model
from cellsieve.io.results.folder import read_result
from cellsieve.widgets.result_view.colours import APART
from cellsieve.widgets.result_view.open_views import views_in
from cellsieve.widgets.run import layer_run


@pytest.fixture
def mamle(user, colony):
    user.add_image(colony.stack)
    return user.open("MAMLE")


@pytest.fixture
def held(monkeypatch):
    """Holds a run back after its second frame, until the test is over or sets this event."""
    release, process = threading.Event(), Runner.process

    def slowly(runner, frame, learnt):
        if frame.t >= 2:
            release.wait()
        return process(runner, frame, learnt)

    monkeypatch.setattr(Runner, "process", slowly)
    yield release
    release.set()


def run_two_frames(user, dock):
    user.press(dock.run, settle=False)
    user.wait_until(
        lambda: dock.progress.bar.format().startswith("2 of") and not dock.job.view.busy
    )


def frames_done(user):
    return sorted(set(user.result.document.objects["t"]))


def test_agita_gives_objects_and_tracks_and_on_request_a_layer_for_each_class(
    user, embryo, embryo_model, tmp_path
):
    agita = user.open("AGITA")
    image = user.add_image(embryo.stack, translate=(0, 3, 10, -20))
    assert "Train" in agita.hint.text()
    assert not agita.run.isEnabled()
    write_model(embryo_model, tmp_path / "model.json")
    user.press_and_choose(agita.models.open, tmp_path / "model.json")
    user.press(agita.frames.track)
    user.press(agita.run)

    view = user.result
    objects, everything = view.document.objects, np.asarray(view.objects.data)
    assert set(objects["t"]) == set(range(12))
    assert set(np.unique(everything)) - {0} == set(objects["label"])
    titles = [layer.name.split()[0] for layer in user.viewer.layers]
    assert titles == ["embryo", "objects", "outlines", "tracks", "selected"], "five fit a laptop"
    assert set(np.unique(view.classes.outlines.data)) == set(np.unique(everything))
    view.colour(APART)
    user.settle()
    assert set(view.classes.by_name) == set(objects["class"])
    for kind in (kind for kind in embryo_model.classes if kind.name in view.classes.by_name):
        layer = view.classes.by_name[kind.name]
        labels = objects["label"][objects["class"] == kind.name]
        np.testing.assert_array_equal(layer.data, everything * np.isin(everything, labels))
        assert list(layer.features["index"]) == list(labels)
        assert bytes(np.rint(layer.get_color(77)[:3] * 255).astype("u1")).hex() == kind.colour[1:]
    assert view.document.result.run.recipe["model"] == model_fingerprint(embryo_model)
    assert "volume_um3" in view.objects.features
    assert len(view.tracks.layer.data) == len(objects)
    assert view.tracks.layer.current_time == pytest.approx(user.viewer.dims.current_step[0])
    image.translate = (0, 0, 1, 2)
    for layer in view.layers:
        assert layer in user.viewer.layers
        assert (tuple(layer.translate), layer.units) == ((0, 0, 1, 2), image.units)
        np.testing.assert_array_equal(layer.scale, image.scale)


def test_a_trial_frame_is_replaced_and_a_longer_result_is_kept(user, mamle):
    user.viewer.dims.set_current_step(0, 5)
    user.choose(mamle.frames.scope, "this frame")
    user.press(mamle.run)
    assert frames_done(user) == [5]
    assert "px wide" in mamle.hint.text()
    user.choose(mamle.frames.scope, "a range")
    user.type(mamle.frames.first, "1")
    user.type(mamle.frames.last, "3")
    user.press(mamle.run)
    assert (frames_done(user), len(views_in(user.viewer))) == ([1, 2, 3], 1)
    assert not user.result.objects.data[5].any()
    user.press(mamle.run)
    assert [view.objects.visible for view in views_in(user.viewer)] == [False, True]


def test_only_the_latest_slow_run_of_an_image_is_kept_until_it_is_saved(user, mamle, monkeypatch):
    monkeypatch.setattr(layer_run, "WORTH_KEEPING_S", 0)
    user.viewer.dims.set_current_step(0, 5)
    user.choose(mamle.frames.scope, "this frame")
    user.press(mamle.run)
    user.choose(mamle.frames.scope, "a range")
    for last in "12":
        user.type(mamle.frames.last, last)
        user.press(mamle.run)
    labels, views = np.asarray(user.result.objects.data), views_in(user.viewer)
    user.viewer.layers.clear()
    user.wait_until(lambda: not any(view.busy for view in views))
    offer = user.open("Results").offer
    user.press(offer.resume)
    np.testing.assert_array_equal(user.result.objects.data, labels)
    assert not offer.isVisible()


def correct(user, change):
    user.result.edits.apply(change)
    user.settle()


def test_a_rerun_keeps_corrections_unless_told_not_to(user, mamle):
    user.choose(mamle.frames.scope, "a range")
    user.type(mamle.frames.last, "1")
    user.press(mamle.frames.track)
    user.press(mamle.run)
    assert not mamle.keep.isVisible()
    first = user.result.document.result
    geometry, last, labels = first.run.geometry, first.objects["label"].max(), first.labels
    correct(user, lambda editor: editor.delete([1]))
    correct(user, lambda editor: editor.replace_objects(unlink(first.objects, geometry, last)))

    user.viewer.dims.set_current_step(0, 3)
    user.choose(mamle.frames.scope, "this frame")
    user.press(mamle.run)
    assert "Kept 2 corrections" in mamle.hint.text()
    assert frames_done(user) == [0, 1, 3]
    assert user.result.document.objects["link_by_user"].sum() == 1
    np.testing.assert_array_equal(user.result.objects.data[:2] > 0, first.labels[:2] > 0)
    assert mamle.keep.selected is user.result

    user.viewer.dims.set_current_step(0, 0)
    user.choose(mamle.keep.list, "no corrections")
    user.press(mamle.run)
    np.testing.assert_array_equal(user.result.objects.data[0], labels[0])
    assert (len(views_in(user.viewer)), mamle.keep.selected) == (3, None)


def test_corrections_stay_behind_when_the_pixels_change(user, mamle):
    user.choose(mamle.frames.scope, "this frame")
    user.press(mamle.run)
    correct(user, lambda editor: editor.delete([1]))
    user.viewer.layers[0].data = user.viewer.layers[0].data[:, ::-1]
    user.press(mamle.run)
    assert "other pixels" in mamle.hint.text()
    assert [len(view.document.result.run.deleted) for view in views_in(user.viewer)] == [1, 0]


def test_a_stopped_rerun_does_not_take_the_place_of_the_corrected_result(user, mamle, held):
    user.viewer.dims.set_current_step(0, 0)
    user.choose(mamle.frames.scope, "this frame")
    user.press(mamle.run)
    corrected = user.result
    correct(user, lambda editor: editor.add(5, Outline(np.s_[:4, :4], np.ones((4, 4), bool))))
    correct(user, lambda editor: editor.delete([1]))
    user.choose(mamle.frames.scope, "all")
    run_two_frames(user, mamle)
    user.press(mamle.progress.cancel, settle=False)
    assert mamle.keep.selected is corrected


def test_frames_appear_as_they_finish_and_cancel_keeps_them(user, mamle, held):
    run_two_frames(user, mamle)
    assert user.result.objects.data[1].any()
    assert "left" in mamle.progress.bar.format()
    assert not mamle.run.isEnabled()
    user.viewer.layers[0].name = "renamed mid-run"
    user.press(mamle.progress.cancel, settle=False)
    assert mamle.run.isEnabled()
    held.set()
    user.settle()
    assert frames_done(user) == [0, 1]
    assert user.result.document.result.run.frames == (0, 1)
    assert not user.result.document.running


@pytest.mark.parametrize("lost", ["image", "result", "dock"])
def test_a_run_survives_the_loss_of(lost, user, mamle, held):
    run_two_frames(user, mamle)
    view, worker = user.result, mamle.worker
    if lost == "dock":
        user.close(mamle)
    else:
        for layer in [user.viewer.layers[0]] if lost == "image" else view.layers:
            user.viewer.layers.remove(layer)
        assert not mamle.progress.isVisible()
        assert mamle.run.isEnabled() == (lost == "result")
    held.set()
    user.wait_until(lambda: not worker.busy and not view.busy)
    assert sorted(set(view.document.objects["t"])) == [0, 1]
    assert len(views_in(user.viewer)) == (lost != "result")


def test_an_error_in_the_worker_is_shown_and_the_buttons_come_back(user, mamle, monkeypatch):
    process = Runner.process

    def fail_late(runner, frame, learnt):
        if frame.t == 3:
            raise RuntimeError("the <disk> fell off")
        return process(runner, frame, learnt)

    monkeypatch.setattr(Runner, "process", fail_late)
    user.press(mamle.run)
    assert mamle.hint.is_error
    assert "the <disk> fell off" in mamle.hint.text()
    assert mamle.run.isEnabled()
    assert frames_done(user) == [0, 1, 2]


KINDS = {
    "dask": lambda a: (da.from_array(a), {}),
    "zarr": lambda a: (zarr.array(a), {}),
    "multiscale": lambda a: ([a, a[::2, ::2]], {"multiscale": True}),
    "rgb": lambda a: (np.stack([a] * 3, axis=-1), {"rgb": True}),
    "axes of length one": lambda a: (a[None, None], {}),
    "turned": lambda a: (a, {"rotate": 30, "scale": (0.1, 0.1), "translate": (7, 9)}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_layer_gives_the_same_cells(kind, user, sparse):
    runner = Runner(SETTINGS["mamle"]())
    expected = runner.process(sparse.stack.frame(), runner.start(sparse.stack).learnt)
    data, options = KINDS[kind](np.asarray(sparse.stack.data))
    image = user.viewer.add_image(data, **options)
    user.press(user.open("MAMLE").run)
    layer = user.result.objects
    np.testing.assert_array_equal(np.squeeze(layer.data), expected.labels.unpack((160, 160)))
    place = np.argwhere(np.asarray(layer.data) == 3)[40]
    np.testing.assert_allclose(layer.data_to_world(place), image.data_to_world(place))
    user.open("Results")
    user.click(image, place)
    assert user.result.document.selection == (3,)


def test_the_dock_asks_for_axes_and_takes_corrections(user, colony):
    movie = np.asarray(colony.stack.data)[:2]
    user.viewer.add_image(np.stack([movie * 0, movie], axis=1), axis_labels=("t", "c", "y", "x"))
    mamle = user.open("MAMLE")
    picker = mamle.picker
    user.viewer.dims.set_current_step(1, 1)
    assert "channel 1" in picker.details.toggle.text()
    user.press(picker.details.toggle)
    user.type(picker.voxel, "none")
    assert mamle.hint.is_error
    user.type(picker.voxel, "0.2")
    user.press(mamle.run)
    view = user.result
    assert view.document.result.run.geometry.voxel_um == (0.2, 0.2)
    assert {"area_um2", "mean_intensity_c1"} < set(view.document.objects)
    assert view.objects.data.shape == (2, 2, 128, 128)
    assert view.objects.data[1, 0].any()

    user.viewer.add_image(movie)
    assert "choose its axes" in mamle.hint.text()
    assert not mamle.run.isEnabled()
    user.choose(picker.axes, "time")
    assert user.open("Train").picker.image.stack.axes == "TYX"


def test_the_copied_command_gives_the_same_result(user, rods_file, cli, tmp_path, monkeypatch):
    user.viewer.open(rods_file, plugin="napari-cellsieve")
    mamle = user.open("MAMLE")
    user.type(mamle.settings.fields["cell_width"].native, "9.5")
    user.press(mamle.frames.track)
    user.press(mamle.run)
    user.press(mamle.copy)
    words = shlex.split(QApplication.clipboard().text())
    assert {"--track", "--cell-width", "9.5"} < set(words)
    monkeypatch.chdir(tmp_path)
    assert cli(*words[1:]).status == 0
    saved = read_result("results/rods")
    np.testing.assert_array_equal(saved.labels, user.result.objects.data)
    assert list(saved.objects["track_id"]) == list(user.result.document.objects["track_id"])


def test_a_folder_is_run_and_its_failures_are_listed(user, sparse, tmp_path):
    (folder := tmp_path / "images").mkdir()
    tifffile.imwrite(folder / "good.tif", np.asarray(sparse.stack.data))
    (folder / "cut.tif").write_bytes((folder / "good.tif").read_bytes()[:20])
    mamle = user.open("MAMLE")
    user.press_and_choose(mamle.folder, folder)
    assert len(read_result(folder / "good").objects) > 5
    assert "cut.tif" in mamle.failures.toPlainText()
    assert mamle.folder.isEnabled()


def test_stages_are_layers_and_the_shape_model_is_saved(user, mamle, tmp_path):
    user.choose(mamle.frames.scope, "this frame")
    user.press(mamle.run)
    user.press(mamle.show_stages)
    assert not user.result.objects.visible
    stages, t = mamle.stages.layers, user.viewer.dims.current_step[0]
    assert mamle.stages.list.count() > 3
    user.choose(mamle.stages.list, mamle.stages.list.itemText(mamle.stages.list.count() - 2))
    assert all(layer in user.viewer.layers and layer.data[t].any() for layer in stages.values())
    assert [layer.visible for layer in stages.values()] == [False, True]
    assert mamle.picker.layer == user.viewer.layers[0], "a stage is no image to run on"
    user.press_and_choose(mamle.save_shape, tmp_path / "shape.json")
    assert read_model(tmp_path / "shape.json").shape
    agita = user.open("AGITA")
    assert user.result.objects.visible
    assert (agita.show_stages.isVisible(), agita.save_shape.isVisible()) == (False, False)
    user.press_and_choose(agita.models.open, tmp_path / "shape.json")
    assert "trained for MAMLE" in agita.hint.text()
