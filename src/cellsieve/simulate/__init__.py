"""Embryos and colonies with known truth."""
