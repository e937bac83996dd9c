"""Outline, classify and count nuclei and cells."""

__version__ = "0.1.0"
