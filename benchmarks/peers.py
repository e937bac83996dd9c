"""Both methods beside Voronoi-Otsu and MiSiC, in one run, from reading to written labels.

The peers are installed into .venv-peers on first use; cellsieve does not depend on them.
"""

import json
import subprocess
import tempfile
import time
import venv
from pathlib import Path

from timing import command_cost, save_image

import cellsieve
from cellsieve.simulate.colony import simulate_colony
from cellsieve.simulate.embryo import simulate_embryo

HERE = Path(__file__).resolve().parent
PEERS = HERE.parent / ".venv-peers"
PYTHON = PEERS / "bin" / "python"
SEED = 2718


def install_peers():
    if (PEERS / "ready").exists():
        return
    venv.create(PEERS, with_pip=True)
    pip = [PYTHON, "-m", "pip", "install", "--quiet"]
    needs = ["tensorflow-cpu==2.19.*", "tf-keras==2.19.*", "tqdm", "PyQt6", "laptrack"]
    subprocess.run([*pip, "napari-segment-blobs-and-things-with-membranes", *needs], check=True)
    # MiSiC pins a TensorFlow that no current Python has; it runs on the newer one.
    subprocess.run([*pip, "--no-deps", "misic==1.1.5"], check=True)
    (PEERS / "ready").touch()


def peer_cost(peer, image, size):
    words = [PYTHON, HERE / "peer_worker.py", peer, image, image.with_name("peer.tif"), str(size)]
    printed = subprocess.run(words, check=True, capture_output=True, text=True).stdout
    return json.loads(printed.splitlines()[-1])


def own_cost(method, image, *arguments, **options):
    """Time a batch as the peers are timed: after imports and a first call."""
    out = image.with_suffix("")
    cellsieve.run_batch(method, image, out / "first", *arguments, frames=range(1), **options)
    start, cpu = time.perf_counter(), time.process_time()
    assert not cellsieve.run_batch(method, image, out / "timed", *arguments, **options).failed
    return {"seconds": time.perf_counter() - start, "cpu": time.process_time() - cpu}


def print_table(title, costs, amount):
    print(f"\n| {title} | s | CPU s | time over cellsieve's | CPU over cellsieve's |")
    print("|---|---|---|---|---|")
    own = costs["cellsieve"]
    for name, cost in costs.items():
        cells = [f"{cost[key] / amount:.3f}" for key in own]
        cells += [f"{cost[key] / own[key]:.1f}" for key in own]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def nuclei(scratch):
    embryo, times = simulate_embryo(SEED), range(0, 160, 8)
    image = save_image(scratch / "embryo.tif", embryo.stack, times)
    model = scratch / "model.json"
    cellsieve.write_model(cellsieve.train(embryo.clicks(20, SEED)), model)
    costs = {"cellsieve": own_cost("agita", image, model)}
    whole = command_cost("agita", image, "--model", model, "-o", scratch / "command")
    costs["cellsieve, with start-up"] = {"seconds": whole.seconds, "cpu": whole.cpu_seconds}
    costs["Voronoi-Otsu"] = peer_cost("Voronoi-Otsu", image, 12)
    print_table("Per 31x512x512 frame", costs, len(times))


def colonies(scratch):
    colony = simulate_colony(SEED, shape=(1024, 1024), modality="phase", layout="lawn")
    image = save_image(scratch / "colony.tif", colony.stack, [0] * 4)
    costs = {"cellsieve": own_cost("mamle", image)}
    costs |= {peer: peer_cost(peer, image, 10) for peer in ("Voronoi-Otsu", "MiSiC")}
    print_table("Per megapixel of dense colony", costs, 4 * 1024**2 / 1e6)


if __name__ == "__main__":
    install_peers()
    with tempfile.TemporaryDirectory() as folder:
        nuclei(Path(folder))
        colonies(Path(folder))
