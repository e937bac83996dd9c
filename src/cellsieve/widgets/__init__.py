"""The napari docks: layers in, one engine call, layers out."""
