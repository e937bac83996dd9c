"""MAMLE: dense colonies segmented with a shape model learnt from the image."""
