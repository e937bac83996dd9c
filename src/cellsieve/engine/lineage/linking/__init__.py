"""Linking the objects of each frame to those of the frames before."""
