"""One reader per image format."""
