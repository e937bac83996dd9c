"""The user's image layers: how each is read, which one the docks work on, and their units."""
