"""Arrays in, arrays and tables out: no Qt, no napari and no files."""
