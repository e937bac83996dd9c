import numpy as np
import pytest
from matplotlib.figure import Figure

import cellsieve
from cellsieve.plots.demograph import plot_demograph
from cellsieve.plots.drawing.data import plotted_data
from cellsieve.plots.kymograph import plot_kymograph
from cellsieve.plots.signals import plot_foci_map, plot_track_signal


def drawn(plot, *arguments, **options):
    ax = Figure().add_subplot()
    plot(ax, *arguments, **options)
    return ax, plotted_data(ax)


@pytest.fixture(scope="module")
def divided():
    """A dark rod that divides in the third of four frames, with a focus at each outer end."""
    labels, signal = np.zeros((4, 40, 90), np.uint32), np.zeros((4, 40, 90))
    labels[:2, 16:25, 15:75], labels[2:, 16:25, 15:43], labels[2:, 16:25, 46:75] = 1, 2, 3
    y, x = np.indices((40, 90))
    signal += sum(300 * np.exp(-((y - 20) ** 2 + (x - end) ** 2) / 3.4) for end in (19, 70))
    pixels = np.stack([500 - 200.0 * (labels > 0), 100 + 50 * (labels > 0) + signal], axis=1)
    pixels += np.random.default_rng(0).normal(0, 2, pixels.shape)
    stack = cellsieve.Stack(pixels, "TCYX", channel=0, channel_names=("phase", "GFP"))
    return cellsieve.measure(stack, labels, track=True, measurements="rod"), stack


@pytest.fixture(scope="module")
def analysed(divided):
    result = divided[0].view()
    cellsieve.analyse(result, divided[1], foci=1, profiles=True)
    return result


def test_a_demograph_pools_conditions_with_the_old_pole_left(analysed):
    runs = [analysed.run.model_copy(update={"groups": {"condition": c}}) for c in ("WT", "$x")]
    ax, table = drawn(plot_demograph, [analysed.view(run=run) for run in runs])
    assert "old pole left" in ax.get_xlabel()
    assert "GFP" in ax.images[0].colorbar.ax.get_ylabel()
    assert [text.get_text() for text in ax.get_yticklabels()] == ["WT", "$x"]
    peaks = table.sort_values("relative_corrected_mean_c1").groupby("row").last()
    np.testing.assert_allclose(peaks["from_midcell_px"], [-10] * 8, atol=1.5)


def test_a_demograph_does_not_pass_phase_contrast_off_as_a_signal(divided):
    stack = cellsieve.Stack(divided[1].data[:, 0], "TYX")
    result = cellsieve.measure(stack, divided[0], measurements="rod")
    assert "relative_width_px" in drawn(plot_demograph, result, stack)[1]
    assert (drawn(plot_demograph, result, stack, 0)[1]["relative_corrected_mean_c0"] < 0).all()
    with pytest.raises(cellsieve.InputError, match="no channel 1"):
        drawn(plot_demograph, result, stack, 1)


def test_a_kymograph_follows_a_cell_back_through_its_mother(divided, analysed):
    track = analysed.objects.sort_values("x")["track_id"].iloc[-1]
    _, stored = drawn(plot_kymograph, analysed, track=track)
    _, measured = drawn(plot_kymograph, *divided, track=track)
    for table, side in ((stored, -1), (measured, 1)):
        assert table.groupby("time_frames")["track_id"].first().tolist() == [1, 1, track, track]
        last = table[table["time_frames"] == 3].sort_values("corrected_mean_c1").iloc[-1]
        assert last["from_midcell_px"] == pytest.approx(10 * side, abs=1.5)


def test_a_map_of_foci_and_the_signal_along_tracks(analysed):
    _, foci = drawn(plot_foci_map, analysed)
    assert len(foci) == 8
    _, counts = drawn(plot_track_signal, analysed, "foci_c1")
    assert counts["foci_c1"].tolist() == [2, 2, 1, 1, 1, 1]
    signals = cellsieve.track_signals(analysed)
    np.testing.assert_array_equal(signals["age_frames"], [np.nan, np.nan, 0, 1, 0, 1])
    cycles = cellsieve.cell_cycles(analysed)
    np.testing.assert_array_equal(cycles["division_foci_c1"], [2, np.nan, np.nan])
    np.testing.assert_array_equal(cycles["birth_foci_c1"], [np.nan, 1, 1])


def test_of_very_many_tracks_some_are_drawn_and_all_are_saved(divided, monkeypatch):
    monkeypatch.setattr("cellsieve.plots.signals.MOST_LINKS", 3)
    result, _ = divided
    ax, table = drawn(plot_track_signal, result, "length_px")
    assert ax.get_legend().get_texts()[0].get_text() == "2 random tracks"
    assert len(table) == len(result.objects) == 6
