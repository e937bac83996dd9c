import numpy as np
import pandas as pd
import pytest
import tifffile
from qtpy.QtCore import QPoint
from widgets.true_results import place_of, show_result, true_result
from widgets.user import CONTROL, SHIFT, plot_position

import cellsieve
from cellsieve.engine.edit.editor import Editor
from cellsieve.io.results.folder import read_result
from cellsieve.widgets.docks import find_dock


@pytest.fixture
def nuclei(user, embryo):
    return show_result(user, user.add_image(embryo.stack), true_result(embryo))


@pytest.fixture
def cells(user, sparse):
    return show_result(user, user.add_image(sparse.stack), true_result(sparse))


def click(user, label, *modifiers):
    user.click(user.result.objects, place_of(user.result.document.result, label), *modifiers)


def assert_all_agree(dock):
    """The layers, their features and the table tell one story; return that table."""
    view = dock.view
    objects, labels = view.document.result.objects, np.asarray(view.objects.data)
    np.testing.assert_array_equal(labels, view.document.result.labels)
    present, voxels = np.unique(labels[labels > 0], return_counts=True)
    assert list(present) == list(objects["label"]) == list(view.objects.features["index"])
    assert sorted(dock.table.model.labels) == list(present)
    size = objects.filter(regex="^(volume|area)").iloc[:, 0]
    np.testing.assert_allclose(size, voxels * np.prod(view.document.result.run.geometry.spacing))
    for name, layer in view.classes.by_name.items():
        assert set(np.unique(layer.data)) - {0} == set(objects["label"][objects["class"] == name])
    return objects.set_index("label")


def test_selection_is_linked_both_ways(user, nuclei, embryo):
    view, table = user.result, nuclei.table
    click(user, 2)
    click(user, 3, SHIFT)
    assert view.document.selection == (2, 3)
    assert table.model.selected == {2, 3}
    outlined = view.objects.data[0][view.selection.layer.data[0] > 0]
    assert set(outlined) == {2, 3}
    click(user, 2, CONTROL)
    assert view.document.selection == (3,)

    last = len(view.document.objects)
    user.click_item(table.view, last - 1)
    assert view.objects.selected_label == last
    assert last in view.objects.data[tuple(user.viewer.dims.current_step[:2])]
    user.key("Up")
    assert view.document.selection == (last - 1,)
    user.click_item(table.view, last - 4, SHIFT)
    assert len(view.document.selection) == 3
    view.objects.selected_label = 5
    assert table.model.selected == {5}
    user.key("N")
    assert view.document.row(*view.document.selection)["confidence"] == min(
        view.document.objects["confidence"]
    )
    user.key("Esc")
    assert not view.document.selection


def test_the_table_sorts_and_filters(user, nuclei):
    table, objects = nuclei.table, user.result.document.objects
    header, column = table.view.horizontalHeader(), table.model.names.index("confidence")
    for _ in range(2):
        user.click_in(header.viewport(), QPoint(header.sectionViewportPosition(column) + 20, 8))
    by_confidence = objects.sort_values("confidence", ascending=False)
    assert list(table.model.labels) == list(by_confidence["label"])
    user.type(table.filter, "inter, t <= 5 and conf > 0.7")
    wanted = by_confidence.query("`class` == 'interphase' and t <= 5 and confidence > 0.7")
    assert list(table.model.labels) == list(wanted["label"])
    user.type(table.filter, "nothing > 1")
    assert "“nothing”" in nuclei.hint.text()
    user.type(table.filter, "")
    user.choose(table.scope, "this frame")
    user.viewer.dims.set_current_step(0, 2)
    assert set(table.model.labels) == set(objects["label"][objects["t"] == 2])
    user.choose(table.scope, "to check")
    assert set(table.model.labels) == set(objects["label"][objects["doubtful"]])


def test_objects_are_selected_in_plots(user, nuclei):
    plots, figure, document = nuclei.plots, nuclei.plots.figure, user.result.document
    objects = document.objects
    user.tab(nuclei.tabs, "Plots")
    minutes = document.result.run.geometry.interval_s / 60
    user.click_in(figure, plot_position(figure, 9 * minutes, 1))
    assert user.viewer.dims.current_step[0] == 9

    user.choose(plots.kind, "scatter")
    least = objects.loc[objects["confidence"].idxmin()]
    user.click_in(figure, plot_position(figure, least["volume_um3"], least["confidence"]))
    assert document.selection == (least["label"],)
    assert user.viewer.dims.current_step[0] == least["t"]

    user.choose(plots.kind, "histogram")
    user.choose(plots.across, "t")
    user.drag_in(figure, plot_position(figure, 1.5, 1), plot_position(figure, 3.5, 2))
    assert set(document.selection) == set(objects["label"][objects["t"].isin((2, 3))])
    user.click_in(figure, plot_position(figure, 6.2, 1))
    assert 6 in set(objects["t"][objects["label"].isin(document.selection)]) <= {6, 7}


