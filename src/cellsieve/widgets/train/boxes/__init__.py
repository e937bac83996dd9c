"""Boxes in the Train dock: drawing one, putting its objects right, and finishing it."""
