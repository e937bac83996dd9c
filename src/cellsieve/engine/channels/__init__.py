"""An image's channels: their names, and the shift between them."""
