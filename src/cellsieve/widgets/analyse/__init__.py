"""The Analyse dock: foci, rings and profiles for an open result, or a folder of results."""
