"""Make every weight that cellsieve ships, and its model card: python -m training [FOLDER ...]"""

import argparse
import hashlib
from pathlib import Path

import cv2
import torch

from cellsieve.engine.agita.outline import confidence
from cellsieve.engine.agita.score import network as score_network
from cellsieve.engine.mamle import networks
from training.card import write_card
from training.fit_agita_confidence import fit_confidence
from training.fit_agita_score import fit_score
from training.fit_network import fit_network
from training.fit_scorer import fit_scorer, labelled_candidates
from training.sets import read_set
from training.unet import export


def main():
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    add = parser.add_argument
    add(
        "folders",
        nargs="*",
        type=Path,
        help="sets of images and masks; none for the simulator alone",
    )
    add("--agita", nargs="*", type=Path, default=[], help="sets with clicks, for its confidence")
    add("--agita-score", nargs="*", type=Path, default=[], help="sets of nuclei, for its score")
    add("--seed", type=int, default=0)
    add("--steps", type=int, default=56_000, help="of the network's training")
    add("--candidates", type=int, default=500_000, help="that the scorer is fitted on")
    add("--float32", action="store_true", help="quicker on a processor without bfloat16")
    add("--out", type=Path, default=networks.WEIGHTS, help="by default, the package's own weights")
    add("--checkpoints", type=Path, default=Path("checkpoints"), help="the same command resumes")
    options = parser.parse_args()
    apart = options.out != networks.WEIGHTS
    sets = [read_set(folder) for folder in options.folders]
    # One thread: batches this small gain little from more, and the sums then keep their order.
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    for folder in (options.out, options.checkpoints):
        folder.mkdir(parents=True, exist_ok=True)
    recipe = [options.seed, options.steps, options.float32, *((s.name, s.cells) for s in sets)]
    checkpoint = options.checkpoints / f"{hashlib.sha256(str(recipe).encode()).hexdigest()[:12]}.pt"
    network = fit_network(sets, options.steps, options.seed, checkpoint, not options.float32)
    export(network, options.out / "maps.onnx")
    networks.WEIGHTS = options.out  # the scorer learns from the maps of this very network
    rows, truths = labelled_candidates(sets, options.candidates, options.seed)
    fit_scorer(rows, truths, options.seed, options.out / "scorer.onnx")
    write_card(options.out, sets, options)
    print(f"Wrote MAMLE's weights and their card to {options.out}")
    for fit, folders, path in (
        (fit_score, options.agita_score, score_network.WEIGHTS),
        (fit_confidence, options.agita, confidence.WEIGHTS),
    ):
        fit(folders, options.seed, options.out / path.name if apart else path)


if __name__ == "__main__":
    main()
