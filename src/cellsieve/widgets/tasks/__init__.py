"""Slow work, run on a worker thread or in short steps on the viewer's thread."""
