"""What stays steady over a stack: the width and the shape of its cells."""
