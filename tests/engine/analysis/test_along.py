import numpy as np
import pandas as pd
import pytest

import cellsieve
from cellsieve.engine.analysis.poles import POLES

RADIUS = 30


def arc():
    """Half a ring of 30 pixels' radius, 10 wide, whose signal rises along it; and one focus."""
    y, x = np.indices((70, 100)) - np.reshape((15, 50), (2, 1, 1))
    angle = np.arctan2(y, -x) % (2 * np.pi)
    ends = np.hypot(y, abs(x) - RADIUS)
    labels = (np.where(y >= 0, abs(np.hypot(y, x) - RADIUS), ends) <= 5).astype(np.uint32)
    signal = 50 + labels * (100 + 100 * np.where(y >= 0, angle / np.pi, x > 0))
    focus = 400 * np.exp(-(np.hypot(y - 32 * 0.5**0.5, x + 32 * 0.5**0.5) ** 2) / 3.4)
    noise = np.random.default_rng(0).normal(0, 1, (2, *y.shape))
    return cellsieve.Stack(
        noise + np.array([signal, 50 + focus]), "CYX", (0.1, 0.1), channel=0
    ), labels


def test_a_profile_and_a_focus_follow_the_bend():
    stack, labels = arc()
    result = cellsieve.measure(stack, labels, measurements="rod")
    cellsieve.analyse(result, stack, foci=1, profiles=True)
    line = result.profiles
    assert np.ptp(line["from_midcell_um"]) == pytest.approx(0.1 * (np.pi * RADIUS + 10), rel=0.03)
    body = line[line["from_midcell_um"].abs() < 4]
    np.testing.assert_allclose(np.hypot(body["y"] - 15, body["x"] - 50), RADIUS, atol=0.6)
    np.testing.assert_allclose(body["width_um"], 1, atol=0.13)
    rising = 150 + 100 * body["from_midcell_um"] / (0.1 * np.pi * RADIUS)
    np.testing.assert_allclose(body["corrected_mean_c0"], rising, atol=2.5)
    np.testing.assert_allclose(result.objects[POLES], [[10, 20, 10, 80]], atol=1.3)
    (focus,) = result.foci.itertuples()
    assert focus.from_midcell_um == pytest.approx(-0.1 * np.pi * RADIUS / 4, abs=0.1)
    assert focus.across_um == pytest.approx(0.2, abs=0.05)
    assert focus.along == pytest.approx(0.27, abs=0.01)


def test_a_line_of_cells_keeps_its_oldest_poles_outermost():
    labels, parents = np.zeros((4, 30, 200), np.uint32), [None]
    for t in range(4):
        edges = np.linspace(4, 196, 2**t + 1).astype(int)
        for cell in range(2**t):
            labels[t, 10:18, edges[cell] + 1 : edges[cell + 1] - 1] = 2**t + cell
    parents += [label // 2 for label in range(2, 16)]
    stack = cellsieve.Stack(labels * 1.0, "TYX")
    result = cellsieve.measure(stack, labels, measurements="rod")
    linked = result.objects.assign(parent_label=pd.array(parents, "Int64"))
    result.objects = cellsieve.rebuild_lineage(linked, stack.geometry)
    cellsieve.analyse(result, stack, profiles=True)
    objects = result.objects
    assert objects["old_pole_known"].tolist() == [False] + [True] * 14
    last = objects[objects["t"] == 3]
    assert last["old_pole_age"].fillna(-1).tolist() == [-1, 1, 1, 2, 2, 1, 1, -1]
    assert (last["pole1_x"] < last["pole2_x"]).tolist() == [True, False] * 4
    starts = result.profiles.groupby("label").first()
    np.testing.assert_allclose(starts["x"], objects["pole1_x"])
    assert (starts["along"] == 0).all()
    assert cellsieve.cell_cycles(result)["old_pole_age"].count() == 2 + 6


@pytest.mark.parametrize("seed", range(2))
def test_in_a_colony_half_of_the_newborn_cells_have_an_old_pole_of_age_one(seed):
    colony = cellsieve.simulate_colony(seed, shape=(200, 200), cells=32, frames=24)
    cellsieve.analyse(colony.truth, colony.stack, profiles=True)
    cycles = cellsieve.cell_cycles(colony.truth).query("generation > 1")
    youngest = (cycles["old_pole_age"] == 1).groupby(cycles["parent_track"]).sum()
    assert (youngest == 1).mean() > 0.95


@pytest.mark.parametrize("ratio", [0.4, 3])
@pytest.mark.parametrize("solid", [False, True])
def test_the_ring_gives_the_nuclear_to_cytoplasmic_ratio(ratio, solid):
    nuclei = (
        cellsieve.simulate_embryo(1, shape=(24, 160, 160), frames=1, cells=(2, 4))
        if solid
        else cellsieve.simulate_field(2, kind="nuclei", cell_width=30)
    )
    cells = cellsieve.simulate_reporter(nuclei, ratio=ratio)
    cellsieve.analyse(cells.truth, cells.stack, ring=True)
    objects = cells.truth.objects
    assert (objects["nc_ratio_c1"] / objects["true_ratio"]).median() == pytest.approx(1, abs=0.05)


def test_a_ring_leaves_out_neighbours_and_has_no_ratio_on_bare_background():
    y, x = np.indices((120, 160))
    labels = (np.hypot(y - 60, x - 60) < 12) + 2 * (np.hypot(y - 60, x - 84) < 12)
    cytoplasm = np.where(x < 72, 40, 80) * (np.hypot(y - 60, x - 72) < 40)
    light = 100 + np.array([500 * (labels > 0), np.where(labels > 0, 160, cytoplasm)])
    stack = cellsieve.Stack(np.random.default_rng(0).normal(light, 2), "CYX", channel=0)
    result = cellsieve.measure(stack, labels, measurements="nuclear")
    cellsieve.analyse(result, stack, ring_width=8)
    np.testing.assert_allclose(result.objects["nc_ratio_c1"], [4, 2], rtol=0.03)
    assert result.objects["nc_ratio_c0"].isna().all()
    with pytest.raises(cellsieve.InputError, match="measured as nuclei"):
        cellsieve.analyse(result, stack, profiles=True)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_an_object_that_fills_the_frame_has_a_profile_without_a_warning():
    image = np.full((200, 200), 7)
    result = cellsieve.measure(image, np.ones_like(image), measurements="rod")
    cellsieve.analyse(result, image, profiles=True)
    assert result.profiles["corrected_mean_c0"].median() == 7