def test_corrections_in_3d_keep_everything_in_step_and_undo(user, nuclei):
    view, start = user.result, assert_all_agree(nuclei)
    before = np.asarray(view.objects.data)
    click(user, 1)
    user.key("S")
    assert set(np.unique(view.selection.layer.data[0])) == {0, 1, 2}, "the cut must be visible"
    assert len(assert_all_agree(nuclei)) == len(start) + 1
    user.press(nuclei.corrections.merge)
    user.key("2")
    assert assert_all_agree(nuclei).loc[1, "class"] == view.document.class_names[1]

    place = place_of(view.document.result, 2)
    user.viewer.dims.ndisplay = 3
    click(user, 2)
    user.key("Del")
    assert 2 not in assert_all_agree(nuclei).index
    user.key("A")
    user.click(view.objects, place)
    assert not view.classes.outlines.visible
    user.viewer.dims.ndisplay = 2
    user.settle()
    assert view.classes.outlines.visible
    view.classes.outlines.visible = False
    assert view.document.selection == (view.objects.data[place],)
    assert len(assert_all_agree(nuclei)) == len(start)

    for _ in range(5):
        user.key("Ctrl+Z")
    pd.testing.assert_frame_equal(assert_all_agree(nuclei), start)
    np.testing.assert_array_equal(view.objects.data, before)
    assert not view.classes.outlines.visible, "the user hid them"
    user.press(nuclei.corrections.redo)
    assert len(assert_all_agree(nuclei)) == len(start) + 1


