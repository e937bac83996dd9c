import numpy as np
import pytest
from pydantic import ValidationError

from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.data.classes import ObjectClass
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.sample import Sample


def sample(**changes):
    place = {"image": "a", "t": 0, "point": (1, 1), "progress": 0, "origin": (0, 0)}
    pixels = {"crop": np.arange(9.0).reshape(3, 3), "mask": np.eye(3, dtype=bool)}
    return Sample(**{"class_name": "a", "spacing": (2, 2), "unit": "um"} | place | pixels | changes)


def test_a_sample_survives_json():
    stored = Sample.model_validate_json(sample().model_dump_json())
    assert np.array_equal(stored.crop, sample().crop)
    assert stored.size == 12


@pytest.mark.parametrize(
    "damage",
    [
        {"mask": np.zeros((3, 3), bool)},
        {"mask": np.ones((3, 3))},
        {"crop": np.ones((2, 3))},
        {"crop": np.full((3, 3), np.nan)},
        {"spacing": (0, 1)},
        {"point": (1, 1, 1)},
        {"progress": np.inf},
    ],
)
def test_a_damaged_sample_is_refused(damage):
    with pytest.raises(ValidationError):
        sample(**damage)


@pytest.mark.parametrize(("names", "cause"), [("aa", "same name"), ("b", "not listed")])
def test_a_model_needs_one_class_for_each_name(names, cause):
    classes = [ObjectClass(name=name) for name in names]
    with pytest.raises(ValidationError, match=cause):
        Model(settings=AgitaSettings(), classes=classes, samples=[sample()])
