"""What is measured on request: foci, the cytoplasmic ring, profiles along cells, and poles."""
