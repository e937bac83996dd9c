"""What the engine passes around: images, frames, labels, classes and results."""
