"""Outline: turn the chosen ellipsoids into voxels, classify them, and say how sure each is."""
