import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import cellsieve
from cellsieve.plots.drawing.colouring import colouring
from cellsieve.plots.drawing.data import plotted_data
from cellsieve.plots.tree import FLAG_COLOUR, plot_lineage_tree


@pytest.fixture
def result():
    result = cellsieve.simulate_colony(1, shape=(128, 128), cells=12, founders=3, frames=12).truth
    result.objects = cellsieve.rebuild_lineage(result.objects, result.run.geometry)
    return result


def tree(result, *arguments, **options):
    ax = Figure().add_subplot()
    plot_lineage_tree(ax, result, *arguments, **options)
    return ax


def test_the_tree_is_coloured_by_any_column(result):
    ax = tree(result, "x")
    assert plotted_data(ax)["x"].equals(result.objects["x"])
    painted = colouring(result, "x")
    assert {painted.palette[n] for n in painted.places} <= {to_hex(n.get_color()) for n in ax.lines}
    assert np.all(np.diff(painted.places[np.argsort(result.objects["x"].to_numpy())]) >= 0)
    with pytest.raises(cellsieve.InputError, match="no column 'nothing'"):
        tree(result, "nothing")


def test_an_edit_changes_neither_the_colours_nor_the_order_of_other_tracks(result):
    before, colours = plotted_data(tree(result)), colouring(result, "track").places
    assert (before.assign(colour=colours).groupby("track_id")["colour"].nunique() == 1).all()
    # Cutting the top family down to size would send it below the others.
    top = before[before["parent_label"].notna()].sort_values(["track_id", "label"])
    founder = before.loc[result.objects["t"] == 0].nsmallest(1, "height")["track_id"].item()
    mother = before["label"][before["track_id"] == founder].max()
    daughter = top["label"][top["parent_label"] == mother].iloc[0]
    result.objects = cellsieve.unlink(result.objects, result.run.geometry, daughter)
    ax, last = tree(result, like=before), result.objects["t"] == result.objects["t"].max()
    assert plotted_data(ax)["height"][last].rank().equals(before["height"][last].rank())
    assert (
        not plotted_data(tree(result))["height"][last].rank().equals(before["height"][last].rank())
    )
    others = before["track_id"].isin(before["track_id"][result.objects["t"] == 0])
    np.testing.assert_array_equal(colouring(result, "track").places[others], colours[others])


def test_open_flags_are_marked(result):
    flags = np.where(result.objects["label"].isin([5, 9]), "jump", "")
    result.objects = result.objects.assign(flag=flags, flag_checked=result.objects["label"] == 9)
    ax = tree(result)
    (marks,) = (line for line in ax.lines if line.get_color() == FLAG_COLOUR)
    assert marks.get_ydata().tolist() == plotted_data(ax).query("label == 5")["height"].tolist()


def test_tracks_are_numbered_where_there_is_room(result, monkeypatch):
    canvas, written = FigureCanvasAgg(tree(result).figure), []
    monkeypatch.setattr(canvas.get_renderer(), "draw_text", lambda *a, **_: written.append(a[3]))
    canvas.draw()
    assert set(written) >= set(map(str, result.objects["track_id"]))
