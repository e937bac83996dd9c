"""Reviewing a lineage and putting it right, with the mouse and the keys."""

import shutil

import numpy as np
import pandas as pd
import pytest
from engine.edit.drawn_results import discs, editor_of
from qtpy.QtCore import QTimer
from qtpy.QtTest import QTest
from widgets.true_results import place_of, show_result
from widgets.user import LEFT, SHIFT

from cellsieve.engine.data.stack import Stack
from cellsieve.widgets.controls.recovery import LOCK, recovery_folder
from cellsieve.widgets.result_view.safekeeping import KIND
from cellsieve.widgets.result_view.selection import SEED

SHAPE = (21, 40, 70)
PAIR = discs((10, 20, 20), (10, 20, 34), shape=SHAPE)
FUSED = PAIR > 0


def open_drawn(user, frames, parents, *, classes=1):
    """Show drawn nuclei, none of them doubtful, and return the Results dock."""
    editor = editor_of(frames, parents=parents)
    result, stack = editor.result, Stack(editor.stack.data, "TZYX")
    result.objects = result.objects.assign(doubtful=False)
    result.run = result.run.model_copy(update={"classes": result.run.classes[:classes]})
    return show_result(user, user.add_image(stack), result)


@pytest.fixture
def fused(user):
    """Two nuclei that are taken for one in frames 1 to 3."""
    return open_drawn(user, [PAIR, FUSED, FUSED, FUSED, PAIR], [None, None, 1, 3, 4, 5, 5])


def click(user, label, *modifiers):
    user.click(user.result.objects, place_of(user.result.document.result, label), *modifiers)


def counts(user):
    return user.result.document.objects.groupby("t").size().tolist()


def test_the_queue_leads_to_a_fault_that_one_key_mends_through_time(user, fused):
    document, tools = user.result.document, fused.queue
    assert tools.next.text() == "Next (1 left)"
    user.canvas.setFocus()
    user.key("N")
    assert document.selection == (2,)
    assert "one frame" in fused.hint.text()
    assert [picture.title for picture, _ in fused.review.tiles()] == ["xy", "zy", "xz", *"012"]
    user.click_close_up(fused.review, "1")
    assert (document.selection, user.viewer.dims.current_step[:2]) == ((3,), (1, 10))
    user.key("Shift+S")
    assert counts(user) == [2] * 5
    assert document.objects["track_id"].nunique() == 2
    assert tools.next.text() == "Next (0 left)"
    user.key("Shift+M")
    assert counts(user) == [1] * 5
    user.key("Ctrl+Z")
    user.key("Ctrl+Z")
    assert counts(user) == [2, 1, 1, 1, 2]

    user.key("N")
    user.key("Return")
    assert document.row(2)["checked"]
    assert "Nothing is left" in fused.hint.text()


def test_divisions_move_and_tracks_are_classed_linked_and_deleted(user):
    dock = open_drawn(user, [FUSED] * 3 + [PAIR] * 2, [None, 1, 2, 3, 3, 4, 5], classes=2)
    view = user.result
    user.choose(dock.colouring, "class, a layer each")
    assert (list(view.classes.by_name), view.objects.visible) == (["a"], False)
    click(user, 2)
    user.key("D")
    assert counts(user) == [1, 2, 2, 2, 2]
    click(user, 4)
    user.key("D")
    assert counts(user) == [1, 1, 1, 2, 2]
    click(user, 6)
    user.key("Ctrl+2")
    assert view.classes.by_name["b"] in user.viewer.layers
    assert view.classes.by_name["b"].features["label"].tolist() == [4, 6]
    user.key("U")
    assert pd.isna(view.document.row(6)["parent_label"])
    user.tab(dock.tabs, "Review")
    user.click_close_up(dock.review, "3", modifiers=SHIFT)
    user.key("L")
    assert view.document.row(6)["parent_label"] == 4

    menu = dock.corrections.along.menu()

    def choose_delete():
        entry = next(action for action in menu.actions() if action.text().startswith("Delete"))
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(entry).center())

    click(user, 6)
    QTimer.singleShot(50, choose_delete)
    user.press(dock.corrections.along)
    user.wait_until(lambda: counts(user) == [1] * 5 and not view.busy)
    assert [layer.name[:2] for layer in user.viewer.layers] == ["im", "ob", "a ", "ou", "tr", "se"]


