"""Selecting and correcting objects, with buttons, keys and clicks."""
