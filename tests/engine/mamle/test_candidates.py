"""The stages between the maps and the choice, against slow and plain references."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp
from skimage.measure import label, regionprops

from cellsieve.engine.mamle import regions
from cellsieve.engine.mamle.constants import FOREGROUND, KEEP_ABOVE, LEAST_SHOWN
from cellsieve.engine.mamle.preprocess.maps import preprocess
from cellsieve.engine.mamle.preprocess.scale import working_width, zoom_for, zoomed
from cellsieve.engine.mamle.propose import graph
from cellsieve.engine.mamle.propose.hierarchy import propose
from cellsieve.engine.mamle.select import select
from cellsieve.simulate.colony import simulate_colony


@pytest.fixture(scope="module")
def maps():
    image = simulate_colony(1, shape=(110, 120), layout="lawn", noise=3).stack.frame().image
    return preprocess(image, Fraction(1), 10.0)


@pytest.fixture(scope="module")
def candidates(maps):
    return propose(maps)


def mask_of(candidates, candidate):
    return candidates.painted(np.array([candidate]))[candidates.fragments] > 0


def test_fragments_tile_the_foreground(maps, candidates):
    fragments = candidates.fragments
    np.testing.assert_array_equal(fragments > 0, maps.foreground > FOREGROUND)
    assert label(fragments, connectivity=1).max() == fragments.max() > 40


def test_the_graph_has_an_edge_for_each_pair_that_touches(maps, candidates):
    fragments, lengths = candidates.fragments, {}
    for first, second in ((fragments[1:], fragments[:-1]), (fragments[:, 1:], fragments[:, :-1])):
        for pair in zip(first.ravel().tolist(), second.ravel().tolist(), strict=True):
            if 0 < min(pair) < max(pair):
                key = min(pair) - 1, max(pair) - 1
                lengths[key] = lengths.get(key, 0) + 1
    table = graph.make_graph(fragments, maps)
    pairs = map(tuple, table.pairs.tolist())
    assert dict(zip(pairs, table.edges[:, graph.LENGTH], strict=True)) == lengths


def test_every_candidate_is_connected_and_its_sums_are_those_of_its_pixels(maps, candidates):
    major, minor, _ = regions.ellipses(candidates.sums)
    for candidate in range(0, len(candidates.sums), 7):
        mask = mask_of(candidates, candidate)
        (region,) = regionprops(label(mask, connectivity=1))
        assert candidates.sums[candidate, regions.AREA] == region.area
        assert candidates.peaks[candidate] == maps.depth[mask].max()
        assert major[candidate] == pytest.approx(region.axis_major_length, abs=1.2)
        assert minor[candidate] == pytest.approx(region.axis_minor_length, abs=1.2)
        kinds = mask * 2 + (candidates.fragments > 0)
        touching = sum(np.sum(abs(np.diff(kinds, axis=axis)) == 2) for axis in (0, 1))
        assert candidates.outer[candidate, graph.LENGTH] == touching


@pytest.mark.parametrize("seed", range(5))
def test_the_choice_is_the_optimum_of_the_integer_programme(candidates, seed):
    count = len(candidates.sums)
    scores = np.random.default_rng(seed).random(count) ** 2
    holds = np.array([candidates.painted(np.array([k]))[1:] for k in range(count)]).T
    best = milp(
        KEEP_ABOVE - scores,
        constraints=LinearConstraint(holds, 0, 1),
        integrality=1,
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": 0},
    )
    chosen = select(candidates, scores)
    assert holds[:, chosen].sum(axis=1).max() == 1
    assert np.sum(scores[chosen] - KEEP_ABOVE) == pytest.approx(-best.fun)


@pytest.mark.parametrize("width", np.geomspace(4, 500, 15).round(1))
def test_the_zoom_is_near_the_best_and_keeps_places(width):
    zoom = zoom_for(width)
    assert float(zoom) * width == pytest.approx(max(working_width(width), LEAST_SHOWN), rel=0.13)
    ramp = np.tile(np.arange(1500, dtype=np.float32), (40, 1))
    resampled = zoomed(ramp, zoom)[0]
    expected = (np.arange(len(resampled)) + 0.5) / float(zoom) - 0.5
    np.testing.assert_allclose(resampled[5:-5], expected[5:-5], atol=0.15)


def test_widths_are_those_of_the_largest_disc():
    y, x = np.indices((60, 60))
    for width, shift in itertools.product((7, 12, 31), (0, 0.3)):
        disc = (np.hypot(y - 30 - shift, x - 30) < width / 2).astype(int)
        found = regions.cell_widths(disc, regions.edge_distance(disc))[1]
        assert found == pytest.approx(width, abs=1.3)
