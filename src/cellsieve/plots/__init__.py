"""Figures shared by the docks and the report."""
