"""Links over time, divisions and the order of the cell cycle."""
