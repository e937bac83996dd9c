"""From clicks to samples, and from samples to what the stages need to know."""
