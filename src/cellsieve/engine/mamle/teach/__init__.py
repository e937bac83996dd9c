"""From clicks to samples, and from samples to what they change in a run."""
