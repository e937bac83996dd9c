from typing import get_args

import numpy as np
import pytest
from skimage.measure import label

from cellsieve.engine.errors import InputError
from cellsieve.engine.mamle.regions import cell_widths, edge_distance
from cellsieve.simulate.field import simulate_field
from cellsieve.simulate.specimens.photograph import Kind
from cellsieve.simulate.specimens.specimen import Optics


@pytest.mark.parametrize("kind", get_args(Kind))
def test_each_kind_has_whole_cells_of_about_the_width_asked_for(kind):
    widths = []
    for seed, optics in enumerate(get_args(Optics)):
        field = simulate_field(seed, kind=kind, optics=optics, shape=(150, 190), cell_width=16)
        labels = field.truth.labels.astype(int)
        assert field.stack.data[:].shape == labels.shape == (150, 190)
        assert label(labels, connectivity=1).max() == labels.max() == len(field.truth.objects)
        widths += cell_widths(labels, edge_distance(labels))[1:].tolist()
    assert np.median(widths) == pytest.approx(16, rel=0.25)


def test_the_seed_fixes_the_field():
    first, again, other = (simulate_field(seed, kind="flat").stack.data[:] for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("focus", ["lost", "empty"])
def test_a_field_that_shows_no_cells_has_none_in_its_truth(focus):
    truth = simulate_field(kind="traps", focus=focus).truth
    assert truth.objects.empty
    assert not truth.labels.any()


@pytest.mark.parametrize("wrong", [{"kind": "moss"}, {"optics": "sonar"}, {"cell_width": 200}])
def test_an_impossible_field_is_refused(wrong):
    with pytest.raises(InputError):
        simulate_field(**wrong)
