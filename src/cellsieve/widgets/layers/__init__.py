"""Conversion between napari layers and the engine's images and labels."""
