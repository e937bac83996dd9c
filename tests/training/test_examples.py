"""The part of the weights' training that needs no PyTorch."""

import json

import numpy as np
import pytest
import tifffile

from cellsieve.simulate.field import simulate_field
from training.examples import draw_example
from training.sets import read_set
from training.targets import PLANES, planes

ALLOWED = {"may_train": True, "credit": "The simulator", "licence": "CC0"}


def folder_of(tmp_path, facts):
    field = simulate_field(1, kind="yeast")
    for name, array in (("images", field.stack.data[:]), ("masks", field.truth.labels)):
        (tmp_path / name).mkdir()
        tifffile.imwrite(tmp_path / name / "a.tif", array)
    (tmp_path / "set.json").write_text(json.dumps(facts))
    return tmp_path


@pytest.mark.parametrize(
    ("change", "reason"), [({"may_train": False}, "may_train"), ({"licence": ""}, "licence")]
)
def test_a_set_needs_permission_and_a_credit(tmp_path, change, reason):
    with pytest.raises(SystemExit, match=reason):
        read_set(folder_of(tmp_path, ALLOWED | change))


def test_a_seed_fixes_the_examples_and_their_targets_agree(tmp_path):
    sets = [read_set(folder_of(tmp_path, ALLOWED))]

    def drawn(seed):
        rng = np.random.default_rng(seed)
        return [planes(draw_example(sets, 128, rng, 0.3), rng) for _ in range(25)]

    examples = drawn(3)
    np.testing.assert_array_equal(examples, drawn(3))
    maps = dict(zip(PLANES, np.swapaxes(examples, 0, 1), strict=True))
    assert np.isfinite(examples).all()
    np.testing.assert_array_equal(maps["depth"] > 0, maps["foreground"] == 1)
    np.testing.assert_array_equal(maps["scale"] > 0, maps["foreground"] == 1)
    assert maps["depth"].max() == pytest.approx(1)
    assert 0 < maps["contact"].mean() < maps["foreground"].mean()
