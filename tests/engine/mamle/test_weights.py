import hashlib
import os
import subprocess
import sys

from cellsieve.engine.mamle.networks import WEIGHTS


def test_the_weights_are_small_and_are_those_that_the_card_describes():
    card = (WEIGHTS / "MODEL_CARD.md").read_text(encoding="utf-8")
    weights = [path.read_bytes() for path in WEIGHTS.glob("*.onnx")]
    assert len(weights) == 2
    assert sum(map(len, weights)) < 3e6
    assert all(hashlib.sha256(data).hexdigest() in card for data in weights)


def test_running_a_network_leaves_no_usage_data(tmp_path):
    code = (
        "import numpy; from cellsieve.engine.mamle.networks import run_network;"
        "run_network('maps', numpy.zeros((1, 1, 16, 16), 'f4'))"
    )
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    home = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"], str(tmp_path))
    subprocess.run([sys.executable, "-c", code], env=inherited | home, check=True)
    assert not list(tmp_path.iterdir())
