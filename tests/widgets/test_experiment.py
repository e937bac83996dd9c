import numpy as np
import pandas as pd
import pytest
import tifffile
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication
from widgets.true_results import show_result, true_result
from widgets.user import plot_position

import cellsieve
from cellsieve.widgets.layers.placement import placement

SIDES = {"WT": (4, 5, 6), "ko": (6, 8, 9)}


@pytest.fixture
def rods(user, colony):
    return show_result(user, user.add_image(colony.stack), true_result(colony))


@pytest.fixture
def strains(user, tmp_path):
    """One of six saved results is open. Each has a square of its replicate's side, and a speck."""
    for strain, sides in SIDES.items():
        for day, side in enumerate(sides, 1):
            labels = np.zeros((32, 48), np.uint8)
            labels[4 : 4 + side, 4 : 4 + side], labels[20:23, 40:43] = 1, 2
            (folder := tmp_path / "raw" / strain / f"rep{day}").mkdir(parents=True)
            for name in ("a.tif", "a_masks.tif"):
                tifffile.imwrite(folder / name, labels)
    cellsieve.run_batch("measure", tmp_path / "raw", tmp_path / "out", labels=tmp_path / "raw")
    dock = user.open("Results")
    user.press_and_choose(dock.open, tmp_path / "out" / "WT_rep1_a")
    user.tab(dock.tabs, "Experiment")
    return dock


def counted(dock):
    return cellsieve.gated_objects(dock.view.document.result)


def export(user, dock, entry, path):
    entries = {action.text(): action for action in dock.outputs.export.menu().actions()}
    user.press_and_choose(entries[entry], path)


def test_a_dragged_range_becomes_a_gate_that_plots_obey_until_it_is_cleared(user, rods, tmp_path):
    plots, figure, objects = rods.plots, rods.plots.figure, rods.view.document.objects
    user.tab(rods.tabs, "Plots")
    offered = {plots.kind.itemText(place) for place in range(plots.kind.count())}
    assert {"demograph", "mitotic index"} & offered == {"demograph"}
    user.choose(plots.kind, "histogram")
    user.choose(plots.across, "t")
    user.drag_in(figure, plot_position(figure, 1.5, 1), plot_position(figure, 3.5, 2))
    user.press(plots.gate)
    assert set(counted(rods)["t"]) == {2, 3}
    user.press_and_choose(plots.save, tmp_path / "t.svg")
    assert pd.read_csv(tmp_path / "t.data.csv")["objects"].sum() == objects["t"].isin((2, 3)).sum()

    user.tab(rods.tabs, "Experiment")
    gate = rods.experiment.gate
    user.type(gate.rules, "class = dog")
    assert rods.hint.is_error
    assert set(counted(rods)["t"]) == {2, 3}
    user.type(gate.rules, "len > 3")
    assert gate.rules.text() == "length_um > 3"
    user.press_and_choose(gate.save, tmp_path / "gate.txt")
    user.type(gate.rules, "")
    assert len(counted(rods)) == len(objects)
    user.press_and_choose(gate.load, tmp_path / "gate.txt")
    gate.outside.trigger()
    assert set(rods.view.document.selection) == set(objects["label"][objects["length_um"] <= 3])


def test_shapes_and_paint_in_one_frame_are_regions_in_all(user, rods):
    view, gate, objects = rods.view, rods.experiment.gate, rods.view.document.objects
    user.tab(rods.tabs, "Experiment")
    # Its coordinates are micrometres, while the image's are pixels of a tenth of that.
    box = np.array([[0, 0], [0, 6.45], [13, 6.45], [13, 0]])
    user.viewer.add_shapes([box], shape_type="rectangle", name="left", units=view.objects.units[1:])
    user.choose(gate.region, "inside left")
    assert counted(rods).index.equals(objects.index[objects["x"] < 64.5])

    paint = np.zeros(view.layout.shape, np.uint8)
    paint[3, :64] = 1
    user.viewer.add_labels(paint, name="top", **placement(view.objects))
    user.choose(gate.region, "inside top")
    assert counted(rods).index.equals(objects.index[objects["y"] < 63.5])
    gate.show_region.trigger()
    assert user.viewer.layers["region"].data[:, :64].all()
    user.choose(gate.region, "the whole image")
    assert len(counted(rods)) == len(objects)


def test_saved_results_are_gated_compared_and_summed_up_together(user, strains, tmp_path):
    tab = strains.experiment
    assert strains.results.list.currentText() == "WT_rep1_a"
    assert (tab.table.rowCount(), tab.with_saved.text()) == (6, "With 5 saved results")
    user.type(tab.gate.rules, "area > 10")
    assert strains.outputs.save.text() == "Saved"
    assert pd.read_csv(tmp_path / "out" / "objects.csv")["in_gate"].tolist() == [True, False] * 6

    user.tab(strains.tabs, "Plots")
    user.choose(strains.plots.kind, "comparison")
    user.choose(strains.plots.control, "ko")
    user.press_and_choose(strains.plots.save, tmp_path / "f.pdf")
    drawn = pd.read_csv(tmp_path / "f.data.csv").query("mark == 'replicate mean'")
    assert drawn["area_px2"].tolist() == [36, 64, 81, 16, 25, 36]
    export(user, strains, "Summary tables…", tmp_path)
    assert set(pd.read_csv(tmp_path / "per_condition.csv")["control"].dropna()) == {"ko"}


def test_conditions_are_typed_or_read_from_a_sheet(user, strains, tmp_path):
    table = strains.experiment.table
    user.click_in(table.viewport(), table.visualItemRect(table.item(3, 1)).center())
    QTest.keyClicks(table, "x")
    user.type(QApplication.focusWidget(), "mock")
    run = cellsieve.read_result(tmp_path / "out" / table.item(3, 0).text()).run
    assert run.groups == {"condition": "mock", "replicate": "rep1"}

    (tmp_path / "sheet.csv").write_text("folder;condition\nWT;a\nko;b")
    user.press_and_choose(strains.experiment.sheet, tmp_path / "sheet.csv")
    assert set(pd.read_csv(tmp_path / "out" / "objects.csv")["condition"]) == {"a", "b"}


def test_the_frame_on_show_is_saved_as_an_overlay(user, rods, colony, tmp_path):
    user.look_at(rods.view.objects, (5, 0, 0))
    export(user, rods, "Overlay picture…", tmp_path / "o.svg")
    minutes = round(5 * colony.stack.interval_s / 60)
    assert f">{minutes} min" in (tmp_path / "o.svg").read_text("utf-8")
