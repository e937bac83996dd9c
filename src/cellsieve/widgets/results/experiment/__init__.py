"""The Experiment tab: the results that are compared, and which of their objects count."""
