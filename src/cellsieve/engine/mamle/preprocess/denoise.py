"""Step i: denoising."""

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.extras import from_extra
from cellsieve.engine.mamle.constants import PAPER_SIGMA
from cellsieve.engine.mamle.filters import noise_level, smooth
from cellsieve.engine.mamle.settings import MamleSettings

BM3D_LEAST_SIDE = 32  # px: the library crashes on images of about one block
PATCH, SEARCH = 5, 13  # px: the sides of non-local means' patches and of its search window


def denoised(image: Array, settings: MamleSettings) -> Array:
    """Apply the chosen denoiser to a 2D image that starts at zero."""
    paper = settings.preset == "paper"
    choice = "bm3d" if paper and settings.denoise == "auto" else settings.denoise
    if choice in ("auto", "gaussian"):
        # The network was trained on noisy images, and needs no smoothing.
        return smooth(image, PAPER_SIGMA) if paper else image
    top = float(image.max()) or 1.0
    unit = image / top
    denoise = _bm3d if choice == "bm3d" else _non_local_means
    return np.asarray(denoise(unit, max(noise_level(unit), 1e-4)) * top, np.float32)


def _bm3d(image: Array, noise: float) -> Array:
    bm3d = from_extra("bm3d", "bm3d", "--denoise bm3d, which the paper preset implies,")
    profile = bm3d.BM3DProfile()
    profile.num_threads = 1  # its thread pool aborts the process when two frames share it
    padding = [(0, max(BM3D_LEAST_SIDE - side, 0)) for side in image.shape]
    clean = bm3d.bm3d(np.pad(image, padding, mode="symmetric"), noise, profile)
    return np.asarray(clean[: image.shape[0], : image.shape[1]])


def _non_local_means(image: Array, noise: float) -> Array:
    top = np.iinfo(np.uint16).max
    levels = np.round(np.clip(image, 0, 1) * top).astype(np.uint16)
    clean = cv2.fastNlMeansDenoising(levels, [noise * top], None, PATCH, SEARCH, cv2.NORM_L1)
    return np.asarray(clean / top)
