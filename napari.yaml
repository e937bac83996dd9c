name: napari-cellsieve
display_name: cellsieve