def test_a_split_follows_the_clicks_and_the_brush_is_measured(user, cells):
    view, start = user.result, assert_all_agree(cells)
    voxels = np.argwhere(view.objects.data[...] == 1)
    ends = voxels[[len(voxels) // 6, len(voxels) // 2, -len(voxels) // 6]]
    for end in ends:
        user.click(view.objects, end, SHIFT)
    user.press(cells.corrections.split)
    assert len({int(view.objects.data[tuple(end)]) for end in ends}) == 3

    click(user, 2)
    user.press(cells.corrections.brush)
    place = place_of(view.document.result, 2)
    user.drag(view.objects, place, np.add(place, np.sign(np.subtract(80, place)) * (14, 3)))
    assert assert_all_agree(cells).loc[2, "area_um2"] > start.loc[2, "area_um2"]
    user.key("Ctrl+Z")
    assert assert_all_agree(cells).loc[2, "area_um2"] == start.loc[2, "area_um2"]

    # With the dock closed, and from a script, paint still reaches the table.
    user.close(cells)
    view.objects.fill(place, 0)
    user.settle()
    assert 2 not in assert_all_agree(user.open("Results")).index


def test_corrections_become_samples(user, cells):
    click(user, 4)
    user.press(cells.corrections.delete)
    click(user, 5)
    user.key("S")
    user.press(cells.outputs.teach)
    model = find_dock(user.viewer, "Train").training.model
    assert model.settings.method == "mamle"
    assert sorted(str(sample.class_name) for sample in model.samples) == ["None", "cell", "cell"]


def test_next_goes_by_confidence_and_passes_over_the_checked(user, cells):
    document, tools = user.result.document, cells.queue
    least, second, third = document.objects.sort_values("confidence")["label"][:3]
    click(user, second)
    user.press(tools.check)
    user.key("N")
    assert document.selection == (least,)
    assert document.row(least)["doubtful"]
    user.key("C")
    assert tools.check.isChecked()
    assert document.row(least)[["checked", "doubtful"]].tolist() == [True, False]
    user.key("N")
    assert (document.selection, tools.check.isChecked()) == ((third,), False)
    click(user, second)
    user.press(tools.check)
    user.key("N")
    assert document.selection == (second,)


def test_a_reopened_result_teaches_from_its_own_channel(user, rods, tmp_path):
    channels = np.stack([rods[:2], np.ones_like(rods[:2])], axis=1)
    tifffile.imwrite(path := tmp_path / "two.tif", channels, metadata={"axes": "TCYX"})
    result = cellsieve.mamle(path, channel=0)
    Editor(result, cellsieve.open_image(path)).delete([1])
    cellsieve.write_result(result, tmp_path / "two")
    user.viewer.open(tmp_path / "two", plugin="napari-cellsieve")
    user.settle()
    dock = find_dock(user.viewer, "Results")
    user.viewer.layers.selection.active = user.viewer.layers["two channel 1"]
    user.press(dock.outputs.teach)
    train = find_dock(user.viewer, "Train")
    (sample,) = train.training.model.samples
    assert (sample.class_name, sample.image) == (None, train.picker.image.stack.name)
    assert sample.crop.std() > 0
    assert train.picker.image.stack.channel == user.open("MAMLE").picker.image.stack.channel == 0

    user.open("Results")
    user.viewer.dims.set_current_step(0, 1)
    user.press(dock.outputs.teach_frame)
    objects, (box,) = user.result.document.objects, train.training.model.boxes
    assert (objects["checked"] == (objects["t"] == 1)).all()
    assert (box.t, len(box.class_names)) == (1, objects["checked"].sum())


def test_lineages_are_tracked_clicked_edited_and_exported(user, nuclei, tmp_path):
    view, lineage = user.result, nuclei.lineage
    user.tab(nuclei.tabs, "Lineage")
    user.press(lineage.track)
    assert view.tracks.layer in user.viewer.layers, nuclei.hint.text()
    graph, parents = dict(view.tracks.layer.graph), view.document.objects["parent_label"]
    mother = int(parents.value_counts().idxmax())
    first, second = view.document.objects["label"][parents.isin([mother])]

    minutes = view.document.result.run.geometry.interval_s / 60
    user.click_in(lineage.figure, plot_position(lineage.figure, 11 * minutes, 0))
    assert view.document.row(*view.document.selection)["t"] == 11
    assert user.viewer.dims.current_step[0] == 11

    click(user, second)
    user.press(lineage.unlink)
    assert len(view.tracks.layer.graph) == len(graph) - 2
    click(user, mother, SHIFT)
    user.press(lineage.link)
    assert view.document.row(second)["track_id"] == view.document.row(mother)["track_id"]
    click(user, first, SHIFT)
    user.press(lineage.divide)
    assert view.tracks.layer.graph == graph

    entries = {action.text(): action for action in nuclei.outputs.export.menu().actions()}
    user.press_and_choose(entries["Cell cycles (CSV)…"], tmp_path / "cycles.csv")
    assert len(pd.read_csv(tmp_path / "cycles.csv")) == len(np.unique(view.tracks.layer.data[:, 0]))
    user.press_and_choose(entries["Cell Tracking Challenge…"], tmp_path / "ctc")
    assert len(list((tmp_path / "ctc").rglob("*.tif"))) == 12
    user.press_and_choose(entries["GEFF…"], tmp_path / "ctc")
    assert "already exists" in nuclei.hint.text()
    user.press_and_choose(nuclei.outputs.report, tmp_path / "report.html")
    assert "embryo" in (tmp_path / "report.html").read_text(encoding="utf-8")

    for _ in range(4):
        user.key("Ctrl+Z")
    assert view.tracks.layer is None


def test_a_saved_result_reopens_as_it_was(user, rods_file, tmp_path):
    user.viewer.open(rods_file, plugin="napari-cellsieve")
    mamle = user.open("MAMLE")
    user.press(mamle.frames.track)
    user.press(mamle.run)
    user.press(mamle.inspect)
    dock = user.open("Results")
    click(user, 1)
    user.key("Del")
    (tmp_path / "rods").mkdir()
    user.press_and_choose(dock.outputs.save, tmp_path)
    assert dock.outputs.save.text() == "Saved"
    objects, labels = assert_all_agree(dock), np.asarray(user.result.objects.data)
    looks = {layer.name: (tuple(layer.scale), layer.visible) for layer in user.viewer.layers}
    user.viewer.layers.clear()
    user.close(dock)

    user.viewer.open(tmp_path / "rods-2", plugin="napari-cellsieve")
    user.settle()
    dock = find_dock(user.viewer, "Results")
    pd.testing.assert_frame_equal(assert_all_agree(dock), objects, rtol=1e-5)
    np.testing.assert_array_equal(user.result.objects.data, labels)
    assert {each.name: (tuple(each.scale), each.visible) for each in user.viewer.layers} == looks
    click(user, 2)
    user.key("Del")
    user.press(dock.outputs.save)
    np.testing.assert_array_equal(read_result(tmp_path / "rods-2").labels, user.result.objects.data)
    assert not dock.offer.isVisible()


def test_unsaved_corrections_outlive_their_layers(user, cells, tmp_path):
    click(user, 1)
    user.key("Del")
    view = user.result
    user.viewer.layers.remove(view.objects)
    user.wait_until(lambda: not view.busy and cells.offer.isVisible())
    assert len(user.viewer.layers) == 1
    assert "No results" in cells.hint.text()

    user.press(cells.offer.resume)
    click(user, 2)
    user.key("Del")
    assert list(assert_all_agree(cells).index) == list(range(3, 11))
    user.press_and_choose(cells.outputs.save, tmp_path)
    assert len(read_result(tmp_path / "colony").objects) == 8
    assert not list((tmp_path / "home").rglob("*.tif"))
