"""Time one peer on one TIFF, inside the peers' own environment: PEER IMAGE LABELS SIZE.

SIZE is the nuclear radius or the cell width in pixels. Prints one line of JSON. Imports and a
first call are left out of the time, which favours the peer.
"""

import json
import os
import sys
import time

import numpy as np
import tifffile


def voronoi_otsu(size):
    from napari_segment_blobs_and_things_with_membranes import voronoi_otsu_labeling

    return lambda frame: voronoi_otsu_labeling(frame, spot_sigma=size / 3, outline_sigma=1)


def misic(_size):
    """MiSiC at its fastest: cells already 10 px wide, no added noise, a plain threshold."""
    os.environ["TF_USE_LEGACY_KERAS"] = "1"
    from misic.misic import MiSiC
    from skimage.measure import label

    network = MiSiC()
    return lambda frame: label(network.segment(frame.astype(float), invert=True)[..., 0] > 0.95)


if __name__ == "__main__":
    peer, image, labels, size = sys.argv[1:]
    segment = {"Voronoi-Otsu": voronoi_otsu, "MiSiC": misic}[peer](float(size))
    segment(tifffile.imread(image, key=0)[:512, :512])
    start, cpu = time.perf_counter(), time.process_time()
    found = [np.asarray(segment(frame), np.uint32) for frame in tifffile.imread(image)]
    tifffile.imwrite(labels, np.array(found), photometric="minisblack")
    print(json.dumps({"seconds": time.perf_counter() - start, "cpu": time.process_time() - cpu}))
