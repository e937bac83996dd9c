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


def simulated(seed, **options):
    """Return the measured and the true table of the separate cells that are wholly in view."""
    colony = simulate_colony(seed, shape=(900, 900), layout="separate", **options)
    found = measure_objects(colony.stack.frame(), colony.truth.movie.frame(0), "rod")
    whole = ~found["touches_border"]
    return found[whole], colony.truth.objects[whole]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("options", "biases", "shares"),
    [
        ({"bend": 0}, (-0.001, -0.001), (0.97, 0.95)),
        ({"bend": 0.2}, (0, -0.002), (0.97, 0.97)),
        ({"bend": 0.1, "filaments": 0.4}, (-0.001, -0.001), (0.97, 0.96)),
        ({"cell_width": 6}, (-0.001, -0.002), (0.91, 0.9)),
        ({"form": "cocci"}, (0.011, -0.02), (0.86, 0.62)),
    ],
    ids=["straight", "bent", "filaments", "thin", "cocci"],
)
def test_length_and_width_are_as_exact_as_the_benchmarks_say(options, biases, shares, seed):
    found, truth = simulated(seed, **options)
    for name, bias, share in zip(("length_um", "width_um"), biases, shares, strict=True):
        errors = found[name] / truth[name] - 1
        assert errors.mean() == pytest.approx(bias, abs=0.003)
        assert (errors.abs() < 0.03).mean() > share


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("bend", "filaments"), [(0, 0), (0.2, 0), (0.1, 0.4)])
def test_rods_of_any_length_keep_their_width_and_direction(bend, filaments, seed):
    found, truth = simulated(seed, bend=bend, filaments=filaments)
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
