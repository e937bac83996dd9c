"""What the docks share and edit, with psygnal signals. It imports neither Qt nor napari."""
