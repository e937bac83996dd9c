"""The time to make a result of given labels, as the number of rods grows."""

import time

import numpy as np

import cellsieve

SEED = 1618

if __name__ == "__main__":
    colony = cellsieve.simulate_colony(SEED, shape=(256, 256), cells=125)
    image, labels = colony.stack.frame(0).channels[0], colony.truth.movie.frame(0)
    cellsieve.measure(image, labels)  # Compiled code is loaded.
    print("| rods | pixels | CPU s | ms a rod |\n|---|---|---|---|")
    for side in (2, 4, 8):
        shifts = np.kron(
            np.arange(side**2).reshape(side, side), np.full(labels.shape, labels.max())
        )
        masks = np.tile(labels, (side, side))
        masks = np.where(masks > 0, masks + shifts, 0)
        start = time.process_time()
        rods = len(cellsieve.measure(np.tile(image, (side, side)), masks).objects)
        seconds = time.process_time() - start
        print(
            f"| {rods} | {len(masks)}x{len(masks)} | {seconds:.2f} | {1000 * seconds / rods:.2f} |"
        )
