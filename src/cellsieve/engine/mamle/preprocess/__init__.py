"""From pixels to the maps of the network, which every later stage reads."""
