import numpy as np
import pytest
from scipy.spatial import KDTree

from cellsieve.engine.data.frame import Frame
from cellsieve.engine.measure.table import measure_objects
from cellsieve.simulate.colony import simulate_colony


def tube(headings, body, width, spacing=(1, 1)):
    """Measure a round-ended tube whose axis, `body` long, takes the given headings in turn."""
    heading = np.interp(np.linspace(0, 1, 2000), np.linspace(0, 1, len(headings)), headings)
    axis = np.cumsum(np.column_stack([-np.sin(heading), np.cos(heading)]), axis=0) * body / 2000
    axis += width + 0.3 - axis.min(axis=0)
    shape = ((axis.max(axis=0) + width) / spacing).astype(int)
    distances, _ = KDTree(axis).query(np.indices(shape).T * spacing, distance_upper_bound=width)
    return measured(width / 2 >= distances.T, spacing)


def measured(mask, spacing=(1, 1)):
    return measure_objects(Frame((mask,), spacing), mask, "rod").iloc[0]


@pytest.mark.parametrize(("bend", "filaments"), [(0, 0), (0.2, 0), (0.1, 0.4)])
def test_simulated_rods_are_measured_within_three_percent(bend, filaments):
    colony = simulate_colony(shape=(900, 900), layout="separate", bend=bend, filaments=filaments)
    found = measure_objects(colony.stack.frame(), colony.truth.movie.frame(0), "rod")
    whole = ~found["touches_border"]
    found, truth = found[whole], colony.truth.objects[whole]
    for name in ("length_um", "width_um"):
        errors = found[name] / truth[name] - 1
        assert abs(errors.mean()) < 0.005
        assert (errors.abs() < 0.03).mean() > 0.95
    slope = np.polyfit(np.log2(truth["length_um"]), found["width_um"] / truth["width_um"], 1)[0]
    assert abs(slope) < 0.01
    turned = (found["orientation_deg"] - truth["orientation_deg"] + 90) % 180 - 90
    assert turned.abs().median() < 1


@pytest.mark.parametrize(
    "headings",
    [[0.3, 0.3], [0, np.pi], [0, 0, np.pi, np.pi], [0, 2.5, 0], [0, 5.2]],
    ids=["straight", "half circle", "hairpin", "S", "nearly a ring"],
)
def test_a_filament_is_followed_however_it_winds(headings):
    cell = tube(headings, 190, 10)
    assert cell["length_px"] == pytest.approx(200, rel=0.02)
    assert cell["width_px"] == pytest.approx(10, rel=0.03)
    assert cell["curvature_per_px"] == pytest.approx(
        np.abs(np.diff(headings)).sum() / 190, abs=0.004
    )
    assert cell["constriction_depth"] < 0.15


@pytest.mark.parametrize("heading", [0.2, 0.9, 1.4, -0.6])
def test_pixels_need_not_be_square(heading):
    cell = tube([heading - 0.3, heading + 0.3], 3, 1, spacing=(0.1, 0.05))
    assert cell["length_px"] == pytest.approx(4, rel=0.03)
    assert cell["width_px"] == pytest.approx(1, rel=0.03)
    assert cell["orientation_deg"] == pytest.approx(np.degrees(heading), abs=1.5)


def test_a_coccus_is_as_long_as_it_is_wide():
    cell = tube([0, 0], 0, 12)
    assert (cell["length_px"], cell["width_px"]) == pytest.approx((12, 12), rel=0.03)
    assert cell["curvature_per_px"] == cell["constriction_depth"] == 0


def test_a_dividing_rod_has_a_constriction_and_its_full_width():
    y, x = np.mgrid[-15:15, -50:50] + 0.3
    mask = np.hypot(y, np.abs(x) - np.clip(np.abs(x), 8, 30)) <= 10
    cell = measured(mask)
    assert cell["constriction_depth"] == pytest.approx(0.4, abs=0.1)
    assert cell["width_px"] == pytest.approx(20, rel=0.02)


def test_a_line_is_one_pixel_wide():
    cell = measured(np.ones((12, 1), bool))
    assert cell[["length_px", "width_px", "orientation_deg"]].tolist() == pytest.approx([12, 1, 90])
