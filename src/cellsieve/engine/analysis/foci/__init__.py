"""Foci: small bright spots on the glow of each object."""
