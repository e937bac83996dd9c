"""From maps to candidates: fragments, the graph of those that touch, and its hierarchy."""
