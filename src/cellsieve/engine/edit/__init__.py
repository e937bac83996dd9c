"""Corrections to a result, with undo."""
