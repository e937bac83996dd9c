"""Shape, size and intensity of outlined objects."""
