import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import cellsieve
from cellsieve import InputError

SAMPLES = Path(__file__).parents[2] / "sample_data"


def test_a_saved_model_gives_the_same_result(tmp_path):
    model = cellsieve.train(SAMPLES / "embryo_clicks.csv")
    cellsieve.write_model(model, tmp_path / "model.json")
    first, second = (
        cellsieve.agita(SAMPLES / "embryo.tif", each, frames=range(10, 12))
        for each in (model, tmp_path / "model.json")
    )
    np.testing.assert_array_equal(first.labels, second.labels)
    assert first.objects.equals(second.objects)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda m: m.update(format_version=99), "newer cellsieve"),
        (lambda m: m.pop("format"), "not a cellsieve model"),
        (lambda m: m.pop("settings"), "damaged: settings"),
        (lambda m: m["samples"][0]["crop"].update(zlib_base64="AAAA"), "damaged: samples.0.crop"),
        (lambda m: m["samples"][0]["crop"].update(dtype="object"), "damaged: samples.0.crop"),
        (lambda m: m["samples"][0].update(mask=m["samples"][0]["crop"]), "damaged: samples.0"),
        (lambda m: m["samples"][0]["mask"].update(shape=[-1]), "damaged: samples.0"),
        (lambda m: m["samples"][0].update(spacing=[1]), "damaged: samples.0"),
        (lambda m: m["samples"][0].update(spacing=[0, 1, 1]), "damaged: samples.0"),
        (lambda m: m["samples"][0].update(class_name="egg"), "damaged.*egg"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(tmp_path, damage, message):
    model = json.loads((SAMPLES / "embryo_model.json").read_text())
    damage(model)
    (tmp_path / "model.json").write_text(json.dumps(model))
    with pytest.raises(InputError, match=message):
        cellsieve.read_model(tmp_path / "model.json")


@pytest.mark.parametrize("content", [b"", b'{"format": "cellsi', b"[]", pickle.dumps({"a": 1})])
def test_anything_else_is_not_a_model(tmp_path, content):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(InputError, match="not a cellsieve model"):
        cellsieve.read_model(tmp_path / "model.json")
