"""The error and the time of measuring and undoing the shift between channels."""

import time

import numpy as np
from scipy import ndimage

import cellsieve
from cellsieve.engine.channels.shift import measure_shifts, shifted_back

SEEDS = range(100, 108)
LARGEST_SHIFT = 6
LAYOUTS = {"colony": 60, "lawn": None, "separate": 12}


def displaced(image, shift):
    spectrum = ndimage.fourier_shift(np.fft.fftn(np.pad(image, 16, "edge")), shift)
    return np.fft.ifftn(spectrum).real[(slice(16, -16),) * image.ndim]


def reporters(labels, rng):
    """Photons from a cytoplasmic, a dim, a membrane and a spot-forming reporter."""
    depth = np.sqrt(ndimage.distance_transform_edt(labels > 0))
    inside = ndimage.grey_erosion(labels, 3) == ndimage.grey_dilation(labels, 3)
    level = rng.uniform(0.2, 1, labels.max() + 1)[labels] * (labels > 0)
    spots = (rng.random(labels.shape) < 0.01) * inside * level
    photons = {
        "cytoplasm": 100 * level * np.minimum(depth, 1.5),
        "dim": 8 * level,
        "membrane": 150 * level * ~inside,
        "foci": 1500 * spots,
    }
    return {name: ndimage.gaussian_filter(each, 1.3) for name, each in photons.items()}


def errors(modality):
    found = {}
    for layout, cells in LAYOUTS.items():
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            colony = cellsieve.simulate_colony(
                seed, shape=(256, 256), modality=modality, layout=layout, cells=cells
            )
            for name, photons in reporters(colony.truth.labels, rng).items():
                shift = rng.uniform(-LARGEST_SHIFT, LARGEST_SHIFT, 2)
                image = rng.poisson(displaced(photons, shift).clip(0) + 30)
                measured = measure_shifts([(colony.stack.data, image)], 0)[1] or (np.nan, np.nan)
                found.setdefault(name, []).append(np.hypot(*(measured - shift)))
    return found


def cpu_seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


if __name__ == "__main__":
    print("| Segmented | Reporter | Median error (px) | Worst (px) | Not measured |")
    print("|---|---|---|---|---|")
    for modality in ("phase", "brightfield", "fluorescence"):
        for name, found in errors(modality).items():
            figures = f"{np.nanmedian(found):.2f} | {np.nanmax(found):.2f}"
            print(f"| {modality} | {name} | {figures} | {np.isnan(found).sum()} of {len(found)} |")
    print("\n| Frame | Measuring, once (CPU s) | Moving a channel (CPU s) |\n|---|---|---|")
    for shape in ((1024, 1024), (2048, 2048), (4096, 4096), (64, 512, 512)):
        pixels = np.random.default_rng(0).integers(100, 200, shape, np.uint16)
        stack = cellsieve.open_image(
            [pixels, pixels], axes="ZYX"[-len(shape) :], channel=0, align_channels=True
        )
        measuring = cpu_seconds(getattr, stack, "shifts")
        moving = cpu_seconds(shifted_back, pixels, (1.3,) * len(shape))
        print(f"| {' x '.join(map(str, shape))} | {measuring:.2f} | {moving:.2f} |")
