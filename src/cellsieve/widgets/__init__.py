"""The napari plugin: layers in, one engine call, layers out."""
