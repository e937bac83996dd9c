from unittest.mock import patch

import numpy as np
import pytest
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QApplication, QColorDialog, QMessageBox
from widgets.true_results import place_of

from cellsieve.io.model_file import read_model


@pytest.fixture
def train(user, embryo):
    """The dock on a scaled and shifted embryo."""
    user.add_image(embryo.stack, translate=(0, 5, -30, 40))
    user.canvas.setFocus()  # The keys must work though the focus never moves.
    return user.open("Train")


def click(user, embryo, label, **options):
    place = place_of(embryo.truth, label)
    user.click(user.viewer.layers[0], place, **options)
    return place


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def test_a_click_is_outlined_adjusted_accepted_and_undone(user, train, embryo):
    place, layers = click(user, embryo, 1), train.layers
    proposed = layers.outline.data[0] > 0
    assert overlap(proposed, embryo.truth.movie.frame(0) == 1) > 0.4
    np.testing.assert_array_equal(layers.clicks.data, [place])
    assert layers.clicks.get_value(user.viewer.cursor.position, world=True) == 0

    user.key("+")
    assert layers.outline.data[0].sum() > proposed.sum()
    user.press(train.tools.tighten)
    np.testing.assert_array_equal(layers.outline.data[0], proposed)

    user.key("3")
    user.key("Return")
    (sample,) = train.training.model.samples
    assert (sample.class_name, sample.point) == ("metaphase", place[1:])
    np.testing.assert_array_equal(layers.samples.data[0], 3 * proposed)
    assert not layers.outline.data[0].any()
    assert train.classes.table.item(2, 2).text() == "1"
    assert layers.outline.mode == "pan_zoom", "3 is also napari's key for the polygon tool"
    assert layers.preview.data[0].any()

    user.key("Ctrl+Z")
    assert (len(train.training.model.samples), len(layers.clicks.data)) == (0, 0)
    assert not layers.preview.data[0].any()
    user.key("Ctrl+Shift+Z")
    assert train.tabs.gallery.thumbnails.count() == 1


def test_keys_typed_ahead_of_the_outlines_are_not_lost(user, train, embryo):
    for label, key in ((1, "Return"), (2, "X"), (3, "Esc"), (3, "Return")):
        click(user, embryo, label, settle=False)
        user.key(key, settle=False)
    user.settle()
    names = [sample.class_name for sample in train.training.model.samples]
    assert names == ["interphase", None, "interphase"]


def test_dragging_pans_and_proposes_nothing(user, train, embryo):
    place, camera = place_of(embryo.truth, 1), user.viewer.scene.camera
    before = camera.center
    user.drag(user.viewer.layers[0], place, np.add(place, (0, 0, 10, 10)))
    assert camera.center != before
    assert not train.tools.outliner.is_open


def test_a_brushed_outline_is_used_as_drawn(user, train, embryo):
    place = click(user, embryo, 1)
    proposed = train.layers.outline.data[0]
    user.press(train.tools.brush)
    assert train.layers.outline._overlays["polygon"].visible, "it waits for a tool to be picked"
    user.drag(train.layers.outline, place, (*place[:2], 48, 2))
    user.key("Ctrl+Z")
    np.testing.assert_array_equal(train.layers.outline.data[0], proposed)
    user.drag(train.layers.outline, place, (*place[:2], 48, 93))
    drawn = train.layers.outline.data[0]
    assert drawn.sum() > proposed.sum()
    user.press(train.tools.accept)
    np.testing.assert_array_equal(train.layers.samples.data[0], drawn)
    assert not train.tools.brush.isChecked()


def test_a_nucleus_is_clicked_in_the_3d_view(user, train, embryo):
    user.viewer.dims.ndisplay = 3
    user.viewer.scene.camera.angles = (10, 20, 15)
    click(user, embryo, 2)
    assert embryo.truth.movie.frame(0)[train.tools.outliner.proposed.point] == 2


def test_the_gallery_leads_to_samples_of_several_images(user, train, embryo):
    last = int(embryo.truth.objects["label"].max())
    click(user, embryo, last)
    user.key("Return")
    user.viewer.layers[0].name = "renamed"
    second = user.add_image(embryo.stack, name="second")
    user.settle()
    user.click(second, place_of(embryo.truth, 1))
    user.key("Return")
    assert [sample.image for sample in train.training.model.samples] == ["embryo", "second"]

    user.click_item(train.tabs.gallery.thumbnails, 0)
    assert train.picker.layer.name == "renamed"
    assert user.viewer.dims.current_step[0] == 11
    assert "size:" in train.tabs.gallery.descriptors.toPlainText()
    assert not second.visible, "it would hide the sample's own image"
    user.choose(train.tabs.gallery.kind, "anaphase")
    assert train.training.counts["anaphase"] == 1
    user.press(train.tabs.gallery.remove)
    assert [sample.image for sample in train.training.model.samples] == ["second"]


