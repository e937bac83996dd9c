"""From clicks to outlines, samples and a forest, for both methods."""
