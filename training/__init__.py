"""Makes the weights that cellsieve ships. README.md in this folder says how."""
