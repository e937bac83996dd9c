"""Between napari layers and the images and labels of the engine."""
