"""A result as napari layers. They stay up to date and editable with no dock open."""
