"""Outline, classify and count nuclei and cells."""
