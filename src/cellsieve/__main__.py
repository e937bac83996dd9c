"""``python -m cellsieve``."""

from cellsieve.cli.app import main

if __name__ == "__main__":
    main()
