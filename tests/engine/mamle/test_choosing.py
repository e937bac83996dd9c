import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array
from skimage.measure import label, regionprops

from cellsieve.engine.mamle import graph
from cellsieve.engine.mamle.packing import Packing
from cellsieve.engine.mamle.scene import Scene
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.simulate.colony import simulate_colony


@pytest.fixture(scope="module")
def scene():
    image = simulate_colony(1, shape=(160, 160), layout="lawn", noise=3).stack.frame().image
    return Scene(image, MamleSettings(), {"cell_width": 10, "polarity": 1})


def test_fragments_tile_the_foreground(scene):
    np.testing.assert_array_equal(scene.fragments > 0, scene.maps.depth > 0)
    assert label(scene.fragments, connectivity=2).max() == scene.fragments.max()


def test_contacts_count_every_side_that_two_fragments_share(scene):
    fragments = scene.fragments
    sides = sum(
        np.count_nonzero((a != b) & (a > 0) & (b > 0))
        for a, b in [(fragments[1:], fragments[:-1]), (fragments[:, 1:], fragments[:, :-1])]
    )
    assert scene.graph.contacts[:, graph.LENGTH].sum() == sides
    assert len(np.unique(scene.graph.pairs, axis=0)) == len(scene.graph.pairs)


def test_the_plain_clusters_hold_every_fragment_once(scene):
    candidates = scene.candidates
    members = candidates.members[candidates.plain[candidates.owners]]
    assert sorted(members) == list(range(scene.fragments.max()))


def test_a_candidate_is_connected_and_its_sums_give_its_ellipse(scene):
    major, minor, _ = graph.ellipses(scene.candidates.sums)
    for candidate in np.flatnonzero(scene.looks.area > 100)[::10]:
        (region,) = regionprops(label(scene.regions(np.array([candidate]))))
        assert region.area == scene.looks.area[candidate]
        assert major[candidate] == pytest.approx(region.axis_major_length, rel=0.03)
        assert minor[candidate] == pytest.approx(region.axis_minor_length, rel=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_the_packing_is_disjoint_and_nearly_optimal(scene, seed):
    candidates = scene.candidates
    gains = scene.gains + np.random.default_rng(seed).normal(0, 4, len(scene.gains))
    uses = csr_array((np.ones(len(candidates.members)), candidates.members, candidates.starts))
    chosen = Packing(candidates, gains).chosen()
    assert uses[chosen].sum(axis=0).max() == 1
    once = LinearConstraint(uses.T, 0, 1)
    best = milp(-gains, constraints=once, integrality=np.ones(len(gains)), bounds=Bounds(0, 1))
    assert gains[chosen].sum() >= -0.995 * best.fun