def test_accept_is_offered_only_while_the_outline_is_on_show(user, train, embryo):
    click(user, embryo, 1)
    user.viewer.dims.set_current_step(0, 5)
    assert not train.tools.accept.isEnabled()
    user.key("Return")
    assert (user.viewer.dims.current_step[0], train.training.model.samples) == (0, ())
    user.press(train.tools.accept)
    assert len(train.training.model.samples) == 1


def test_classes_and_their_rules_are_edited(user, train, embryo, monkeypatch):
    user.key("2")
    click(user, embryo, 1)
    user.key("Return")
    user.press(train.classes.rename)
    user.type(QApplication.focusWidget(), "<b>1x+")
    kind = train.training.model.classes[1]
    assert kind.may_not_contain == ("<b>1x+", "metaphase")
    assert train.training.counts == {"<b>1x+": 1}

    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor("#ff0000"))
    user.press(train.classes.recolour)
    assert tuple(train.layers.samples.get_color(2)) == (1, 0, 0, 1)

    user.tab(train.tabs, "Sizes")
    least, most = train.tabs.rules.sizes["size_first"]
    user.type(least, "900")
    user.type(most, "100")
    assert train.hint.is_error
    user.type(most, "5000")
    user.press(train.tabs.rules.excluded["interphase"])
    kind = train.training.model.classes[1]
    assert (kind.size_first, kind.may_not_contain[0]) == ((900, 5000), "interphase")

    user.press(train.classes.add)
    user.type(QApplication.focusWidget(), "metaphase")
    assert "already" in train.hint.text()
    user.click_item(train.classes.table, 1)
    user.press(train.classes.remove)
    assert train.training.names == ["interphase", "metaphase", "anaphase", "telophase", "class 6"]
    assert not train.training.model.samples
    user.press(train.tools.undo)
    user.press(train.classes.merge)
    assert train.training.counts == {"nucleus": 1}


def test_next_doubtful_offers_the_least_certain_object(user, train, embryo_model):
    train.use_model(embryo_model, None)
    user.tab(train.tabs, "Accuracy")
    assert sum(int(t.get_text()) for t in train.tabs.accuracy.picture.axes.texts) > 0
    labels, predictions = train.tools.preview.latest.found
    taught = {labels[s.point] for s in embryo_model.samples if s.t == train.tools.preview.latest.t}
    untaught = predictions.set_axis(predictions.index + 1).drop(list(taught), errors="ignore")
    user.key("N")
    offered = labels[train.tools.outliner.proposed.point]
    assert offered == untaught["confidence"].idxmin()
    assert train.classes.current == untaught.loc[offered, "class"]


def test_unsaved_work_outlives_the_dock_and_saved_work_loads(user, train, embryo, tmp_path):
    click(user, embryo, 1)
    user.key("Return")
    worker = train.files.worker
    user.close(train)
    user.wait_until(lambda: not worker.busy and len(user.viewer.layers) == 1)

    train = user.open("Train")
    user.press(train.files.offer.resume)
    assert len(train.training.model.samples) == 1
    user.press(train.new)
    with patch.object(QMessageBox, "question", return_value=QMessageBox.StandardButton.Cancel):
        user.press(train.files.offer.discard)
    user.press(train.files.offer.resume)
    user.press_and_choose(train.save, tmp_path / "model.json")
    assert len(read_model(tmp_path / "model.json").samples) == 1
    assert not list((tmp_path / "home").rglob("*.json"))

    user.press(train.new)
    assert not train.files.offer.isVisible()
    (tmp_path / "broken.json").write_text("{")
    user.press_and_choose(train.load, tmp_path / "broken.json")
    assert train.hint.is_error
    user.press_and_choose(train.load, tmp_path / "model.json")
    assert train.layers.samples.data[0].any()


def test_the_same_dock_trains_mamle_and_hands_the_model_on(user, sparse):
    train = user.open("Train")
    assert "Open an image" in train.hint.text()
    image = user.add_image(sparse.stack)
    user.choose(train.method, "MAMLE")
    for label in (1, 2, 3):
        user.click(image, place_of(sparse.truth, label))
        user.key("Return")
    user.press(train.run)
    mamle = user.open("MAMLE")
    assert mamle.models.selected.model is train.training.model
    assert not train.layers.samples.visible
    assert list(user.viewer.layers) == [*train.layers.all, image], "they would crowd the results"
    user.press(mamle.run)
    assert len(user.result.document.objects) == pytest.approx(10, abs=1)


def test_deleted_layers_come_back_and_a_deleted_image_takes_them_along(user, train, embryo):
    user.viewer.layers.remove(train.layers.outline)
    click(user, embryo, 1)
    assert train.layers.outline in user.viewer.layers
    user.viewer.layers.remove(user.viewer.layers[0])
    user.settle()
    assert not user.viewer.layers
    assert not train.tools.accept.isEnabled()