def test_seeds_are_drawn_and_can_be_set_from_the_side(user):
    stacked = discs((6, 20, 20), (15, 20, 20), radius=6, shape=SHAPE)
    dock = open_drawn(user, [stacked > 0] * 2, [None, 1])
    view = user.result
    user.tab(dock.tabs, "Review")
    click(user, 1)
    assert SEED not in view.selection.layer.data[0]
    user.click_close_up(dock.review, "xz", down=0.38)
    user.click_close_up(dock.review, "xz", down=0.62, modifiers=SHIFT)
    assert [view.selection.layer.data[0][seed] for seed in view.document.seeds] == [SEED, SEED]
    user.key("S")
    assert sorted(view.document.objects.query("t == 0")["z"]) == pytest.approx([6, 15], abs=0.6)


def test_no_edit_hits_an_object_that_is_not_on_show(user):
    dock = open_drawn(user, [PAIR] * 3, [None, None, 1, 2, 3, 4], classes=2)
    view, viewer = user.result, user.viewer
    user.canvas.setFocus()
    viewer.dims.ndisplay = 3
    user.key("Del")
    viewer.dims.ndisplay = 2
    assert not view.document.selection
    for look_away in (
        lambda: viewer.dims.set_current_step(0, 2),
        lambda: viewer.dims.set_current_step(1, 0),
        lambda: setattr(viewer.scene.camera, "center", (500, 500)),
        lambda: view.show(False),
    ):
        click(user, 1)
        look_away()
        user.key("Del")
        assert (counts(user), dock.hint.is_error) == ([2, 2, 2], True)
        assert not view.out_of_sight([1])
    longer = viewer.add_labels(np.zeros((6, *SHAPE), np.uint8))
    viewer.dims.set_current_step(0, 5)
    assert view.out_of_sight([5]) == [5]
    viewer.layers.remove(longer)
    click(user, 5, SHIFT)
    user.key("Del")
    user.key("Del")
    assert counts(user) == [2, 2, 2]
    assert "1 of the 2" in dock.hint.text()
    user.press(dock.editing.go_ahead)
    assert not dock.editing.go_ahead.isVisible()
    assert counts(user) == [1, 2, 1]


def test_a_cell_and_its_track_share_a_colour_and_far_tracks_are_hidden(user):
    apart = discs((4, 20, 12), (16, 20, 50), radius=4, shape=SHAPE)
    dock = open_drawn(user, [apart] * 3, [None, None, 1, 2, 3, 4])
    view = user.result
    click(user, 5)
    outlined = view.selection.layer.data[2, 4] > 0
    assert 0 < outlined.sum() < (apart[4] == 1).sum()
    colours = np.array([view.objects.get_color(label)[:3] for label in (1, 3, 5, 2, 4, 6)])
    assert len(np.unique(colours[:3], axis=0)) == 1 < len(np.unique(colours, axis=0))
    np.testing.assert_allclose(view.tracks.layer.track_colors[:, :3], colours, atol=1e-6)
    assert view.tracks.layer.track_colors[:, 3].tolist() == [1, 1, 1, 0, 0, 0]
    user.choose(dock.colouring, "lineage")
    user.choose(dock.colouring, "confidence")
    assert len({tuple(view.objects.get_color(label)) for label in range(1, 7)}) == 1

    user.viewer.dims.ndisplay = 3
    user.settle()
    assert view.tracks.layer.track_colors[:, 3].all()
    assert 0 < np.count_nonzero(view.selection.layer.data[2]) < np.count_nonzero(apart == 1) / 3


def test_a_crash_loses_no_edit(user, fused):
    click(user, 4)
    user.key("Shift+S")
    user.key("Del")
    objects, labels = user.result.document.objects, np.asarray(user.result.objects.data)
    fused.bring_to_front()
    assert not fused.offer.isVisible(), "work that is open must not be offered"
    # What a killed program leaves behind is what is on the disk now.
    (place,) = recovery_folder(KIND).iterdir()
    shutil.copytree(place, left := place.with_name("left"), ignore=shutil.ignore_patterns(LOCK))
    user.key("Ctrl+Z")
    user.key("Ctrl+Z")
    assert not place.exists()
    user.viewer.layers.remove((view := user.result).objects)
    user.wait_until(lambda: not view.busy)  # Closing tidies the folder once more.
    left.rename(place)
    user.close(fused)

    dock = user.open("Results")
    user.press(dock.offer.resume)
    pd.testing.assert_frame_equal(user.result.document.objects, objects, check_like=True)
    np.testing.assert_array_equal(user.result.objects.data, labels)
