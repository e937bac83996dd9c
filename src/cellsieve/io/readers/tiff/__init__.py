"""TIFF in its kinds: plain, ImageJ, OME, Micro-Manager, MetaMorph, BigTIFF and LSM."""
