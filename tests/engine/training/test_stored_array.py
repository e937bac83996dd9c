import numpy as np
import pytest
from pydantic import TypeAdapter

from cellsieve.engine.training.stored_array import StoredArray

RNG = np.random.default_rng(0)
ARRAYS = {
    "counts": RNG.poisson(3, (4, 9, 7)).astype(np.float32),
    "beyond 16 bits": RNG.integers(-5, 10**5, (9, 7)).astype(np.float32),
    "fractions": RNG.random((3, 4), np.float32).repeat(3, axis=0).repeat(2, axis=1),
    "labels": RNG.integers(-1, 3, (2, 5, 5)).astype(np.int32),
    "mask": RNG.random((6, 11)) > 0.5,
    "one value": np.ones((1, 1), np.float32),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_an_array_is_stored_without_loss(name):
    adapter = TypeAdapter(StoredArray)
    stored = adapter.validate_json(adapter.dump_json(ARRAYS[name]))
    np.testing.assert_array_equal(stored, ARRAYS[name], strict=True)
