"""Choosing outlines and links together, among the runners-up of a few frames at a time."""
