from functools import partial

import numpy as np
import pandas as pd
import pytest
from drawn_movies import discs, family, from_labels, with_parents
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.text import Text

from cellsieve.engine.data.result import Result
from cellsieve.engine.data.stack import Stack
from cellsieve.plots.confusion import plot_confusion
from cellsieve.plots.counts import (
    class_counts,
    mitotic_index,
    plot_class_counts,
    plot_mitotic_index,
)
from cellsieve.plots.demograph import plot_demograph
from cellsieve.plots.durations import plot_phase_durations
from cellsieve.plots.measurements import plot_histogram, plot_scatter
from cellsieve.plots.overlay import overlay_picture, plot_overlay
from cellsieve.plots.tree import plot_lineage_tree

PLOTS = [
    plot_class_counts,
    plot_mitotic_index,
    partial(plot_histogram, column="y"),
    partial(plot_scatter, x="t", y="x"),
    plot_phase_durations,
    plot_lineage_tree,
    plot_demograph,
]
BAD_MATH = r"$\nonsense$"


def axes(background="white"):
    return FigureCanvasAgg(Figure((4, 3))).figure.add_subplot(facecolor=background)


def texts(ax):
    ax.figure.canvas.draw()
    shown = ax.findobj(Text) if ax.axison else ax.texts
    return [text for text in shown if text.get_visible() and text.get_text()]


@pytest.mark.parametrize("plot", PLOTS)
@pytest.mark.parametrize("background", ["white", "#262930"])
def test_text_stands_out_from_the_background(plot, background):
    ax = axes(background)
    plot(ax, family())
    contrasts = [np.mean(to_rgb(t.get_color())) - np.mean(to_rgb(background)) for t in texts(ax)]
    assert min(np.abs(contrasts)) > 0.6


@pytest.mark.parametrize("plot", PLOTS)
def test_an_empty_result_gets_a_note(plot):
    for result in Result(family().run), with_parents(discs([{}], method="mamle"), {}):
        ax = axes()
        plot(ax, result)
        assert len(texts(ax)) == 1


@pytest.mark.parametrize("frames", [1, 2])
def test_class_names_stay_text(frames):
    drawn = [{1: (20, 20, 5)}, {}][:frames]
    drawn[-1][2] = (60, 60, 5)
    ax = axes()
    plot_class_counts(ax, discs(drawn, classes={1: BAD_MATH, 2: "_hidden"}))
    assert {BAD_MATH, "_hidden"} <= {text.get_text() for text in texts(ax)}


def test_counts_include_blank_frames_and_the_index_leaves_out_debris():
    frames = [{1: (20, 20, 5), 2: (50, 50, 5), 3: (80, 80, 5)}, {}, {4: (20, 20, 5)}]
    result = discs(frames, classes={1: "interphase", 2: "metaphase", 3: "debris", 4: "interphase"})
    assert class_counts(result).sum(axis=1).tolist() == [3, 0, 1]
    np.testing.assert_array_equal(mitotic_index(result), [50, np.nan, 0])


def test_a_histogram_holds_every_object_or_says_how_many_it_leaves_out():
    result = from_labels(np.arange(1, 401).reshape(1, 20, 20))
    result.objects["size"] = np.append(np.linspace(1, 2, 398), [1e6, np.nan])
    ax = axes()
    plot_histogram(ax, result, "size")
    assert ax.patches[-1].get_data().values.sum() == 398
    assert ax.get_xlabel() == "Size; 1 beyond this range"


def test_a_click_on_a_scatter_finds_the_object_and_a_mark_rings_it():
    ax = axes()
    picker = plot_scatter(ax, family(), "t", "x")
    assert picker.nearest(6.1, 58) == 63
    picker.mark([63])
    assert ax.lines[-1].get_xydata().tolist() == [[6, 60]]


def test_the_tree_puts_each_mother_between_her_daughters():
    ax = axes()
    picker = plot_lineage_tree(ax, family())
    assert [picker.nearest(20, lane) for lane in range(3)] == [104, 105, 103]
    assert (picker.nearest(12, 0.5), picker.nearest(0, 1)) == (62, 1)
    colours = {line.get_color() for line in ax.lines if len(line.get_xdata())}
    assert {kind.colour for kind in family().run.classes} <= colours


def test_a_demograph_sorts_by_length_and_shows_a_bright_septum():
    labels, image = np.zeros((1, 60, 60), np.uint32), np.ones((1, 60, 60))
    labels[0, 10:51, 40:45], labels[0, 5:10, 5:26], image[0, 29:32] = 1, 2, 3
    ax = axes()
    plot_demograph(ax, from_labels(labels, "mamle"), Stack(image + labels.astype(bool), "TYX"))
    short, long = ax.images[0].get_array()
    assert short.count() == pytest.approx(long.count() / 2, rel=0.1)
    assert abs(long.argmax() - len(long) / 2) < 8
    assert np.ptp(short.compressed()) < 0.01


def test_a_confusion_matrix_shows_each_count():
    ax, names = axes(), ["a", BAD_MATH]
    plot_confusion(ax, pd.DataFrame([[9, 1], [0, 4]], names, names))
    assert BAD_MATH in [text.get_text() for text in texts(ax)]
    assert {t.get_position(): t.get_text() for t in ax.texts}[1, 0] == "1"


def test_an_overlay_outlines_by_class_and_has_a_scale_bar():
    result, image = family(), np.zeros((100, 100))
    picture = overlay_picture(result, result.movie.frame(0), image, 100)
    prophase = np.multiply(to_rgb(result.run.classes[1].colour), 255)
    np.testing.assert_allclose(picture[50, 45], prophase, atol=1)
    assert not picture[50, 50].any()
    ax = axes()
    plot_overlay(ax, result, 0, image)
    assert [text.get_text() for text in texts(ax)] == ["10 µm", "0 min"]
