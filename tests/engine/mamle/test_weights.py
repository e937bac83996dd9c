import hashlib

from cellsieve.engine.mamle.networks import WEIGHTS


def test_the_weights_are_small_and_are_those_that_the_card_describes():
    card = (WEIGHTS / "MODEL_CARD.md").read_text(encoding="utf-8")
    weights = [path.read_bytes() for path in WEIGHTS.glob("*.onnx")]
    assert len(weights) == 2
    assert sum(map(len, weights)) < 3e6
    assert all(hashlib.sha256(data).hexdigest() in card for data in weights)
